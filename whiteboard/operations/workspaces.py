"""What the archive holds of a card."""

from collections.abc import Mapping, Sequence

from agents.models.journal import Call
from whiteboard.app import App
from whiteboard.engine.archive import CardManifest
from whiteboard.engine.records import CardView


class Workspace(CardView):
    """A card with what the archive holds of it: its files, and every call of every attempt."""

    files: Mapping[str, str]
    calls: tuple[Call, ...]


def workspace(app: App, card_id: str) -> Workspace:
    card = app.board.card(card_id)
    calls = tuple(Call.model_validate_json(call) for _, call in app.board.archive.calls(card_id))
    return Workspace(**dict(card), files=app.board.files(card), calls=calls)


def attempts(app: App, card: CardView) -> list[tuple[int, CardManifest | None]]:
    """Latest first. One that is running, or was cancelled or lost with its process, has no manifest."""
    archive = app.board.archive
    ended = {attempt for attempt, name in archive.objects(card.id) if name == "manifest.json"}
    return [(n, archive.manifest(card.id, n) if n in ended else None) for n in range(card.attempt, 0, -1)]


def pack_card_of(cards: Sequence[CardView]) -> CardView | None:
    """The one whose evidence a session rests on. A planner's pack replaces the first."""
    return next((c for c in reversed(cards) if c.kind == "pack" and c.status == "completed"), None)
