"""Finding a stock, and checking text that arrives without a file."""

from agents.evidence.check import check
from agents.evidence.records import Checked
from storage.market import names
from storage.market.records import Company, Pack
from whiteboard.app import App
from whiteboard.operations import market

# Far more than any note, and little enough that no one request occupies the server.
LONGEST_NOTE = 200_000


def stocks(app: App, text: str, limit: int = 10) -> list[Company]:
    """By part of a code or a name, best first."""
    return names.search(app.source(), text, limit)


def pack(app: App, stock: str, as_of: str | None) -> Pack:
    return market.pack(app, stock, as_of, lambda _step: None)


def check_text(app: App, text: str, stock: str, as_of: str | None) -> Checked:
    listed = frozenset(names.unmarked(company.name) for company in app.source().companies())
    return check(text, [pack(app, stock, as_of)], (), listed)
