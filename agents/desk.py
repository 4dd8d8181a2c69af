"""What handlers are given. The application wires it, so that they hold no database handle."""

from collections.abc import Callable
from dataclasses import dataclass

from agents.memory.records import Past
from agents.models.ask import Models
from agents.roster import Roster
from storage.library.records import Shelf
from storage.market.source import Source


@dataclass(frozen=True)
class Desk:
    roster: Roster
    models: Models
    shelf: Shelf
    past: Past
    # The market data that a brief names.
    source: Callable[[str], Source]
