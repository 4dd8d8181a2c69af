"""Daily returns that allow for dividends and bonus shares. Prices themselves are never adjusted."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from datetime import date
from itertools import pairwise

from storage.market.cells import exchange
from storage.market.live.fetcher import Got
from storage.market.live.readings import Dividend
from storage.market.source import Bar
from storage.market.trading import HORIZONS
from storage.text import Text, joined


def price_limit(stock: str, when: date) -> float:
    """The widest daily move that the stock's board allows, in percent."""
    if exchange(stock) == "bj":
        return 30
    return 20 if stock.startswith("68") or (stock.startswith("30") and when >= date(2020, 8, 24)) else 10


def changes(
    stock: str,
    bars: Sequence[Bar],
    factors: Mapping[date, float] | None,
    dividends: Sequence[Dividend] | None,
) -> tuple[dict[date, float], list[date]]:
    """Each day's change in percent, and the days on which no adjustment gives a move within the limit.

    A change uses only the factors of its own two days, so nothing paid later can alter it.
    """
    steps = sorted(factors or ())
    paid = sorted((d.ex_date, d.cash, d.shares) for d in dividends or () if d.ex_date)
    ex_dates = [ex_date for ex_date, _, _ in paid]
    found: dict[date, float] = {}
    doubtful: list[date] = []
    for before, bar in pairwise(bars):
        assert before.close and bar.close
        # The previous close as the exchange restates it on an ex-date, by each source that has one.
        restated = []
        old, new = bisect_right(steps, before.date), bisect_right(steps, bar.date)
        if factors and 0 < old < new:
            restated.append(before.close * factors[steps[old - 1]] / factors[steps[new - 1]])
        if events := paid[bisect_right(ex_dates, before.date) : bisect_right(ex_dates, bar.date)]:
            price = before.close
            for _, cash, shares in events:
                price = (price - cash) / (1 + shares)
            restated.append(price)
        moves = [(bar.close / price - 1) * 100 for price in restated or [before.close] if price > 0]
        # Vendors' factors contain errors. Prices are in whole fen, so a limit move can be a little over.
        allowed = price_limit(stock, bar.date) + 0.1 + 2 / bar.close
        # With no ex-date a large move is real: a new listing or a resumption has no limit.
        if sound := [move for move in moves if not restated or abs(move) <= allowed]:
            found[bar.date] = round(sound[0], 4)
        else:
            doubtful.append(bar.date)
    return found, doubtful


def with_changes(
    stock: str, bars: Sequence[Bar], factors: Got[dict[date, float]], dividends: Got[list[Dividend]]
) -> Got[list[Bar]]:
    # An old copy may lack the latest ex-date, and would pass its drop off as a fall.
    if factors.failure and dividends.failure:
        return Got(list(bars), failure=joined([factors.failure, dividends.failure]) if bars else None)
    found, doubtful = changes(
        stock,
        bars,
        None if factors.failure else factors.value,
        None if dividends.failure else dividends.value,
    )
    failure = None
    if days := ", ".join(str(bar.date) for bar in bars[-max(HORIZONS) :] if bar.date in doubtful):
        failure = Text(
            zh=f"{days} 复权后的涨跌幅超出涨跌停限制，复权因子可能有误，未予采用",
            en=f"the adjusted move on {days} is beyond the price limit, so the vendor's factor is not used",
        )
    return Got([bar._replace(pct_change=found.get(bar.date)) for bar in bars], failure=failure)
