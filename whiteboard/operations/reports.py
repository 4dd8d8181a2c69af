"""A session's report, to read or to save."""

from dataclasses import replace

from pydantic_core import to_json

from whiteboard.app import App
from whiteboard.engine.records import SessionView
from whiteboard.operations.ask import answers
from whiteboard.operations.backtest_files import backtest_file
from whiteboard.operations.watchlist import outdated
from whiteboard.views.document import Document, Label, Paragraph
from whiteboard.views.markdown import to_markdown
from whiteboard.views.report import report
from whiteboard.views.schedule import outdated_text

FORMATS = ("csv", "md", "json")


def report_of(app: App, session: SessionView) -> Document:
    document = report(session, app.settings.lang, app.settings.yuan_per_dollar, answers(app, session))
    if mark := outdated(app, [session.id]).get(session.id):
        warning = Paragraph([Label(outdated_text(mark)[app.settings.lang], "warning")])
        return replace(document, blocks=[warning, *document.blocks])
    return document


def export(app: App, session_id: str, format: str) -> bytes:
    session = app.board.session(session_id)
    document = report_of(app, session)
    if format in ("csv", "charts"):
        return backtest_file(session, format, app.settings.lang)
    if format == "json":
        return to_json(session, indent=2) + b"\n"
    return to_markdown(document).encode()
