"""A report before it has a format. Strings in it are plain text, which each renderer must escape."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from agents.evidence.records import Citation, Status
from storage.market.records import Fact

Tone = Literal["plain", "good", "warning", "quiet"]


@dataclass(frozen=True)
class Label:
    """The report's own words, set off from the text around them."""

    text: str
    tone: Tone = "plain"


@dataclass(frozen=True)
class Evidence:
    """A figure or a quotation, with all that is known of it."""

    text: str
    status: Status
    # What follows the text, such as "[✓3]". The number is its row in the table of sources.
    mark: str
    number: int | None
    # Each has its source and publication date.
    facts: Sequence[Fact]
    citation: Citation | None
    # The id of the card that first used it.
    card: str


Span = str | Label | Evidence
Line = Sequence[Span]


@dataclass(frozen=True)
class Heading:
    text: Line
    level: int = 2
    # What the section is, for a renderer that lays out some kinds in their own way.
    role: str = ""


@dataclass(frozen=True)
class Paragraph:
    text: Line
    role: str = ""


@dataclass(frozen=True)
class Bullets:
    items: Sequence[Line]


@dataclass(frozen=True)
class Table:
    headers: Sequence[str]
    rows: Sequence[Sequence[str]]


Block = Heading | Paragraph | Bullets | Table


@dataclass(frozen=True)
class Document:
    title: str
    blocks: Sequence[Block]


def section(title: str, items: Sequence[Line], role: str = "") -> list[Block]:
    """A heading over a list, or nothing where the list is empty."""
    return [Heading([title], role=role), Bullets(items)] if items else []
