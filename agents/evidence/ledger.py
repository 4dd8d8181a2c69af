"""One pack's facts, indexed, and the values that follow from them."""

from collections.abc import Callable, Sequence
from datetime import date
from functools import lru_cache
from typing import NamedTuple

from storage.market import periods
from storage.market.metrics import DATED_RATIOS, Metric, describe
from storage.market.periods import Period
from storage.market.records import Pack

Key = Period | date


class Value(NamedTuple):
    value: float
    # How far the truth may lie from it, through the source's rounding.
    error: float
    fact_ids: tuple[str, ...]


def add(first: Value | None, second: Value | None, sign: int = 1) -> Value | None:
    if first is None or second is None:
        return None
    return Value(
        first.value + sign * second.value, first.error + second.error, first.fact_ids + second.fact_ids
    )


def subtract(first: Value | None, second: Value | None) -> Value | None:
    return add(first, second, -1)


def divide(top: Value | None, bottom: Value | None, scale: float = 1) -> Value | None:
    if top is None or bottom is None or not bottom.value:
        return None
    ratio = top.value / bottom.value
    error = (top.error + abs(ratio) * bottom.error) / abs(bottom.value)
    return Value(ratio * scale, error * scale, tuple(dict.fromkeys(top.fact_ids + bottom.fact_ids)))


def growth(now: Value | None, before: Value | None) -> Value | None:
    """In percent of the absolute base, so that a smaller loss is growth."""
    return divide(subtract(now, before), before and before._replace(value=abs(before.value)), 100)


def _percent(top: Value | None, bottom: Value | None) -> Value | None:
    return divide(top, bottom, 100)


_FORMULAS: dict[str, tuple[Callable[[Value | None, Value | None], Value | None], str, str]] = {
    "gross_profit": (subtract, "revenue", "operating_cost"),
    "gross_margin": (_percent, "gross_profit", "revenue"),
    "net_margin": (_percent, "total_net_profit", "revenue"),
    "attributable_margin": (_percent, "net_profit", "revenue"),
    "free_cash_flow": (subtract, "operating_cash_flow", "capex"),
    "cash_conversion": (divide, "operating_cash_flow", "net_profit"),
    "debt_ratio": (_percent, "total_liabilities", "total_assets"),
    "selling_ratio": (_percent, "selling_expense", "revenue"),
    "admin_ratio": (_percent, "admin_expense", "revenue"),
    "rd_ratio": (_percent, "rd_expense", "revenue"),
}


class Ledger:
    def __init__(self, pack: Pack) -> None:
        self.code, self.as_of = pack.code, pack.as_of
        self.facts: dict[str, dict[Key, Value]] = {}
        self._known: dict[tuple[str, Key], Value | None] = {}
        self._days: dict[str, list[date]] = {}
        self._metrics: dict[str, Metric | None] = {}
        for fact in pack.facts:
            if (key := _key(fact.period)) is not None:
                self.facts.setdefault(fact.metric, {})[key] = Value(fact.value, fact.error, (fact.id,))
        keys = {key for held in self.facts.values() for key in held}
        ends = {(key.year, key.last) for key in keys if isinstance(key, Period)}
        ends |= {
            (key.year, periods.quarter(key).last)
            for metric, held in self.facts.items()
            for key in held
            if isinstance(key, date) and (known := self.metric(metric)) and known.kind == "balance"
        }
        # The quarters that statements reach, latest first.
        self.quarters = [Period(year, last, last) for year, last in sorted(ends, reverse=True)]
        self.periods: list[Key] = [
            Period(each.year, first, each.last) for each in self.quarters for first in {each.last, 1}
        ]

    def metric(self, name: str) -> Metric | None:
        if name not in self._metrics:
            known = describe(name)
            if known is None and name in _FORMULAS:
                flow = _FORMULAS[name][0] is subtract
                known = Metric(name, "CNY" if flow else "percent", "flow" if flow else "ratio", "", "")
            self._metrics[name] = known
        return self._metrics[name]

    def days(self, metric: str) -> Sequence[date]:
        """The days on which a market metric has a value, latest first."""
        if metric not in self._days:
            keys = self.facts.get(metric, ())
            self._days[metric] = sorted((key for key in keys if isinstance(key, date)), reverse=True)
        return self._days[metric]

    def get(self, metric: str, key: Key) -> Value | None:
        try:
            return self._known[metric, key]
        except KeyError:
            return self._known.setdefault((metric, key), self._find(metric, key))

    def _find(self, metric: str, key: Key) -> Value | None:
        held, known = self.facts.get(metric, {}), self.metric(metric)
        if key in held:
            return held[key]
        if known is None:
            return None
        if isinstance(key, Period):
            if known.kind == "balance" or metric.removesuffix("_yoy") in DATED_RATIOS:
                return self.get(metric, key.end)
            if metric.endswith("_ttm") and known.kind == "flow":
                return self._trailing(metric, key)
            if known.kind == "flow" and (value := _span(held, key)):
                # Each period's earnings per share is rounded, and has its own count of shares.
                return value._replace(error=value.error + 0.01) if metric == "eps" else value
        if metric in _FORMULAS:
            formula, first, second = _FORMULAS[metric]
            if value := formula(self.get(first, key), self.get(second, key)):
                return value
        if metric == "gross_profit" and (margin := self.facts.get("gross_margin", {}).get(key)):
            return divide(self.get("revenue", key), divide(Value(100, 0, ()), margin))
        return None

    def _trailing(self, metric: str, key: Period) -> Value | None:
        held, stem = self.facts.get(metric, {}), metric.removesuffix("_ttm")
        so_far = Period(key.year, 1, key.last)
        if stated := held.get(key.end) or held.get(so_far) or held.get(key.shifted(0)):
            return stated
        if key.last == 4:
            return self.get(stem, so_far)
        rest = subtract(self.get(stem, Period(key.year - 1, 1, 4)), self.get(stem, so_far.year_earlier))
        return add(self.get(stem, so_far), rest)


def _span(held: dict[Key, Value], key: Period) -> Value | None:
    """A flow from two year-to-date figures, or from its quarters."""
    if value := subtract(
        held.get(Period(key.year, 1, key.last)), held.get(Period(key.year, 1, key.first - 1))
    ):
        return value
    total: Value | None = Value(0, 0, ())
    for quarter in range(key.first, key.last + 1):
        total = add(total, held.get(Period(key.year, quarter, quarter)))
    return total


def _key(period: str) -> Key | None:
    try:
        return periods.parse(period) or date.fromisoformat(period)
    except ValueError:
        return None


@lru_cache(maxsize=1024)
def name(key: Key) -> str:
    if isinstance(key, date):
        return key.isoformat()
    return f"{key.year}H2" if (key.first, key.last) == (3, 4) else key.name
