"""Periods as people write them, before any pack says which period is meant."""

import re
from functools import lru_cache
from typing import NamedTuple

# The month in which each part of a year ends.
ENDS = {"Q1": 3, "Q2": 6, "H1": 6, "Q3": 9, "9M": 9, "Q4": 12, "H2": 12, "FY": 12}


class When(NamedTuple):
    year: int | None = None
    # Q1 to Q4, H1, H2, 9M or FY. "?" is a span that no pack holds, such as July or January to May.
    part: str | None = None
    month: int | None = None
    day: int | None = None
    years_ago: int | None = None
    forecast: bool = False
    # The year was left out and is the one named before: "firm", or "passing" if the latest may be meant.
    borrowed: str | None = None

    def joined(self, other: "When") -> "When | None":
        """One period from two pieces, such as 2024年 and 上半年."""
        if self.dated and other.dated:
            return None
        if self.part in ENDS and other.month == ENDS[self.part] and other.day in (None, 30, 31):
            # The nine months ended 30 September.
            return self._replace(year=self.year or other.year)
        if (self.month or self.part not in (None, "FY")) and (other.month or other.part not in (None, "FY")):
            return None
        first, second = (other, self) if self.part == "FY" and other.part else (self, other)
        ago = first.years_ago if second.years_ago is None else second.years_ago
        month, day = first.month or second.month, first.day or second.day
        part = None if month else first.part or second.part
        return When(first.year or second.year, part, month, day, ago, first.forecast or second.forecast)

    def through(self, last: "When") -> "When | None":
        """The span from this quarter to another, such as Q1至Q3."""
        if not all(when.part and when.part[0] == "Q" for when in (self, last)):
            return None
        months = (ENDS[self.part or ""] - 2, ENDS[last.part or ""])
        one_year = len({when.year for when in (self, last) if when.year}) < 2
        return (self if self.dated else last)._replace(part=_SPANS.get(months, "?") if one_year else "?")

    @property
    def dated(self) -> bool:
        return self.year is not None or self.years_ago is not None


MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = (
    r"(?P<name>january|february|march|april|may(?= \d)|(?<=\d )may|june|july|august"
    r"|september(?! quarter)|october|november|december"
    r"|(?:jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)\.?)(?![a-z])"
)
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_SHORT = r"(?P<year>(?:20)?[0-3]\d)"
_NO_MORE = r"(?![\d%]|\.\d)"
_FORMS = [
    rf"{_YEAR}(?P<sep>[-/.])(?P<month>\d\d?)(?P=sep)(?P<day>\d\d?)(?!\d)",
    rf"{_YEAR}(?P<month>0[1-9]|1[0-2])(?P<day>[0-3]\d)(?![\d.元])",
    rf"{_SHORT}[- ]?(?P<part>q1[-~]q?3|q[1-4]|h[12]|9m|fy)(?P<e>e(?![a-z]))?(?!\d(?![\d.]))",
    rf"(?P<part>[1-4]q|[12]h|9m|q[1-4](?=['f])|h[12](?=['f])|fy)(?:'| ?fy|-)?"
    rf"{_SHORT}(?P<e>[ef])?a?{_NO_MORE}",
    rf"{_YEAR}(?P<e>[ef])?年?[-~至到](?P<last>(?:20)?\d\d)"
    r"(?:年|(?P<e2>[ef])|(?<=20\d\d))(?![\d%亿万元.])",
    rf"{_YEAR}-(?P<month>0[1-9]|1[0-2])(?![\d.%])",
    rf"{_YEAR}(?:(?P<e>[ef])|a)(?![a-z])",
    r"(?P<year>(?:19|20)\d\d|[12]\d(?=年[^期来]))(?= ?年| ?财年)(?: ?年(?![末底报度中初]))?",
    r"\d\d? ?(?:(?:年|个月|个季度|周|天|个交易日)前(?![三3两九9])"
    r"|(?:year|quarter|month|week|day)s? ago)(?P<ago>)",
    rf"(?:early|mid)[- ]{_MONTH}(?P<ago>)",
    r"(?=0|\d\d[-/]0|\d\d[-/]\d\d \|)(?P<month>0[1-9]|1[0-2])[-/](?P<day>[0-3]\d)" + _NO_MORE,
    r"(?P<first>\d\d?) ?月?[-~至到](?P<month>\d\d?) ?月份?",
    r"(?P<month>\d\d?) ?月份?(?: ?(?P<day>\d\d?) ?[日号])?",
    rf"(?P<opens>jan|apr|jul|oct)[a-z]*(?:-| to | through ){_MONTH}",
    rf"(?P<day>\d\d?)(?:st|nd|rd|th)? {_MONTH}(?:,? {_YEAR})?",
    rf"{_MONTH}(?: (?P<day>\d\d?)(?:st|nd|rd|th)?{_NO_MORE})?(?:,? {_YEAR})?",
]
_PATTERNS = [re.compile(form) for form in _FORMS]
_ANY = re.compile(
    "|".join(re.sub(r"\(\?P<\w+>", "(?:", form).replace("(?P=sep)", "[-/.]") for form in _FORMS)
)
_SPANS = {(1, 3): "Q1", (4, 6): "Q2", (7, 9): "Q3", (10, 12): "Q4", (1, 6): "H1", (7, 12): "H2"}
_SPANS |= {(1, 9): "9M", (1, 12): "FY"}


def read_period(text: str, start: int) -> tuple[list[When], int] | None:
    """The periods written in digits at `start`, and where they end. A run of years gives several."""
    match = _ANY.match(text, start)
    # The forms look at most three characters past their end.
    found = match and _parse(text[start : match.end() + 3])
    return (found[0], start + found[1]) if found else None


@lru_cache(maxsize=4096)
def _parse(text: str) -> tuple[list[When], int] | None:
    match = next(filter(None, (pattern.match(text) for pattern in _PATTERNS)), None)
    if match is None:
        return None
    found = match.groupdict()
    year, last = _year(found.get("year")), _year(found.get("last"))
    forecast = bool(found.get("e") or found.get("e2"))
    if year and last:
        years = range(year, last + 1) if 0 < last - year < 12 else (year, last)
        return [When(each, forecast=forecast) for each in years], match.end()
    month = MONTHS.index(found["name"][:3]) + 1 if found.get("name") else int(found.get("month") or 0)
    if "ago" in found:
        return [When(part="?")], match.end()
    if first := MONTHS.index(found["opens"]) + 1 if "opens" in found else int(found.get("first") or 0):
        return [When(part=_SPANS.get((first, month), "?"))], match.end()
    part = (found.get("part") or "").upper()
    if len(part) > 2:
        part = "9M"
    elif part[1:] in ("Q", "H"):
        part = part[::-1]
    day = int(found.get("day") or 0)
    return [When(year, part or None, month or None, day or None, forecast=forecast)], match.end()


def _year(digits: str | None) -> int | None:
    return None if not digits else int(digits) + (2000 if len(digits) == 2 else 0)
