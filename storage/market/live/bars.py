"""Unadjusted daily bars, the benchmark, the calendar and valuation history."""

from collections.abc import Callable, Mapping, Sequence
from datetime import date, timedelta
from typing import NamedTuple

from storage.market.cells import exchange
from storage.market.live import hosts
from storage.market.live.feed import Feed, Window
from storage.market.live.fetcher import Fetcher, Got
from storage.market.live.need import Need, closed_by
from storage.market.live.table import Table, day, number, series
from storage.market.source import Bar
from storage.text import joined

Closes = dict[date, float]
ENGLISH = ("date", "open", "high", "low", "close", "volume", "amount")
CHINESE = ("日期", "开盘", "最高", "最低", "收盘", "成交量", "成交额")
# Vendors that charge by the year are asked from here, or from five years before an earlier cut-off.
FIRST_YEAR = 2010
# Longer than any market holiday.
HOLIDAY = timedelta(days=12)


def _window(need: Need, column: str, form: str = "%Y%m%d") -> Window:
    start = date(min(FIRST_YEAR, need.cutoff.day.year - 5), 1, 1)
    return Window(start, need.last_bar, column, form=form, ahead=need.today)


def _shares(bar: Bar) -> float | None:
    """Volume in shares. Vendors give shares or lots; the day's average price shows which."""
    if bar.volume and bar.amount and bar.low and bar.high:
        for volume in (bar.volume, bar.volume * 100):
            if bar.low * 0.97 <= bar.amount / volume <= bar.high * 1.03:
                return volume
    return None


def _bars(columns: Sequence[str]) -> Callable[[Table], list[Bar]]:
    def read(table: Table) -> list[Bar]:
        closed = closed_by(table.fetched)
        bars: dict[date, Bar] = {}
        misfits = 0
        for row in table.rows:
            when = day(row[columns[0]])
            if when is None or when > closed:
                continue
            bar = Bar(when, *[number(row.get(column)) for column in columns[1:]])
            if bar.close is None or bar.close <= 0 or bar.volume == 0:
                continue
            if (shares := _shares(bar)) is None:
                misfits += bool(bar.amount)
                bar = bar._replace(volume=None, amount=None)
            elif shares != bar.volume:
                bar = bar._replace(volume=shares)
            bars[when] = bar
        if not bars:
            raise ValueError("no finished bars")
        if misfits > len(bars) / 5:
            raise ValueError("amount ÷ volume lies outside the day's range: adjusted prices, or other units")
        return sorted(bars.values(), key=lambda bar: bar.date)

    return read


def bar_feeds(stock: str, need: Need) -> list[Feed[list[Bar]]]:
    symbol, read = {"symbol": exchange(stock) + stock}, _bars(ENGLISH)
    # Sina sends the whole history whatever is asked. Depositary receipts have no amount.
    if stock.startswith("689"):
        sina = Feed("stock_zh_a_cdr_daily", hosts.SINA, symbol, ENGLISH[:-1], read, ENGLISH[-1:])
    else:
        sina = Feed("stock_zh_a_daily", hosts.SINA, {**symbol, "adjust": ""}, ENGLISH, read)
    # Only a dashed end date stops Tencent at that year.
    years = _window(need, "date", "%Y-%m-%d")
    tencent = Feed("stock_zh_a_hist_tx", hosts.TENCENT, {**symbol, "adjust": ""}, ENGLISH, read, window=years)
    args = {"symbol": stock, "period": "daily", "adjust": ""}
    eastmoney = Feed("stock_zh_a_hist", hosts.EASTMONEY_QUOTES, args, CHINESE, _bars(CHINESE))
    return [sina, eastmoney] if exchange(stock) == "bj" else [sina, tencent, eastmoney]


def _positive(dates: str, values: str) -> Callable[[Table], Closes]:
    def read(table: Table) -> Closes:
        closed = closed_by(table.fetched)
        found = {when: value for when, value in series(table, dates, values).items() if when <= closed}
        if not found or min(found.values()) <= 0:
            raise ValueError(f"no positive {values}")
        return found

    return read


def factor_feed(stock: str) -> Feed[Closes]:
    args = {"symbol": exchange(stock) + stock, "adjust": "hfq-factor"}
    return Feed("stock_zh_a_daily", hosts.SINA, args, ("date", "hfq_factor"), _positive("date", "hfq_factor"))


