"""Checks on a stranger's file, for what its headers do not say: adjusted prices, units, periods."""

import re
from collections.abc import Sequence
from itertools import pairwise
from statistics import median

from storage.errors import BadInput
from storage.market import readers
from storage.market.source import Bar, Statement
from storage.market.table import Columns, Table
from storage.text import Text

# What volume and amount may be multiplied by: shares or lots, and yuan or 万元.
_UNITS = ((1, 1), (100, 1), (100, 10_000), (1, 10_000))


def _fits(bar: Bar, volume: int, amount: int) -> bool:
    """A day's average price lies between its real low and high."""
    assert bar.close and bar.volume and bar.amount
    average = bar.amount * amount / (bar.volume * volume)
    return (bar.low or bar.close * 0.8) * 0.99 <= average <= (bar.high or bar.close * 1.25) * 1.01


def _off_tick(bars: Sequence[Bar]) -> bool:
    """A-shares trade in whole fen, so prices with more decimals were multiplied by a factor."""
    fen = [bar.close * 100 for bar in bars if bar.close]
    return sum(abs(price - round(price)) > 0.02 for price in fen) > len(fen) / 20


def vet_bars(rows: Columns, unadjusted: bool) -> tuple[list[Bar], list[Text]]:
    """Daily bars in base units, without their prices if those are adjusted, and what to tell the user."""
    table, bars, notes = rows.table, readers.read_bars_as_written(rows), []
    steps = [(later.date - earlier.date).days for earlier, later in pairwise(bars)]
    if re.search("[周月季年]线|分钟", table.title) or (len(steps) >= 10 and min(steps) > 2):
        raise BadInput(
            f"{table.name} 不是日线，请导出日线。", f"{table.name} does not hold daily bars. Export those."
        )

    traded = [bar for bar in bars if bar.close and bar.volume and bar.amount]
    units = [
        (v, a)
        for v, a in _UNITS
        if (v == 1 or "volume" not in table.scales) and (a == 1 or "amount" not in table.scales)
    ]
    fitting, volume, amount = max(
        ((sum(_fits(bar, v, a) for bar in traded), v, a) for v, a in units), key=lambda u: u[0]
    )
    if (volume, amount) != (1, 1):
        bars = [b._replace(volume=_times(b.volume, volume), amount=_times(b.amount, amount)) for b in bars]
        notes.append(
            Text(
                zh=f"按成交均价判断单位：成交量乘以 {volume}，成交额乘以 {amount}。",
                en="Units follow from the average price: "
                f"volume was multiplied by {volume} and amount by {amount}.",
            )
        )
    # A few odd days are a vendor's slips, unless they are the oldest ones, which adjustment moves first.
    oldest = not any(_fits(bar, volume, amount) for bar in traded[:2]) and bool(traded)
    looks_adjusted = oldest or len(traded) - fitting > max(1, len(traded) / 200) or _off_tick(bars)
    if readers.says_adjusted(rows):
        notes.append(
            Text(
                zh="文件标明是复权价，不能当作实际价格：价格和涨跌幅未导入。请选择“不复权”重新导出。",
                en="The file says its prices are adjusted, so prices and daily changes were left out. "
                "Export it again without adjustment.",
            )
        )
    elif looks_adjusted and not unadjusted:
        notes.append(
            Text(
                zh="价格与成交均价不符或不是整分，应是复权价：价格和涨跌幅未导入。若确为不复权价，"
                "请加 --unadjusted。",
                en="Prices disagree with amount ÷ volume or are not in whole fen, "
                "as adjusted ones do, so prices and "
                "daily changes were left out. If they are unadjusted, add --unadjusted.",
            )
        )
    else:
        if not traded and any(bar.close for bar in bars):
            notes.append(
                Text(
                    zh="没有成交量和成交额可供核对：价格按不复权、成交量按股处理。",
                    en="Without both volume and amount to check against, "
                    "prices are taken as unadjusted and volume as shares.",
                )
            )
        return _in_percent(bars), notes
    return [readers.without_prices(bar) for bar in bars], notes


def _times(value: float | None, factor: int) -> float | None:
    return None if value is None else round(value * factor, 6)


def _in_percent(bars: list[Bar]) -> list[Bar]:
    """A workbook stores the 1.14% that it shows as 0.0114. The closes tell which this is."""
    ratios = [
        bar.pct_change / (bar.close / before.close - 1)
        for before, bar in pairwise(bars)
        if bar.pct_change and bar.close and before.close and bar.close != before.close
    ]
    if ratios and 0.9 < median(ratios) < 1.1:
        return [bar._replace(pct_change=_times(bar.pct_change, 100)) for bar in bars]
    return bars


def vet_statements(table: Table, statements: Sequence[Statement]) -> None:
    revenue = {s.period_end: s.values["revenue"] for s in statements if "revenue" in s.values}
    steps = [(a, b) for a, b in pairwise(sorted(revenue)) if a.year == b.year]
    falls = [b for a, b in steps if revenue[b] < revenue[a]]
    if "单季" in table.title or len(falls) > len(steps) / 6:
        where = f" ({falls[0]})" if falls else ""
        raise BadInput(
            f"{table.name} 像是单季度数据{where}。请导出按报告期（年初至今累计）的报表。",
            f"{table.name} seems to hold single quarters{where}. Export year-to-date statements.",
        )
    margins = [
        s.values[m] for s in statements for m in ("gross_margin", "net_margin", "roe") if m in s.values
    ]
    if len(margins) > 2 and "gross_margin" in table.columns and max(map(abs, margins)) < 1:
        raise BadInput(
            f"{table.name} 的毛利率等比率全都小于 1，像是小数。请写成百分数，如 45.2。",
            f"The margins in {table.name} are all below 1, like fractions. Write them in percent, as 45.2.",
        )
    sizes = [abs(s.values[m]) for s in statements for m in ("revenue", "total_assets") if m in s.values]
    if sizes and max(sizes) < 1e6 and not table.scales:
        raise BadInput(
            f"{table.name} 的金额太小，不像以元为单位。请在表头注明单位，如“营业收入(万元)”。",
            f"The amounts in {table.name} are too small to be yuan. Name the unit in the header, "
            "as revenue (million).",
        )
