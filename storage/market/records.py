"""What analysts are given: dated facts about one company, and what is missing."""

from datetime import date
from typing import Literal

from storage.frozen import Frozen
from storage.text import Text

Kind = Literal["general", "bank", "broker", "insurer"]
Unit = Literal["CNY", "CNY/share", "percent", "x", "days", "shares", "points"]


# The parts of a pack without which half of the picture is missing.
ESSENTIAL = ("statements", "bars")


class Company(Frozen):
    code: str
    name: str
    kind: Kind = "general"
    industry: str = ""


class Cutoff(Frozen):
    """The end of `day` in Shanghai, or, when `present`, everything already public."""

    day: date
    present: bool = False

    def admits(self, published: date) -> bool:
        # An evening filing carries the next day's date, so the present has no upper bound.
        return self.present or published <= self.day


class Fact(Frozen):
    """One value in base units. `period` is 2024Q3, 2024H1, 2024-9M, 2023FY or an ISO date."""

    id: str
    metric: str
    period: str
    value: float
    unit: Unit
    source: str = ""
    published: date | None = None
    # The publication date is the legal deadline, because the real one is unknown.
    assumed: bool = False
    # How far the true value may lie from `value` when the source rounded it, in base units.
    error: float = 0.0


def fact_id(metric: str, period: str) -> str:
    """A fact's id within its pack: its row and column in the rendered tables."""
    return f"{metric}@{period}"


class Signal(Frozen):
    """Something code noticed in the facts. Its text states figures so that the checker verifies them."""

    name: str
    tone: Literal["positive", "negative"]
    topic: Literal["growth", "earnings_quality", "balance_sheet", "valuation", "price", "events"]
    # The finding in a few words, without figures.
    claim: Text
    text: Text
    # What would show the signal to be harmless or wrong: something a person can look up.
    test: Text
    fact_ids: tuple[str, ...] = ()


class Gap(Frozen):
    item: str
    reason: Literal["absent", "stale", "unavailable", "not_applicable"]
    text: Text


class Notice(Frozen):
    """An announcement or a news item. `body` is empty where only the title was fetched."""

    published: date
    title: str
    url: str = ""
    body: str = ""


class Pack(Frozen):
    code: str
    name: str
    as_of: date
    kind: Kind = "general"
    industry: str = ""
    facts: tuple[Fact, ...] = ()
    signals: tuple[Signal, ...] = ()
    missing: tuple[Gap, ...] = ()
    announcements: tuple[Notice, ...] = ()
    news: tuple[Notice, ...] = ()
