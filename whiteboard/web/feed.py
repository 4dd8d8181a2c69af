"""One watcher reads the database for every open stream, so cards may run on any machine."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from sse_starlette import ServerSentEvent

from storage.clock import now
from storage.errors import Problem
from whiteboard.app import App
from whiteboard.engine.records import SessionSummary
from whiteboard.operations import tokens
from whiteboard.operations.events import Place, active_since, events_since

log = logging.getLogger(__name__)

LOOK_SECONDS = 0.05
# How often the list of sessions, and the tokens of open streams, are looked at.
ROUND_SECONDS = 0.2
MOST_STREAMS = 1000
# Machines' clocks may differ by this much without the end of a short session being missed.
SKEW = timedelta(minutes=1)


@dataclass(eq=False, kw_only=True)
class _Stream:
    token: str
    # Encoded events, and then None to end it.
    queue: asyncio.Queue[bytes | None] = field(default_factory=asyncio.Queue)


@dataclass(eq=False, kw_only=True)
class _BoardStream(_Stream):
    place: Place
    stay: bool


@dataclass(eq=False, kw_only=True)
class _HomeStream(_Stream):
    since: datetime
    # When each session that it knows of ended; None until it has caught up.
    seen: dict[str, datetime | None] | None = None


class Feed:
    """Used only from the server's event loop."""

    def __init__(self, app: App) -> None:
        self._app = app
        self._streams: set[_Stream] = set()
        self._watcher: asyncio.Task[None] | None = None

    @property
    def full(self) -> bool:
        return len(self._streams) >= MOST_STREAMS

    def of_session(self, token: str, session_id: str, after: int, stay: bool) -> AsyncIterator[bytes]:
        return self._follow(_BoardStream(token=token, place=Place(session_id, after), stay=stay))

    def of_sessions(self, token: str, after: int | None) -> AsyncIterator[bytes]:
        """These events are numbered by the time in milliseconds."""
        since = now() if after is None else datetime.fromtimestamp(min(after / 1000, time.time()), UTC)
        return self._follow(_HomeStream(token=token, since=since))

    async def _follow(self, stream: _Stream) -> AsyncIterator[bytes]:
        self._streams.add(stream)
        if self._watcher is None or self._watcher.done():
            self._watcher = asyncio.create_task(self._watch())
        try:
            # Some proxies hold the headers back until a body begins.
            yield b": open\n\n"
            while (events := await stream.queue.get()) is not None:
                yield events
        finally:
            self._streams.discard(stream)

    async def _watch(self) -> None:
        next_round = 0.0
        while self._streams:
            try:
                if time.monotonic() >= next_round:
                    next_round = time.monotonic() + ROUND_SECONDS
                    await self._end_revoked()
                    await self._tell_homes()
                await self._tell_boards()
            except Problem as problem:
                log.warning("events could not be read: %s", problem)
                await asyncio.sleep(1)
            except Exception:
                # Their browsers connect again, which is better than a board that has silently stopped.
                log.exception("the event streams failed")
                for stream in list(self._streams):
                    self._end(stream)
            await asyncio.sleep(LOOK_SECONDS)

    async def _end_revoked(self) -> None:
        # asyncio's threads are not those of requests, so slow requests cannot hold up the boards.
        revoked = await asyncio.to_thread(tokens.revoked, self._app, {s.token for s in self._streams})
        for stream in [stream for stream in self._streams if stream.token in revoked]:
            self._end(stream)

    async def _tell_boards(self) -> None:
        if not (boards := [stream for stream in self._streams if isinstance(stream, _BoardStream)]):
            return
        by_place = await asyncio.to_thread(events_since, self._app, {board.place for board in boards})
        encoded = {
            place: b"".join(_encoded(event.number, event.model_dump_json()) for event in found.events)
            for place, found in by_place.items()
        }
        for board in boards:
            found = by_place[board.place]
            if events := encoded[board.place]:
                board.queue.put_nowait(events)
            board.place = found.place
            if found.ended and not board.stay:
                self._end(board)

    async def _tell_homes(self) -> None:
        if not (homes := [stream for stream in self._streams if isinstance(stream, _HomeStream)]):
            return
        at = now()
        start = min(home.since for home in homes) - SKEW
        recent = await asyncio.to_thread(active_since, self._app, start)
        seen = {session.id: session.finished_at for session in recent}
        number = int(at.timestamp() * 1000)
        for home in homes:
            told = [
                _encoded(number, session.model_dump_json()) for session in recent if _is_news(home, session)
            ]
            if told or home.seen is None:
                # An id alone gives a quiet stream its place to resume from.
                home.queue.put_nowait(b"".join(told) or b"id: %d\n\n" % number)
            home.seen, home.since = seen, at

    def _end(self, stream: _Stream) -> None:
        self._streams.discard(stream)
        stream.queue.put_nowait(None)


def _is_news(home: _HomeStream, session: SessionSummary) -> bool:
    if home.seen is None:
        return session.finished_at is None or session.finished_at >= home.since
    if session.id in home.seen:
        return home.seen[session.id] != session.finished_at
    return session.finished_at is None or session.finished_at >= home.since - SKEW


def _encoded(number: int, data: str) -> bytes:
    return ServerSentEvent(data, id=str(number), sep="\n").encode()
