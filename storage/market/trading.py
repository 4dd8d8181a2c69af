"""Facts from bars: recent prices, returns, and valuation against its own past."""

from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from itertools import pairwise

from storage.market.cells import exchange
from storage.market.metrics import METRICS
from storage.market.records import Fact, fact_id
from storage.market.source import Bar

RECENT_DAYS = 20
HORIZONS = (20, 60, 250)
VALUATION_WINDOW = timedelta(days=3 * 365 + 1)
# A rank among fewer days than half a year says little.
FEWEST_RANKED = 120
# Ends the source of a return that was measured on closes, and so leaves dividends out.
PRICE_ONLY = "(unadjusted closes)"
_DAILY = {name: name for name in ("open", "high", "low", "close", "volume", "pct_change")} | {
    "turnover_amount": "amount"
}


def market_fact(metric: str, day: date, value: float, source: str) -> Fact:
    period, unit = day.isoformat(), METRICS[metric].unit
    return Fact(
        id=fact_id(metric, period),
        metric=metric,
        period=period,
        value=value,
        unit=unit,
        source=source,
        published=day,
    )


def daily_facts(bars: Sequence[Bar], source: str) -> list[Fact]:
    return [
        market_fact(metric, bar.date, value, source)
        for metric, column in _DAILY.items()
        for bar in bars[-RECENT_DAYS:]
        if (value := getattr(bar, column)) is not None
    ]


def _deepest_fall(code: str) -> float:
    """The least that a day can leave of a price under the board's limit, with room for rounding."""
    return 0.69 if exchange(code) == "bj" else 0.79 if code.startswith(("30", "68")) else 0.89


def _shares_changed(before: Bar, bar: Bar, move: float) -> bool:
    """A bonus issue cuts the price and leaves the multiples where they were."""
    pairs = ((before.pe_ttm, bar.pe_ttm), (before.pb, bar.pb), (before.market_cap, bar.market_cap))
    moves = [now / then for then, now in pairs if then and now]
    return bool(moves) and min(moves) > move + 0.03


def _return(window: Sequence[Bar], code: str) -> tuple[float, bool] | None:
    """The percentage gained over these bars, and whether any day had to be measured on closes."""
    growth, price_only, floor = 1.0, False, _deepest_fall(code)
    for before, bar in pairwise(window):
        closes = bar.close / before.close if bar.close and before.close else None
        if bar.pct_change is not None:
            move = 1 + bar.pct_change / 100
        elif closes is None or _shares_changed(before, bar, closes):
            return None
        else:
            move, price_only = closes, True
        # A fall beyond the limit is a bonus issue that nothing adjusted for.
        if move < floor:
            return None
        growth *= move
    return round((growth - 1) * 100, 4), price_only


def return_facts(
    bars: Sequence[Bar], code: str, source: str, benchmark: Mapping[date, float], benchmark_source: str
) -> list[Fact]:
    facts = []
    for days in HORIZONS:
        window = bars[-days - 1 :]
        # Across a long suspension, or a hole in the data, so many bars are not so many days.
        if len(window) <= days or (window[-1].date - window[0].date).days > days * 1.6 + 20:
            continue
        first, last = window[0].date, window[-1].date
        if gained := _return(window, code):
            origin = f"{source} {PRICE_ONLY}" if gained[1] else source
            facts.append(market_fact(f"return_{days}d", last, gained[0], origin))
        if benchmark.get(first) and benchmark.get(last):
            change = round((benchmark[last] / benchmark[first] - 1) * 100, 4)
            facts.append(market_fact(f"benchmark_return_{days}d", last, change, benchmark_source))
    return facts


def ranked(bars: Sequence[Bar], metric: str) -> list[float]:
    """The last three years of a multiple, without the days on which it was negative."""
    start = bars[-1].date - VALUATION_WINDOW
    return [value for bar in bars[-800:] if bar.date > start and (value := getattr(bar, metric) or 0) > 0]


def latest_with(bars: Sequence[Bar], metric: str) -> Bar | None:
    """Valuation can lag prices by a few days, since it comes from another source."""
    return next((bar for bar in reversed(bars[-5:]) if getattr(bar, metric) is not None), None)


def valuation_facts(bars: Sequence[Bar], source: str) -> list[Fact]:
    facts = []
    for metric, rank in (("pe_ttm", "pe_percentile"), ("pb", "pb_percentile"), ("market_cap", None)):
        bar = latest_with(bars, metric)
        if bar is None or (value := getattr(bar, metric)) <= 0:
            continue
        facts.append(market_fact(metric, bar.date, value, source))
        if rank and len(past := ranked(bars, metric)) >= FEWEST_RANKED:
            share = round(sum(other <= value for other in past) / len(past) * 100, 4)
            facts.append(market_fact(rank, bar.date, share, f"{source} (n={len(past)})"))
    return facts
