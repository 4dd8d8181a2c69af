"""What a data source supplies. It may hold later data: only the pack applies the cut-off."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import NamedTuple, Protocol

from storage.market.records import Company, Cutoff, Notice
from storage.text import Text

Progress = Callable[[Text], None]


@dataclass(frozen=True, slots=True)
class Statement:
    """Values published together, keyed by the data folder's column names. Flows are year to date.

    A period may have several, since each of the three statements has its own date.
    """

    period_end: date
    published: date
    values: Mapping[str, float]
    source: str
    assumed: bool = False


class Bar(NamedTuple):
    """One trading day. Prices are unadjusted; `pct_change` allows for dividends and bonus shares."""

    date: date
    open: float | None = None
    high: float | None = None
    low: float | None = None
    close: float | None = None
    volume: float | None = None
    amount: float | None = None
    pct_change: float | None = None
    pe_ttm: float | None = None
    pb: float | None = None
    market_cap: float | None = None


class Reading(NamedTuple):
    """One value of a series beside the company's own: a dividend, a macro figure, a peer median."""

    metric: str
    period: str
    value: float
    published: date
    source: str


@dataclass(frozen=True)
class History:
    """One company's record, each sequence oldest first."""

    company: Company
    statements: Sequence[Statement] = ()
    bars: Sequence[Bar] = ()
    bars_source: str = ""
    valuation_source: str = ""
    announcements: Sequence[Notice] = ()
    news: Sequence[Notice] = ()
    readings: Sequence[Reading] = ()
    # Closes of the benchmark index, which are also the calendar of trading days.
    benchmark: Sequence[tuple[date, float]] = ()
    benchmark_source: str = ""
    # Parts whose source failed, with the cause. These are unknown, which is not the same as empty.
    unavailable: Mapping[str, Text] = field(default_factory=dict)
    # The company's name is the one that it had at the cut-off, rather than today's.
    name_dated: bool = False


class Source(Protocol):
    def companies(self) -> Sequence[Company]:
        """Every company the source knows, under today's name."""

    def unlisted(self) -> Sequence[Text]:
        """The causes, if `companies` lacks a whole exchange."""

    def covered(self) -> Sequence[Company]:
        """Those of them that there is something to research on today."""

    def disclosures(self, company: Company) -> History:
        """Recent announcements, and statements where they cost no request."""

    def history(self, company: Company, cutoff: Cutoff, progress: Progress) -> History:
        """At least what a pack at `cutoff` needs."""

    def prices(self, company: Company) -> History:
        """Bars and the benchmark up to the present, and nothing else that costs a request."""
