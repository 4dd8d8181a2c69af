"""Opening the source that a setting names."""

from datetime import date
from pathlib import Path

from storage.market.folder import FolderSource
from storage.market.source import Source

SAMPLE = Path(__file__).with_name("sample")
DEMO_CODE = "609901"
DEMO_AS_OF = date(2025, 1, 15)


def open_source(data: str, cache: Path) -> Source:
    """The live source for "akshare", the fictional companies for "sample", or else a data folder."""
    if data == "akshare":
        from storage.market.live.source import LiveSource

        return LiveSource(cache)
    return FolderSource(SAMPLE if data == "sample" else Path(data).expanduser().resolve())
