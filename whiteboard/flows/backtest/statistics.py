"""Hit rates, with intervals that do not take samples which share a period for independent ones."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import date
from math import sqrt
from statistics import fmean
from typing import NamedTuple

from agents.stances import DIRECTION, Stance, is_hit
from whiteboard.flows.backtest.records import Tally

CALENDAR_DAYS_PER_TRADING_DAY = 1.5
# Student's t at 97.5%, by degrees of freedom.
_T = (12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262, 2.228)


class Bet(NamedTuple):
    stance: Stance
    excess: float
    period: date


def periods_of(dates: Iterable[date], horizon: int) -> dict[date, date]:
    """Each date's period. One whose holding mostly overlaps an earlier date's joins that date's."""
    found: dict[date, date] = {}
    first = date.min
    for day in sorted(set(dates)):
        if (day - first).days >= horizon * CALENDAR_DAYS_PER_TRADING_DAY / 2:
            first = day
        found[day] = first
    return found


def tally(bets: Sequence[Bet]) -> Tally:
    calls = [bet for bet in bets if DIRECTION[bet.stance]]
    by_period: defaultdict[date, list[bool]] = defaultdict(list)
    for bet in calls:
        by_period[bet.period].append(bool(is_hit(bet.stance, bet.excess)))
    hits = sum(map(sum, by_period.values()))
    return Tally(
        samples=len(bets),
        calls=len(calls),
        hits=hits,
        hit_rate=hits / len(calls) if calls else None,
        interval=interval(list(by_period.values())),
        mean_gain=fmean(DIRECTION[bet.stance] * bet.excess for bet in calls) if calls else None,
    )


def interval(periods: Sequence[Sequence[bool]]) -> tuple[float, float] | None:
    """Wilson's 95% interval, on as many samples as the spread between periods says they are worth."""
    if (count := len(periods)) < 2:
        return None
    total = sum(map(len, periods))
    rate = sum(map(sum, periods)) / total
    variance = count / (count - 1) * sum((sum(p) - rate * len(p)) ** 2 for p in periods) / total**2
    if rate in (0, 1):
        # With one outcome only, nothing shows that a period's samples are more than one.
        worth = float(count)
    else:
        worth = min(total, rate * (1 - rate) / variance) if variance else total
    # The spread is itself estimated from few periods, hence t and not z.
    freedom = count - 1
    t = _T[freedom - 1] if freedom <= len(_T) else 1.96 + 2.37 / freedom + 3 / freedom**2
    shrink = 1 + t * t / worth
    centre = (rate + t * t / (2 * worth)) / shrink
    half = t * sqrt(rate * (1 - rate) / worth + t * t / (4 * worth**2)) / shrink
    return max(0.0, centre - half), min(1.0, centre + half)
