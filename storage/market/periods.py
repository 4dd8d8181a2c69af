"""Reporting periods: their names (2024Q3, 2024H1, 2024-9M, 2023FY) and their arithmetic."""

import re
from datetime import date
from functools import lru_cache
from typing import NamedTuple

from storage.text import Lang

_SPANS = {"Q1": (1, 1), "Q2": (2, 2), "Q3": (3, 3), "Q4": (4, 4), "H1": (1, 2), "-9M": (1, 3), "FY": (1, 4)}
_SUFFIXES = {span: suffix for suffix, span in _SPANS.items()}
_NAME = re.compile(r"([12][0-9]{3})(Q[1-4]|H1|-9M|FY)")
_WORDS = {
    "Q1": ("一季度", "Q1"),
    "Q2": ("第二季度", "Q2"),
    "Q3": ("第三季度", "Q3"),
    "Q4": ("第四季度", "Q4"),
    "H1": ("上半年", "H1"),
    "-9M": ("前三季度", "the first nine months of"),
    "FY": ("全年", "full-year"),
}


class Period(NamedTuple):
    """Quarters `first` to `last` of a year: one quarter, or the year to date."""

    year: int
    first: int
    last: int

    @property
    def name(self) -> str:
        return f"{self.year}{_SUFFIXES[self.first, self.last]}"

    @property
    def end(self) -> date:
        return date(self.year, self.last * 3, 31 if self.last in (1, 4) else 30)

    @property
    def quarters(self) -> int:
        return self.last - self.first + 1

    @property
    def year_earlier(self) -> "Period":
        return Period(self.year - 1, self.first, self.last)

    @property
    def deadline(self) -> date:
        """The last day on which the law allows this period's report to be published."""
        if self.last == 4:
            return date(self.year + 1, 4, 30)
        return date(self.year, *((4, 30), (8, 31), (10, 31))[self.last - 1])

    def shifted(self, quarters: int) -> "Period":
        """The single quarter that ends so many quarters later, or earlier if negative."""
        year, index = divmod(self.year * 4 + self.last - 1 + quarters, 4)
        return Period(year, index + 1, index + 1)

    def words(self, lang: Lang) -> str:
        zh, en = _WORDS[_SUFFIXES[self.first, self.last]]
        return f"{self.year}年{zh}" if lang == "zh" else f"{en} {self.year}"


@lru_cache(maxsize=4096)
def parse(name: str) -> Period | None:
    """The period of this name, or None for an ISO date or anything else."""
    match = _NAME.fullmatch(name)
    return Period(int(match[1]), *_SPANS[match[2]]) if match else None


def quarter(day: date) -> Period:
    index = (day.month + 2) // 3
    return Period(day.year, index, index)


def year_to_date(day: date) -> Period:
    return Period(day.year, 1, quarter(day).last)


@lru_cache(maxsize=4096)
def end_of(name: str) -> date:
    """The last day of a fact's period, whether that is a named period or an ISO date."""
    period = parse(name)
    return period.end if period else date.fromisoformat(name)
