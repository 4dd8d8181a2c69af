"""A feed is one akshare call and the reading of its reply. A copy is what the cache holds of one."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Any, Generic, NamedTuple, TypeVar

from storage.clock import day_of
from storage.frozen import Frozen
from storage.market.live.hosts import Host
from storage.market.live.table import Row, Table, day

T_co = TypeVar("T_co", covariant=True)
DAY = timedelta(days=1)


class Window(NamedTuple):
    """The days wanted from a function that takes a request per page or year. Only missing ones are asked."""

    start: date
    end: date
    column: str
    arguments: tuple[str, str] = ("start_date", "end_date")
    form: str = "%Y%m%d"
    # A call that reaches `end` goes on to this day, so that later cut-offs need none.
    ahead: date | None = None


@dataclass(frozen=True)
class Feed(Generic[T_co]):
    function: str
    host: Host
    args: Mapping[str, str]
    # Every row must have `columns`. Only those and `optional` leave the child.
    columns: Sequence[str]
    # Raises ValueError for a reply that cannot be right.
    read: Callable[[Table], T_co]
    optional: Sequence[str] = ()
    window: Window | None = None
    seconds: float = 40
    # Most functions have no honest empty reply.
    may_be_empty: bool = False
    # The vendor overwrites restated values, so each different reply is kept with its time.
    versioned: bool = False
    # Whether a reply was cut short without an error. It is used for want of better, but never saved.
    short: Callable[[Table], bool] | None = None

    @property
    def key(self) -> str:
        asked = repr((sorted(self.args.items()), list(self.columns), list(self.optional)))
        return f"{self.function}/{hashlib.sha256(asked.encode()).hexdigest()[:20]}"

    @property
    def source(self) -> str:
        return f"akshare {self.function}"


class Span(NamedTuple):
    start: date
    end: date
    fetched: datetime


class Copy(Frozen):
    args: dict[str, str]
    fetched: datetime
    rows: list[dict[str, Any]]
    spans: list[Span] = []

    @property
    def table(self) -> Table:
        return Table(self.rows, self.fetched)

    def lacks(self, window: Window, after: datetime) -> Window | None:
        """The part of the window to ask for. A day is complete once a fetch has followed its end."""
        start, end = window.start, window.end
        covered = sorted(
            (first, last if fetched >= after else min(last, day_of(fetched) - DAY))
            for first, last, fetched in self.spans
        )
        for first, last in covered:
            if first <= start <= last:
                start = last + DAY
        if start > end:
            return None
        for first, last in reversed(covered):
            if first <= end <= last:
                end = first - DAY
        # Overlap a known row: the reply is then never rightly empty, and a vendor's late rows are caught.
        known = [when for row in self.rows if (when := day(row[window.column]))]
        start = max((when for when in known if window.start <= when < start), default=window.start)
        end = min((when for when in known if end < when <= window.end), default=window.end)
        return window._replace(start=start, end=end)

    def extended(self, window: Window, rows: Sequence[Row], fetched: datetime) -> "Copy":
        def inside(row: Row) -> bool:
            return window.start <= (day(row[window.column]) or date.min) <= window.end

        found = [row for row in rows if inside(row)]
        if not found and any(map(inside, self.rows)):
            raise ValueError("the reply lacks rows that were there before")
        spans = [span for span in self.spans if span.start < window.start or span.end > window.end]
        return Copy(
            args=self.args,
            fetched=fetched,
            rows=[*(row for row in self.rows if not inside(row)), *map(dict, found)],
            spans=[*spans, Span(window.start, window.end, fetched)],
        )
