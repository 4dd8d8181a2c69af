"""A session's report, to read or to save."""

from pydantic_core import to_json

from whiteboard.app import App
from whiteboard.engine.records import SessionView
from whiteboard.views.document import Document
from whiteboard.views.markdown import to_markdown
from whiteboard.views.report import report

FORMATS = ("md", "json")


def report_of(app: App, session: SessionView) -> Document:
    return report(session, app.settings.lang, app.settings.yuan_per_dollar)


def export(app: App, session_id: str, format: str) -> bytes:
    session = app.board.session(session_id)
    document = report_of(app, session)
    if format == "json":
        return to_json(session, indent=2) + b"\n"
    return to_markdown(document).encode()
