"""A session's board, and the workspace of one of its cards."""

import json
from contextlib import suppress
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request, Response

from agents.models.protocol import RULES
from storage.errors import NotFound, Problem
from whiteboard.app import App
from whiteboard.engine import ids
from whiteboard.engine.records import CardView
from whiteboard.operations import kanban, orders, reports, steering, workspaces
from whiteboard.operations.card_output import written
from whiteboard.views.html.render import Exhibits, to_fragment
from whiteboard.web.context import Here
from whiteboard.web.pages.layout import PageNumber, Search, page

Tab = Literal["output", "prompt", "files", "attempts", "telemetry"]
# Of one file. The API has the whole of it.
SHOWN_CHARS = 100_000

router = APIRouter()


@router.get("/sessions/{session_id}")
def board(
    request: Request,
    app: Here,
    session_id: str,
    card: Annotated[str, Query(max_length=200)] = "",
    tab: Tab = "output",
    q: Search = "",
    p: PageNumber = 1,
) -> Response:
    progress = kanban.progress(app, session_id)
    session, opened = app.board.summary(session_id), None
    # A retry takes the cards that it will ask for again off the board, and one of them may be open.
    with suppress(NotFound):
        opened = app.board.card(ids.card_id(session.id, card)) if card else None
    instructions: list[object] = []
    if steerable := session.kind in ("research", "committee", "debate") and session.model != RULES:
        # The board is where an operator learns of a damaged archive, so it must open without one.
        with suppress(Problem):
            instructions += steering.instructions(app, session.id)
    return page(
        request,
        app,
        "board",
        session=session,
        progress=progress,
        kanban=kanban.kanban(app, session.id, q.strip(), p - 1, opened.id if opened else None),
        opened=opened,
        tab=tab,
        work=_work(app, opened, tab) if opened else None,
        steerable=steerable,
        instructions=instructions,
        analysts=app.roster.members,
        models=orders.models(app),
        per_column=kanban.PER_COLUMN,
        q=q,
        p=p,
    )


def card_link(card_id: str) -> str:
    return f"/sessions/{ids.session_of(card_id)}?card={ids.key_of(card_id)}"


def _work(app: App, card: CardView, tab: Tab) -> dict[str, object]:
    """Only the open tab is read from the archive."""
    try:
        if tab == "output":
            exhibits = Exhibits(authors=reports.authors_of(app, [card]))
            blocks = written(app, card)
            return {"output": blocks and to_fragment(blocks, exhibits, app.settings.lang, card_link).html}
        if tab == "prompt":
            return {"calls": workspaces.workspace(app, card.id).calls}
        if tab == "files":
            return {"files": {name: _readable(text) for name, text in app.board.files(card).items()}}
        return {"attempts": workspaces.attempts(app, card) if tab == "attempts" else ()}
    except Problem as problem:
        return {"problem": problem.text[app.settings.lang]}


def _readable(text: str) -> tuple[str, bool]:
    """The start of a file, and whether there is more."""
    with suppress(ValueError):
        text = json.dumps(json.loads(text), ensure_ascii=False, indent=1) if len(text) < SHOWN_CHARS else text
    return text[:SHOWN_CHARS], len(text) > SHOWN_CHARS
