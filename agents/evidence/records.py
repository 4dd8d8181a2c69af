"""Text with the checker's marks. Offsets count characters of the text as it was given."""

from datetime import date
from typing import Literal

from storage.frozen import Frozen

Status = Literal["verified", "contradicted", "unverified", "opinion"]


class Citation(Frozen):
    document_id: str
    title: str
    published: date
    page: int | None = None


class Figure(Frozen):
    text: str
    start: int
    end: int
    status: Status
    # The company whose pack holds `fact_ids`, and the claim as it was read.
    code: str | None = None
    metric: str | None = None
    period: str | None = None
    fact_ids: tuple[str, ...] = ()
    # The true value in base units, and as a person would write it.
    expected: float | None = None
    expected_text: str | None = None
    # An unverified figure that a dated document states. That is weaker than agreeing with filings.
    citation: Citation | None = None
    # The writer quotes it in order to deny it, so it is never contradicted.
    denied: bool = False


class Quotation(Frozen):
    """Quoted words. They are evidence only when `citation` says where code found them."""

    text: str
    start: int
    end: int
    citation: Citation | None = None


class Checked(Frozen):
    text: str
    figures: tuple[Figure, ...] = ()
    quotations: tuple[Quotation, ...] = ()
    # Names that the text gives to a subject which are not its own.
    wrong_names: tuple[str, ...] = ()
