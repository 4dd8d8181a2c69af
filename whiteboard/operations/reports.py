"""A session's report, to read or to save."""

from collections.abc import Sequence
from dataclasses import replace

import sqlalchemy as sa
from pydantic_core import to_json

from agents.plan import OUTPUT
from storage.errors import BadInput, Problem
from storage.market import trend
from storage.tables.sessions import sessions
from whiteboard.app import App
from whiteboard.engine.board import summary_of
from whiteboard.engine.records import CardView, SessionSummary, SessionView
from whiteboard.flows import ask
from whiteboard.flows.backtest.records import BacktestResult
from whiteboard.flows.debate import DebateResult
from whiteboard.flows.result import Result
from whiteboard.operations.watchlist import outdated
from whiteboard.operations.workspaces import pack_card_of
from whiteboard.views.backtest import to_csv
from whiteboard.views.changes import changes
from whiteboard.views.charts import backtest_charts
from whiteboard.views.document import Block, Document, Heading, Label, Paragraph
from whiteboard.views.html.render import Exhibits, to_html
from whiteboard.views.markdown import to_markdown
from whiteboard.views.report import report
from whiteboard.views.schedule import outdated_text
from whiteboard.views.stock_charts import stock_charts

FORMATS = ("csv", "md", "html", "docx", "json")
# The kinds whose reports on one stock can be compared with each other.
_ALIKE = (("research", "committee"), ("debate",))
# How many earlier sessions are looked at for one that has a report.
_TRIED = 3


def answers(app: App, session: SessionView) -> list[ask.Answered]:
    """The session's answered questions, in the order they were asked."""
    cards = (card for card in session.cards if card.kind == ask.KIND and card.status == "completed")
    return [ask.Answered.model_validate_json(app.board.files(card)[OUTPUT]) for card in cards]


def report_of(app: App, session: SessionView) -> Document:
    document = report(session, app.settings.lang, app.settings.yuan_per_dollar, answers(app, session))
    blocks = list(document.blocks)
    if changed := _changed(app, session):
        headings = [(at, block.role) for at, block in enumerate(blocks) if isinstance(block, Heading)]
        at = next((at for at, role in headings if role in ("points", "positions", "round")), len(blocks) - 1)
        blocks[at:at] = changed
    if mark := outdated(app, [session.id]).get(session.id):
        blocks.insert(0, Paragraph([Label(outdated_text(mark)[app.settings.lang], "warning")]))
    return replace(document, blocks=blocks)


def exhibits_of(app: App, session: SessionView) -> Exhibits:
    lang = app.settings.lang
    if session.kind == "backtest":
        return Exhibits(charts=backtest_charts(BacktestResult.model_validate(session.result), lang))
    if not any(session.kind in kinds for kinds in _ALIKE):
        return Exhibits()
    result = _result(session)
    trends = _trends(app, session)
    return Exhibits(
        companies=result.companies if isinstance(result, Result) else [result.company],
        charts=[chart for each in trends for chart in stock_charts(each, lang, named=len(trends) > 1)],
        authors=authors_of(app, session.cards)
        | {f.card: analyst_name(app, f.analyst) for f in getattr(result, "findings", ())},
    )


def authors_of(app: App, cards: Sequence[CardView]) -> dict[str, str]:
    return {card.id: _author(app, card) for card in cards}


def _author(app: App, card: CardView) -> str:
    """A debater is no analyst, and goes by its card's title. What code wrote has no author."""
    if card.analyst:
        return analyst_name(app, card.analyst)
    return card.title if card.telemetry.model else ""


def analyst_name(app: App, analyst: str) -> str:
    """One who has since left the roster keeps its id."""
    return app.roster[analyst].name[app.settings.lang] if analyst in app.roster else analyst


def latest_on(app: App, codes: Sequence[str]) -> dict[str, SessionSummary]:
    """By code: the last session that ended in a report on each of the stocks."""
    reported = sa.select(sessions).where(sessions.c.status.in_(("completed", "partial")))
    query = reported.where(sessions.c.code == sa.bindparam("stock")).order_by(sessions.c.created_at.desc())
    with app.db.read() as connection:
        rows = [connection.execute(query.limit(1), {"stock": code}).mappings().first() for code in codes]
    return {row["code"]: SessionSummary(**summary_of(row)) for row in rows if row}


def export(app: App, session_id: str, format: str) -> bytes:
    session = app.board.session(session_id)
    document = report_of(app, session)
    if format == "csv":
        return _samples(session)
    if format == "json":
        mark = outdated(app, [session.id]).get(session.id)
        return to_json({**dict(session), "outdated": mark} if mark else session, indent=2) + b"\n"
    if format == "html":
        return to_html(document, exhibits_of(app, session), app.settings.lang)
    if format == "docx":
        # python-docx is slow to import.
        from whiteboard.views.docx import to_docx

        return to_docx(document)
    return to_markdown(document).encode()


def backtest_files(app: App, session_id: str) -> dict[str, bytes]:
    """By file name. There are none until the session has a result."""
    if (result := app.board.session(session_id).result) is None:
        return {}
    return {
        "samples.csv": export(app, session_id, "csv"),
        "charts.html": export(app, session_id, "html"),
        "result.json": to_json(result, indent=2) + b"\n",
    }


def _samples(session: SessionView) -> bytes:
    if session.kind != "backtest":
        raise BadInput(
            f"只有回测可以导出为 csv，而 {session.id} 不是回测。",
            f"Only a backtest can be saved as csv, and {session.id} is not one.",
        )
    return to_csv(BacktestResult.model_validate(session.result))


def _result(session: SessionView) -> Result | DebateResult:
    return (DebateResult if session.kind == "debate" else Result).model_validate(session.result)


def _trends(app: App, session: SessionView) -> tuple[trend.Trend, ...]:
    """A review has none of its own, and shows those of the session that it reviews."""
    if isinstance(session.result, dict) and isinstance(reviewed := session.result.get("reviews"), str):
        return _trends(app, app.board.session(reviewed))
    pack = pack_card_of(session.cards)
    return trend.TRENDS.validate_json(app.board.files(pack).get(trend.FILE, "[]")) if pack else ()


def _changed(app: App, session: SessionView) -> list[Block]:
    """Against the last report before this one. A later cut-off is not "before", whenever it was run."""
    kinds = next((kinds for kinds in _ALIKE if session.kind in kinds), None)
    # What a partial report lacks may only be what it never reached.
    if not (kinds and session.subject.code) or session.status == "partial":
        return []
    query = sa.select(sessions.c.id).where(
        sessions.c.code == session.subject.code,
        sessions.c.kind.in_(kinds),
        sessions.c.status.not_in(("partial", "failed", "cancelled")),
        sessions.c.as_of <= session.as_of,
        sessions.c.created_at < session.created_at,
    )
    with app.db.read() as connection:
        latest = query.order_by(sessions.c.as_of.desc(), sessions.c.created_at.desc()).limit(_TRIED)
        found = connection.scalars(latest).all()
    try:
        earlier = next((each for each in map(app.board.session, found) if each.result), None)
    except Problem:
        # Damage to another session's archive must not cost this one its report.
        return []
    return changes(earlier, _result(earlier), _result(session), app.settings.lang) if earlier else []
