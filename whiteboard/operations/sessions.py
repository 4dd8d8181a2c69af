"""Reading sessions and cards."""

from collections.abc import Mapping

from agents.models.journal import Call
from whiteboard.app import App
from whiteboard.engine.records import CardView


class Workspace(CardView):
    """A card with what the archive holds of it: its files, and every call of every attempt."""

    files: Mapping[str, str]
    calls: tuple[Call, ...]


def workspace(app: App, card_id: str) -> Workspace:
    card = app.board.card(card_id)
    calls = tuple(Call.model_validate_json(call) for _, call in app.board.archive.calls(card_id))
    return Workspace(**dict(card), files=app.board.files(card), calls=calls)
