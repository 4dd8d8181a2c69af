"""The series behind a report's charts, frozen with the pack so that they show what was known then."""

from datetime import date

from pydantic import TypeAdapter

from storage.frozen import Frozen
from storage.market.pack import cut
from storage.market.periods import parse
from storage.market.records import Cutoff, Fact, Pack
from storage.market.source import History
from storage.market.trading import VALUATION_WINDOW

# The pack card's file, which holds one trend for each pack.
FILE = "trends.json"
DAYS = 120
QUARTERS = 12


class Valuation(Frozen):
    metric: str
    percentile: float
    # The days among which that percentile was taken.
    days: tuple[tuple[date, float], ...]


class Trend(Frozen):
    name: str
    # Date, open, high, low and close, unadjusted.
    prices: tuple[tuple[date, float | None, float | None, float | None, float], ...]
    # By metric, then by single quarter, oldest first.
    quarters: dict[str, dict[str, float]]
    valuation: Valuation | None


TRENDS = TypeAdapter(tuple[Trend, ...])


def trend_of(history: History, cutoff: Cutoff, pack: Pack) -> Trend:
    bars = cut(history, cutoff).bars
    percentiles = {fact.metric: fact.value for fact in pack.facts if fact.metric.endswith("_percentile")}
    # Banks and insurers are priced on their books, and a company with losses has no P/E.
    ranks = [("pe_ttm", "pe_percentile"), ("pb", "pb_percentile")]
    if pack.kind != "general":
        ranks.reverse()
    valuation = None
    if found := next((pair for pair in ranks if pair[1] in percentiles), None):
        start = bars[-1].date - VALUATION_WINDOW
        days = ((bar.date, getattr(bar, found[0]) or 0) for bar in bars if bar.date > start)
        valuation = Valuation(
            metric=found[0],
            percentile=percentiles[found[1]],
            days=tuple((day, round(value, 2)) for day, value in days if value > 0),
        )
    return Trend(
        name=pack.name,
        prices=tuple((b.date, b.open, b.high, b.low, b.close) for b in bars[-DAYS:] if b.close),
        quarters={metric: _quarters(pack.facts, metric) for metric in ("revenue", "net_profit")},
        valuation=valuation,
    )


def _quarters(facts: tuple[Fact, ...], metric: str) -> dict[str, float]:
    periods = ((parse(fact.period), fact) for fact in facts if fact.metric == metric)
    single = sorted((fact.period, fact.value) for period, fact in periods if period and period.quarters == 1)
    return dict(single[-QUARTERS:])
