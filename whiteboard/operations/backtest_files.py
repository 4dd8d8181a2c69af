"""A backtest's CSV, JSON and charts."""

from pydantic_core import to_json

from storage.errors import BadInput
from storage.text import Lang
from whiteboard.app import App
from whiteboard.engine.records import SessionView
from whiteboard.flows.backtest.records import BacktestResult
from whiteboard.views.backtest import to_csv
from whiteboard.views.charts import charts_page


def backtest_file(session: SessionView, format: str, lang: Lang) -> bytes:
    """`format` is csv or charts."""
    if session.kind != "backtest":
        raise BadInput(
            f"只有回测可以导出为 {format}，而 {session.id} 不是回测。",
            f"Only a backtest can be saved as {format}, and {session.id} is not one.",
        )
    result = BacktestResult.model_validate(session.result)
    return to_csv(result) if format == "csv" else charts_page(result, lang)


def backtest_files(app: App, session_id: str) -> dict[str, bytes]:
    """By file name. There are none until the session has a result."""
    session = app.board.session(session_id)
    if session.result is None:
        return {}
    return {
        "samples.csv": backtest_file(session, "csv", app.settings.lang),
        "charts.html": backtest_file(session, "charts", app.settings.lang),
        "result.json": to_json(session.result, indent=2) + b"\n",
    }
