"""Which of a pack's periods a claim is about."""

from datetime import date
from functools import cache
from typing import NamedTuple

from agents.evidence.claims import Claim
from agents.evidence.cues import Base
from agents.evidence.ledger import Key, Ledger
from agents.evidence.when import When
from storage.market import periods
from storage.market.metrics import DATED_RATIOS, Metric
from storage.market.periods import Period

_SPANS = {
    "Q1": (1, 1),
    "Q2": (2, 2),
    "Q3": (3, 3),
    "Q4": (4, 4),
    "H1": (1, 2),
    "H2": (3, 4),
    "9M": (1, 3),
    "FY": (1, 4),
}
# Stated for the year to date, even where the writer names only its last quarter.
_YEAR_TO_DATE = ("roe", "receivable_days", "inventory_days", "net_interest_margin")


class Dates(NamedTuple):
    # A figure that is true of one of these is verified.
    meant: list[Key]
    # One that is true of one of these is not contradicted.
    possible: list[Key]


def dates(claim: Claim, metric: Metric, ledger: Ledger) -> Dates:
    if _over_another_stretch(claim, metric):
        return Dates([], [])
    found = (_market_dates if metric.kind == "market" else _statement_dates)(claim, metric, ledger)
    if claim.back is None:
        return found
    return Dates([each for key in found.meant for each in _in_series(key, claim.back, metric, ledger)], [])


def _over_another_stretch(claim: Claim, metric: Metric) -> bool:
    """近三年毛利率 and 5日收盘价 are no one period's, and 近十年分位 is not the pack's percentile."""
    own = claim.cues.said.get("window")
    if "percentile" in metric.name:
        named = claim.metric == metric.name and claim.cues.metrics
        window = own or (None if named else claim.window)
        return window not in (None, "three_years") or "cumulative" in claim.cues.aspects
    if own is None or claim.cues.whens or "return_" in metric.name:
        return False
    return not (own == "one_year" and "_ttm" in metric.name)


def _in_series(last: Key, back: int, metric: Metric, ledger: Ledger) -> list[Key]:
    """A series with no periods of its own runs up to `last`, by days, quarters or years."""
    if metric.kind == "market":
        days: list[Key] = [day for day in ledger.days(metric.name) if isinstance(last, date) and day <= last]
        return days[back : back + 1]
    period = periods.quarter(last) if isinstance(last, date) else last
    keys: list[Key] = [Period(period.year, period.last, period.last).shifted(-back)]
    return [*keys, period._replace(year=period.year - back)] if period.first == 1 else keys


def _statement_dates(claim: Claim, metric: Metric, ledger: Ledger) -> Dates:
    when = claim.when
    # The day of a filing or of a price says nothing of the period.
    if (
        when
        and when.day
        and not _quarter_end(when)
        and (claim.distance or "loose" in claim.aspects or _recent(when, ledger))
    ):
        when = None
    if when is None:
        known = periods.parse(claim.period) if claim.period else None
        return Dates([known] if known else _latest(claim, metric, ledger), ledger.periods)
    meant, possible = _spans(when, claim.aspects, metric, ledger)
    if metric.kind == "flow" and claim.distance < 2:
        # 截至三季度末实现营收 is the year so far.
        meant, possible = meant[:1], [*meant[1:], *possible]
    if when.borrowed:
        latest = _spans(when._replace(year=None, years_ago=None), claim.aspects, metric, ledger)[0]
        (meant if when.borrowed == "passing" else possible).extend(latest)
    return Dates(meant, [*possible, *ledger.periods] if claim.distance == 2 else possible)


def _recent(when: When, ledger: Ledger) -> bool:
    day = _day(when, ledger)
    return day is not None and bool(ledger.quarters) and ledger.quarters[0].end < day <= ledger.as_of


def _latest(claim: Claim, metric: Metric, ledger: Ledger) -> list[Key]:
    for quarter in ledger.quarters[:2]:
        so_far = Period(quarter.year, 1, quarter.last)
        keys: list[Key] = [so_far, quarter]
        if "single" in claim.aspects:
            keys = [quarter]
        elif "cumulative" in claim.aspects:
            keys = [so_far]
        if any(ledger.get(metric.name, key) for key in keys):
            # With no period named, the last full year is as likely to be meant.
            annual = (
                len(keys) == 2
                and quarter.last < 4
                and "latest" not in claim.aspects
                and metric.kind != "balance"
            )
            dated = metric.name in DATED_RATIOS or metric.name.endswith("_ttm")
            return [*keys, Period(quarter.year - 1, 1, 4)] if annual and not dated else keys
    return []


def _quarter_end(when: When) -> bool:
    return when.month in (3, 6, 9, 12) and when.day in (None, 31 if when.month in (3, 12) else 30)


def _year(when: When, ledger: Ledger) -> int | None:
    return when.year if when.years_ago is None else ledger.as_of.year - when.years_ago