def benchmark_feeds(need: Need) -> list[Feed[Closes]]:
    """The CSI 300."""
    symbol, columns, read = {"symbol": "sh000300"}, ("date", "close"), _positive("date", "close")
    return [
        Feed("stock_zh_index_daily_tx", hosts.TENCENT, symbol, columns, read, window=_window(need, "date")),
        Feed("stock_zh_index_daily", hosts.SINA, symbol, columns, read),
        Feed(
            "stock_zh_index_hist_csindex",
            hosts.CSINDEX,
            {"symbol": "000300"},
            ("日期", "收盘"),
            _csindex,
            window=_window(need, "日期"),
        ),
        Feed("stock_zh_index_daily_em", hosts.EASTMONEY_QUOTES, symbol, columns, read),
    ]


def _csindex(table: Table) -> Closes:
    # The first day asked for, 1 January, comes back as a filler although it is a holiday.
    closes = _positive("日期", "收盘")(table)
    return {when: close for when, close in closes.items() if (when.month, when.day) != (1, 1)}


def _days(table: Table) -> list[date]:
    if days := sorted(filter(None, (day(row["trade_date"]) for row in table.rows))):
        return days
    raise ValueError("no dates")


CALENDAR = Feed("tool_trade_date_hist_sina", hosts.SINA, {}, ("trade_date",), _days)


class Market(NamedTuple):
    benchmark: Got[Closes]
    # Trading days, oldest first. Empty if no source of them answered.
    calendar: Sequence[date]
    # The day that current bars reach.
    due: date


def market(fetcher: Fetcher, need: Need) -> Market:
    last = need.last_bar
    days = fetcher.first([CALENDAR], need.within(hours=30 * 24), lambda days: max(0, (last - days[-1]).days))
    due = max([last - HOLIDAY, *(when for when in days.value or () if when <= last)])
    got = fetcher.first(benchmark_feeds(need), need.after, lambda closes: max(0, (due - max(closes)).days))
    due = max([due, *(when for when in got.value or () if when <= last)])
    return Market(got, days.value or list(got.value or ()), due)


def trading(calendar: Sequence[date]) -> Callable[[date], bool]:
    """Tells real bars from those that Sina carries forward onto the day of a change in shares."""
    days = set(calendar)
    first, last = (calendar[0], calendar[-1]) if calendar else (date.max, date.min)
    return lambda when: when in days if first <= when <= last else when.weekday() < 5


class Valuation(NamedTuple):
    pe_ttm: Mapping[date, float]
    pb: Mapping[date, float]
    market_cap: Mapping[date, float]


def valuation_feed(stock: str) -> Feed[Valuation]:
    columns = ("数据日期", "PE(TTM)", "市净率", "总市值")

    def read(table: Table) -> Valuation:
        found = Valuation(*(series(table, columns[0], column) for column in columns[1:]))
        if not any(found):
            raise ValueError("no values")
        return found

    return Feed("stock_value_em", hosts.EASTMONEY_DATA, {"symbol": stock}, columns, read)


def baidu_feed(stock: str, indicator: str, need: Need) -> Feed[Closes]:
    # The period counts back from today and long ones are thinned, so take the shortest with three years.
    years = (need.today - need.cutoff.day).days / 365 + 3
    period = "近五年" if years <= 5 else "近十年" if years <= 10 else "全部"
    args = {"symbol": stock, "indicator": indicator, "period": period}
    return Feed(
        "stock_zh_valuation_baidu",
        hosts.BAIDU,
        args,
        ("date", "value"),
        lambda table: series(table, "date", "value"),
    )


def valuation(fetcher: Fetcher, stock: str, need: Need) -> Got[Valuation]:
    got = fetcher.first([valuation_feed(stock)], need.after)
    last = need.last_bar
    # Eastmoney's history starts in 2018.
    if got.value and not got.failure and any(last - HOLIDAY <= when <= last for when in got.value.pb):
        return got
    pe = fetcher.first([baidu_feed(stock, "市盈率(TTM)", need)], need.after)
    pb = fetcher.first([baidu_feed(stock, "市净率", need)], need.after)
    if pe.value or pb.value:
        return Got(
            Valuation(pe.value or {}, pb.value or {}, {}), pe.source or pb.source, pe.failure or pb.failure
        )
    if got.value and any(when <= last for when in got.value.pb):
        return got
    return Got(None, failure=joined([cause for cause in (got.failure, pe.failure) if cause]))
