"""Server-sent events."""

from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import APIRouter, Depends, Header, Query, Request
from fastapi.concurrency import run_in_threadpool
from sse_starlette import EventSourceResponse

from storage.errors import Unavailable
from whiteboard.web.context import Here, Reader
from whiteboard.web.feed import MOST_STREAMS, Feed

# A client that reads nothing for this long is dropped, and resumes when it connects again.
SEND_SECONDS = 30

router = APIRouter(tags=["events"])


async def _feed(request: Request) -> Feed:
    feed: Feed = request.app.state.feed
    if feed.full:
        raise Unavailable(
            f"已有 {MOST_STREAMS} 个事件流。", f"{MOST_STREAMS} event streams are already open."
        )
    return feed


async def _after(
    last: Annotated[int | None, Header(alias="Last-Event-ID", ge=0, le=10**15)] = None,
    after: Annotated[int | None, Query(ge=0, le=10**15, description="For a first connection.")] = None,
) -> int | None:
    return after if last is None else last


Watcher = Annotated[Feed, Depends(_feed)]
After = Annotated[int | None, Depends(_after)]


@router.get("/sessions/{session_id}/events", response_class=EventSourceResponse)
async def session_events(
    app: Here, caller: Reader, feed: Watcher, session_id: str, after: After, stay: bool = False
) -> EventSourceResponse:
    """Each is `{number, type, card_id, text, at}`. The stream ends with the session, unless `stay` is set."""
    await run_in_threadpool(app.board.summary, session_id)
    return _streamed(feed.of_session(caller.id, session_id, after or 0, stay))


@router.get("/events", response_class=EventSourceResponse)
async def all_events(caller: Reader, feed: Watcher, after: After) -> EventSourceResponse:
    """The summary of each running session, and then of any session that opens, ends or runs again."""
    return _streamed(feed.of_sessions(caller.id, after))


def _streamed(events: AsyncIterator[bytes]) -> EventSourceResponse:
    return EventSourceResponse(events, sep="\n", send_timeout=SEND_SECONDS)
