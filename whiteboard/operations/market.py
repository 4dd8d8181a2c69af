"""Operations on market data."""

from storage.market.cutoff import parse_cutoff
from storage.market.names import resolve
from storage.market.pack import load_pack
from storage.market.records import Pack
from storage.market.source import Progress
from whiteboard.app import App


def pack(app: App, stock: str, as_of: str | None, progress: Progress) -> Pack:
    """What the analysts would be given."""
    cutoff, source = parse_cutoff(as_of), app.source()
    return load_pack(source, resolve(source, stock), cutoff, progress)
