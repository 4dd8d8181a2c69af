"""What happened after a cut-off. Only code that scores calls may import this."""

from bisect import bisect_right
from datetime import date
from math import prod
from typing import Literal, NamedTuple

from storage.market.source import History

# Longer than any holiday, so a later first bar is a hole in the data and not the next trading day.
LONGEST_CLOSURE = 20

Obstacle = Literal["suspended", "no_prices", "no_pct_change", "no_benchmark", "too_recent"]


class Held(NamedTuple):
    """A holding from the close of `entry` to the close of `exit`. Returns are fractions."""

    entry: date
    exit: date
    stock: float
    benchmark: float
    # Trading days in between on which the stock did not trade.
    suspended_days: int


class Hindsight:
    def __init__(self, prices: History) -> None:
        # Some vendors give a suspended day a row, with no volume.
        self._moves = {bar.date: bar.pct_change for bar in prices.bars if bar.volume != 0}
        self._benchmark = dict(prices.benchmark)
        # A day on which the stock traded was a trading day, even if the benchmark's file skips it.
        self._calendar = sorted({*self._benchmark, *self._moves})
        self._last_bar = max(self._moves, default=date.min)

    def after(self, cutoff: date, horizon: int) -> Held | Obstacle:
        """Buy at the first close after the cut-off, since an evening's filing comes too late to trade."""
        start = bisect_right(self._calendar, cutoff)
        days = self._calendar[start : start + horizon + 1]
        if not self._moves or (days and (days[0] - cutoff).days > LONGEST_CLOSURE):
            return "no_prices"
        if len(days) <= horizon:
            return "too_recent"
        entry, last = days[0], days[-1]
        if self._last_bar < last:
            # Delisted, still suspended, or not updated. The last price is not what a holder got.
            return "no_prices"
        if entry not in self._moves:
            return "suspended" if min(self._moves) < entry else "no_prices"
        traded = [self._moves[day] for day in days[1:] if day in self._moves]
        known = [move for move in traded if move is not None]
        # Unadjusted closes are no substitute: a bonus issue would read as a crash.
        if len(known) < len(traded):
            return "no_pct_change"
        if not (self._benchmark.get(entry) and self._benchmark.get(last)):
            return "no_benchmark"
        stock = prod(1 + move / 100 for move in known) - 1
        benchmark = self._benchmark[last] / self._benchmark[entry] - 1
        return Held(entry, last, stock, benchmark, horizon - len(traded))
