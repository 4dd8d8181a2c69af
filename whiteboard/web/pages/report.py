"""A session's report: research, a committee's minutes, a debate or a backtest."""

from fastapi import APIRouter, Request, Response

from whiteboard.flows.ask import KIND as ASK
from whiteboard.flows.backtest.records import BacktestResult
from whiteboard.operations import kanban, orders, reports
from whiteboard.views.html.render import to_fragment
from whiteboard.views.wording import words_of
from whiteboard.web.context import Here
from whiteboard.web.pages.board import card_link
from whiteboard.web.pages.layout import INLINE_STYLES, PageNumber, Search, page, paged

SAMPLES_PER_PAGE = 50

router = APIRouter()


@router.get("/sessions/{session_id}/report")
def report(request: Request, app: Here, session_id: str, q: Search = "", p: PageNumber = 1) -> Response:
    progress = kanban.progress(app, session_id)
    session, lang = app.board.session(session_id), app.settings.lang
    body = samples = None
    if session.result is not None:
        document = reports.report_of(app, session)
        body = to_fragment(
            document.blocks, reports.exhibits_of(app, session), lang, card_link, as_spoken=True
        )
    if body and session.kind == "backtest":
        every = BacktestResult.model_validate(session.result).samples
        found = [each for each in every if q.strip() in f"{each.code} {each.name} {each.as_of}"]
        samples = paged(lambda limit, offset: found[offset : offset + limit], p, SAMPLES_PER_PAGE)
    response = page(
        request,
        app,
        "report",
        session=session,
        progress=progress,
        body=body,
        samples=samples,
        outcomes=words_of("backtest", lang),
        asked=[card for card in session.cards if card.kind == ASK and card.status != "completed"],
        analysts=app.roster.members,
        models=orders.models(app),
        used=list(dict.fromkeys(card.telemetry.model for card in session.cards if card.telemetry.model)),
        card_link=card_link,
        q=q,
    )
    response.headers.update(INLINE_STYLES)
    return response
