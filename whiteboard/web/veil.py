"""Keeps the server's paths and addresses out of the errors that callers read."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import TypeVar

from storage.frozen import Frozen
from whiteboard.app import App
from whiteboard.engine.board import Board
from whiteboard.engine.records import CardView, SessionView
from whiteboard.settings import Settings

R = TypeVar("R", bound=Frozen)

_REST = r"[^\s'\"，。：；）)]*"
_ADDRESS = rf"[a-z][a-z0-9+]{{1,20}}://{_REST}|(?<![\w/.…])(?:/[A-Za-z0-9_.-]+/|[A-Z]:\\){_REST}"


def veiled(settings: Settings, error: str) -> str:
    """A file in one of the server's folders keeps its own name, which is what the operator needs."""
    for folder in (settings.data, settings.archive_url, settings.home):
        if folder and folder not in ("akshare", "sample"):
            whole = Path(folder).expanduser().resolve()
            error = re.sub(rf"(?<![A-Za-z0-9]){re.escape(str(whole))}(?![\w-])", "…", error)
    return re.sub(_ADDRESS, "…", error)


def veiled_field(app: App, record: R, name: str) -> R:
    error = getattr(record, name)
    return record.model_copy(update={name: veiled(app.settings, error)}) if error else record


def for_callers(app: App) -> App:
    """The application, with the errors of failed cards veiled wherever they are read."""
    outside = app.under()
    outside.board = _VeiledBoard(app)
    return outside


class _VeiledBoard(Board):
    def __init__(self, app: App) -> None:
        super().__init__(app.db, app.board.archive)
        self._settings = app.settings

    def cards(self, session_id: str, only: Collection[str] | None = None) -> tuple[CardView, ...]:
        return tuple(map(self._card, super().cards(session_id, only)))

    def session(self, session_id: str, *, with_result: bool = True) -> SessionView:
        session = super().session(session_id, with_result=with_result)
        failures = session.result.get("failures") if isinstance(session.result, dict) else None
        for failure in failures if isinstance(failures, list) else ():
            if isinstance(failure, dict) and isinstance(error := failure.get("error"), str):
                failure["error"] = veiled(self._settings, error)
        return session

    def _card(self, card: CardView) -> CardView:
        if not card.telemetry.error:
            return card
        telemetry = card.telemetry.model_copy(update={"error": veiled(self._settings, card.telemetry.error)})
        return card.model_copy(update={"telemetry": telemetry})
