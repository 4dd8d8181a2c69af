"""Dividends and macro series, each under a date by which it was surely public."""

import re
from calendar import monthrange
from collections.abc import Mapping
from datetime import date, timedelta
from typing import NamedTuple

from storage.clock import day_of
from storage.market.live import hosts
from storage.market.live.feed import Feed
from storage.market.live.table import Table, day, number, series, words
from storage.market.source import Reading

WITHDRAWN = re.compile("取消|停止|终止|否决|未通过")
MONTH = re.compile(r"([12][0-9]{3})年(0?[1-9]|1[0-2])月份?")


class Dividend(NamedTuple):
    """Per share: yuan before tax, and new shares."""

    period: date
    published: date
    ex_date: date | None
    cash: float
    shares: float


def _dividends(table: Table) -> list[Dividend]:
    found = []
    for row in table.rows:
        # The amount is the last one announced, and often differs a little from the proposal.
        announced = [when for column in ("预案公告日", "最新公告日期") if (when := day(row[column]))]
        ex_date, period = day(row["除权除息日"]), day(row["报告期"])
        cash, shares = number(row["现金分红-现金分红比例"]) or 0, number(row["送转股份-送转总比例"]) or 0
        published = max(announced, default=ex_date)
        if period and published and not WITHDRAWN.search(words(row["方案进度"])):
            if cash < 0 or shares < 0:
                raise ValueError("a negative dividend")
            found.append(Dividend(period, published, ex_date, round(cash / 10, 8), shares / 10))
    return sorted(found, key=lambda dividend: dividend.published)


def dividend_feed(stock: str) -> Feed[list[Dividend]]:
    columns = ("报告期", "预案公告日", "最新公告日期", "除权除息日", "方案进度")
    amounts = ("现金分红-现金分红比例", "送转股份-送转总比例")
    return Feed(
        "stock_fhps_detail_em", hosts.EASTMONEY_DATA, {"symbol": stock}, (*columns, *amounts), _dividends
    )


def _monthly(function: str, metric: str, column: str, released: int) -> Feed[list[Reading]]:
    """The source gives only the month, so a figure counts from day `released` of the next one."""

    def read(table: Table) -> list[Reading]:
        fetched = day_of(table.fetched)
        found = []
        for row in table.rows:
            if (match := MONTH.fullmatch(words(row["月份"]))) and (value := number(row[column])) is not None:
                year, month = int(match[1]), int(match[2])
                end = date(year, month, monthrange(year, month)[1])
                published = min(end + timedelta(days=released), fetched)
                found.append(Reading(metric, end.isoformat(), value, published, f"akshare {function}"))
        if not found:
            raise ValueError("no months")
        return sorted(found)

    return Feed(function, hosts.EASTMONEY_DATA, {}, ("月份", column), read)


def _loan_prime_rate(table: Table) -> list[Reading]:
    if rates := series(table, "TRADE_DATE", "LPR1Y"):
        return [
            Reading("lpr_1y", str(when), rate, when, "akshare macro_china_lpr")
            for when, rate in rates.items()
        ]
    raise ValueError("no rates")


MACRO: Mapping[str, Feed[list[Reading]]] = {
    "pmi": _monthly("macro_china_pmi", "pmi", "制造业-指数", 5),
    "cpi_yoy": _monthly("macro_china_cpi", "cpi_yoy", "全国-同比增长", 21),
    "ppi_yoy": _monthly("macro_china_ppi", "ppi_yoy", "当月同比增长", 21),
    "m2_yoy": _monthly("macro_china_money_supply", "m2_yoy", "货币和准货币(M2)-同比增长", 21),
    "lpr_1y": Feed("macro_china_lpr", hosts.EASTMONEY_DATA, {}, ("TRADE_DATE", "LPR1Y"), _loan_prime_rate),
}
