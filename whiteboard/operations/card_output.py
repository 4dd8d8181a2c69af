"""What a card wrote, laid out for a person to read."""

from pydantic_core import from_json

from agents.dossier import parse_dossier
from agents.plan import OUTPUT
from storage.market.records import Pack
from whiteboard.app import App
from whiteboard.engine.records import CardView
from whiteboard.views import output
from whiteboard.views.document import Block

_GATHERERS = ("pack", "sample")
# Their output is the session's result, which its report shows better.
_CLOSERS = ("report", "record", "score", "summary")


def written(app: App, card: CardView) -> list[Block]:
    """Nothing for a card that has not completed, or that wrote no prose."""
    if card.kind in _CLOSERS or not (text := app.board.files(card).get(OUTPUT)):
        return []
    if card.kind in _GATHERERS:
        return list(output.evidence(_packs(app, card), app.settings.lang))
    parents = app.board.cards(card.session_id, card.depends_on)
    gathered = [parent for parent in parents if parent.kind in _GATHERERS and parent.status == "completed"]
    packs = _packs(app, gathered[-1]) if gathered else ()
    return output.output(card.session_id, from_json(text), packs, app.settings.lang)


def _packs(app: App, card: CardView) -> tuple[Pack, ...]:
    return parse_dossier(app.board.files(card)[OUTPUT]).packs