def _spans(when: When, aspects: str, metric: Metric, ledger: Ledger) -> tuple[list[Key], list[Key]]:
    point = metric.kind == "balance" or metric.name in DATED_RATIOS
    if when.month:
        # 9月末 closes a period, but 9月 alone is one month's trading.
        if not _quarter_end(when) or not (point or when.day or "end" in aspects or "loose" in aspects):
            return [], []
        first, last = 1, when.month // 3
    elif (when.part or "FY") in _SPANS:
        first, last = _SPANS[when.part or "FY"]
    else:
        return [], []
    year = _year(when, ledger) or next((each.year for each in ledger.quarters if each.last == last), None)
    if year is None or not 1990 < year < 2100:
        return [], []
    key, quarter, so_far = _readings_of(year, first, last)
    if point:
        return [key.end], []
    if "single" in aspects:
        # One quarter of 2023 is not the year, and may be any of the four.
        return [quarter] if when.month or when.part not in (None, "FY") else [], []
    if "cumulative" in aspects:
        return [so_far], []
    if metric.name in _YEAR_TO_DATE and key == quarter:
        return [quarter, so_far], []
    if when.month or ("end" in aspects and key == quarter):
        return [so_far, quarter], []
    if when.part is None:
        # A bare year may be the year so far.
        return [key], [Period(year, 1, each.last) for each in ledger.quarters[:1] if each.year == year]
    return [key], [quarter, so_far] if "loose" in aspects else []


@cache
def _readings_of(year: int, first: int, last: int) -> tuple[Period, Period, Period]:
    """A span, its last quarter, and the year up to its end."""
    return Period(year, first, last), Period(year, last, last), Period(year, 1, last)


def _day(when: When, ledger: Ledger) -> date | None:
    if not when.month or not when.day:
        return None
    year = None if when.borrowed else _year(when, ledger)
    past = (when.month, when.day) <= (ledger.as_of.month, ledger.as_of.day)
    try:
        return date(year or ledger.as_of.year - (not past), when.month, when.day)
    except ValueError:
        return None


def _market_dates(claim: Claim, metric: Metric, ledger: Ledger) -> Dates:
    days, when = ledger.days(metric.name), claim.when
    if metric.name not in ledger.facts or not days:
        keys = sorted(ledger.facts.get(metric.name, ()), reverse=True)
        return Dates([key for key in keys if when and key.year == when.year] if when else keys[:1], keys)
    undated = Dates(list(days[:1]), list(days))
    if when is None:
        return undated
    if not when.day:
        if claim.distance == 2 or (claim.distance and when.part != "?"):
            return undated
        # A month's or year's figure is its last in the pack: a macro series, or a price at a period's end.
        year = _year(when, ledger)
        month = when.month or 3 * _SPANS.get(when.part or "FY", (0, 0))[1]
        within = [day for day in days if day.month == month and year in (None, day.year)]
        return Dates([] if metric.name == "pct_change" else list(within[:1]), list(days))
    day = _day(when, ledger)
    if day is None:
        return Dates([], [])
    if claim.distance == 2 or (claim.distance and _quarter_end(when)):
        return Dates([day, days[0]], list(days))
    # "As of" a day without trading is the last close before it.
    if day not in days and "loose" in claim.aspects and days[0] <= day <= ledger.as_of:
        return Dates([days[0]], [])
    return Dates([day], [])


def earlier(key: Key, base: Base, metric: Metric, ledger: Ledger) -> Key | None:
    """The period that `base` names, seen from `key`."""
    if metric.kind == "market":
        return _earlier_day(key, base, metric, ledger) if isinstance(key, date) else None
    period = periods.quarter(key) if isinstance(key, date) else key
    if isinstance(base, When):
        year = base.year if base.years_ago is None else period.year - base.years_ago
        if not base.part and not base.month:
            return Period(year or period.year, period.first, period.last)
        first, last = _SPANS.get(base.part or "", (1, (base.month or 0) // 3))
        if not last or (base.month and not _quarter_end(base)):
            return None
        return Period(year or period.year - (last >= period.last), first, last)
    if base == "yoy":
        return period.year_earlier
    if base == "ytd":
        return Period(period.year - 1, 1, 4)
    if period.quarters == 2 and metric.kind != "balance":
        return Period(period.year, 1, 2) if period.first == 3 else Period(period.year - 1, 3, 4)
    return period.shifted(-1) if period.quarters == 1 or metric.kind == "balance" else None


def _earlier_day(day: date, base: Base, metric: Metric, ledger: Ledger) -> date | None:
    if isinstance(base, When):
        return _day(base, ledger)
    before = [each for each in ledger.days(metric.name) if each < day]
    if base == "ytd":
        return next(
            (each for each in before if each >= date(day.year - 1, 12, 28) and each.year < day.year), None
        )
    return before[0] if base == "qoq" and before and (day - before[0]).days <= 4 else None
