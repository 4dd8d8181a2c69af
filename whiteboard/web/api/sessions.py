"""Sessions and their cards."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from whiteboard.engine import ids
from whiteboard.engine.records import SessionStatus, SessionSummary, SessionView
from whiteboard.operations import orders, repair, reports, workspaces
from whiteboard.operations.backtest import Estimate
from whiteboard.operations.orders import Budget, SessionOrder
from whiteboard.web.api.conventions import IdempotencyKey, Page, created
from whiteboard.web.context import Here
from whiteboard.web.veil import veiled_field

MEDIA = {
    "md": "text/markdown",
    "html": "text/html",
    "json": "application/json",
    "csv": "text/csv",
    "docx": "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
}

router = APIRouter(tags=["sessions"])


@router.post("/sessions", status_code=201)
def open_session(app: Here, order: SessionOrder, key: IdempotencyKey, response: Response) -> SessionView:
    """Returns at once. Follow the session's events, or read it again."""
    session_id = created(response, orders.open_session(app, order, key))
    response.headers["Location"] = f"/api/sessions/{session_id}"
    return app.board.session(session_id)


@router.post("/estimates")
def estimate_backtest(app: Here, order: SessionOrder) -> Estimate:
    """The calls, tokens and cost of the backtest that this body would open."""
    return orders.estimate(app, order)


@router.get("/sessions")
def list_sessions(
    app: Here,
    page: Page,
    status: SessionStatus | None = None,
    q: Annotated[str | None, Query(max_length=200, description="Part of an id, code, name or title.")] = None,
) -> list[SessionSummary]:
    """Newest first."""
    return page.of(lambda limit, offset: app.board.sessions(limit, offset, status, q))


@router.get("/sessions/{session_id}")
def read_session(app: Here, session_id: str) -> SessionView:
    return app.board.session(session_id)


@router.get(
    "/sessions/{session_id}/report",
    response_class=Response,
    responses={200: {"content": {media: {} for media in MEDIA.values()}}},
)
def read_report(
    app: Here, session_id: str, format: Annotated[str, Query(pattern=f"^({'|'.join(MEDIA)})$")] = "md"
) -> Response:
    report = reports.export(app, session_id, format)
    saved_as = {"Content-Disposition": f'attachment; filename="{session_id}.{format}"'}
    return Response(report, media_type=MEDIA[format], headers=saved_as)


@router.post("/sessions/{session_id}/retry")
def retry_session(app: Here, session_id: str, budget: Budget | None = None) -> SessionView:
    """Run every failed or cancelled card again. What the body gives replaces the session's own setting."""
    app.board.summary(session_id)
    return app.board.session(orders.retry(app, session_id, budget or Budget()))


@router.post("/sessions/{session_id}/resume")
def resume_session(app: Here, session_id: str) -> SessionView:
    return app.board.session(repair.resume(app, session_id))


@router.post("/sessions/{session_id}/cancel")
def cancel_session(app: Here, session_id: str) -> SessionView:
    app.board.summary(session_id)
    repair.cancel(app, session_id)
    return app.board.session(session_id)


@router.get("/cards/{card_id}")
def read_card(app: Here, card_id: str) -> workspaces.Workspace:
    """The card with its files, and the prompt and reply of every call of every attempt."""
    card = workspaces.workspace(app, card_id)
    calls = [call.model_copy(update={"reply": veiled_field(app, call.reply, "error")}) for call in card.calls]
    return card.model_copy(update={"calls": tuple(calls)})


@router.post("/cards/{card_id}/retry")
def retry_card(app: Here, card_id: str, budget: Budget | None = None) -> SessionView:
    app.board.card(card_id)
    return app.board.session(orders.retry(app, card_id, budget or Budget()))


@router.post("/cards/{card_id}/cancel")
def cancel_card(app: Here, card_id: str) -> SessionView:
    app.board.card(card_id)
    repair.cancel(app, card_id)
    return app.board.session(ids.session_of(card_id))
