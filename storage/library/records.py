"""What search returns. Handlers may import this: it holds no database code."""

from collections.abc import Sequence
from datetime import date, datetime
from typing import Literal, Protocol

from storage.frozen import Frozen
from storage.market.records import Cutoff

Origin = Literal["document", "announcement", "research"]
# Past research is opinion: it answers no question, and proves nothing.
SOURCES: tuple[Origin, ...] = ("document", "announcement")


class Passage(Frozen):
    document_id: str
    title: str
    origin: Origin
    published: date
    text: str
    page: int | None = None
    # The document states no date, and its title says so. `published` is then only an upper bound.
    undated: bool = False


class Entry(Frozen):
    """A document in the catalogue. An undated one counts as published on the day it was added."""

    id: str
    title: str
    origin: Origin
    published: date
    undated: bool = False
    codes: tuple[str, ...] = ()
    added_at: datetime
    passages: int


class Shelf(Protocol):
    """The library, as handlers see it. Nothing later than the cut-off comes back."""

    def search(
        self,
        query: str,
        cutoff: Cutoff,
        codes: Sequence[str] = (),
        limit: int = 4,
        origins: Sequence[Origin] = (),
    ) -> list[Passage]:
        """The passages that bear on `query`, best first, about `codes` or about no one company."""

    def read(self, document_id: str, cutoff: Cutoff) -> list[Passage]:
        """A whole document, in order."""

    def add_text(self, title: str, text: str, origin: Origin, published: date, codes: Sequence[str]) -> str:
        """Keep a text and return its id. Adding the same text again changes nothing."""


class Embedder(Protocol):
    @property
    def name(self) -> str:
        """The model's name. Vectors of different models are never compared."""

    def embed(self, texts: Sequence[str]) -> list[list[float]]: ...
