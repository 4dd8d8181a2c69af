"""The exchanges' lists of companies, and the name that a company had on a past day."""

import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta
from typing import NamedTuple

from storage import clock
from storage.errors import Unavailable
from storage.market.cells import exchange
from storage.market.live import hosts
from storage.market.live.feed import Feed
from storage.market.live.fetcher import Fetcher
from storage.market.live.need import Need
from storage.market.live.table import Row, Table, code, day, words
from storage.market.names import tidy, unmarked
from storage.text import Text, joined

A_SHARE = re.compile(r"(00|30|60|68|92|43|8[0-9])[0-9]{4}")


class Listing(NamedTuple):
    code: str
    name: str
    listed: date | None = None
    delisted: date | None = None
    # The CSRC's section, where the exchange gives one.
    industry: str = ""

    def trades_on(self, when: date) -> bool:
        return (self.listed or date.min) <= when < (self.delisted or date.max)


def _list(
    function: str, host: hosts.Host, symbol: str, codes: str, names: str, listed: str = "上市日期"
) -> Feed[list[Listing]]:
    def name(row: Row) -> str:
        # On an ex-dividend day Shanghai cuts the name short to fit a mark before it.
        shown = tidy(words(row[names]))
        return tidy(words(row.get("公司简称"))) or shown if shown.startswith(("XD", "XR", "DR")) else shown

    def read(table: Table) -> list[Listing]:
        found = [
            Listing(
                code(row[codes]),
                name(row),
                day(row.get(listed)),
                day(row.get("终止上市日期") or row.get("暂停上市日期")),
                words(row.get("所属行业")).split(" ")[-1],
            )
            for row in table.rows
            if A_SHARE.fullmatch(code(row[codes])) and row[names]
        ]
        # Beijing's columns are named by position, so a change upstream mislabels them.
        if not found or all(listing.name.isdigit() for listing in found):
            raise ValueError("no codes with names")
        return found

    optional = (listed, "公司简称", "所属行业", "终止上市日期", "暂停上市日期")
    return Feed(function, host, {"symbol": symbol} if symbol else {}, (codes, names), read, optional)


SHANGHAI = _list("stock_info_sh_name_code", hosts.SSE, "主板A股", "证券代码", "证券简称")
STAR = _list("stock_info_sh_name_code", hosts.SSE, "科创板", "证券代码", "证券简称")
SHENZHEN = _list("stock_info_sz_name_code", hosts.SZSE, "A股列表", "A股代码", "A股简称", "A股上市日期")
BEIJING = _list("stock_info_bj_name_code", hosts.BSE, "", "证券代码", "证券简称")
CURRENT = (SHANGHAI, STAR, SHENZHEN, BEIJING)
DELISTED = (
    _list("stock_info_sh_delist", hosts.SSE, "全部", "公司代码", "公司简称"),
    _list("stock_info_sz_delist", hosts.SZSE, "终止上市公司", "证券代码", "证券简称"),
)
# It chains the four lists and fails if any does, so it is only a second try when there is nothing else.
COMBINED = _list("stock_info_a_code_name", hosts.SSE, "", "code", "name")


def listings(fetcher: Fetcher) -> tuple[dict[str, Listing], list[Text]]:
    """Companies by code, and the cause for each exchange's list of which there is not even an old copy."""
    now = clock.now()
    with ThreadPoolExecutor(len(CURRENT) + len(DELISTED)) as pool:
        gone = pool.map(lambda feed: fetcher.first([feed], now - timedelta(days=7)), DELISTED)
        current = list(pool.map(lambda feed: fetcher.first([feed], now - timedelta(hours=18)), CURRENT))
    causes = [got.failure for got in current if got.failure and not got.value]
    if len(causes) == len(CURRENT):
        current = [fetcher.first([COMBINED], now - timedelta(hours=18))]
        if not current[0].value:
            cause = joined(causes)
            raise Unavailable(
                f"无法获取股票列表：{cause.zh}。请运行 whiteboard doctor，或用 --data 指定数据文件夹。",
                f"The list of stocks is unavailable: {cause.en}. "
                "Run whiteboard doctor, or name a data folder with --data.",
            )
        causes = []
    return {item.code: item for got in (*gone, *current) for item in got.value or ()}, causes


class Renaming(NamedTuple):
    day: date
    code: str
    old: str


def _renamings(table: Table) -> list[Renaming]:
    found = [
        Renaming(when, code(row["证券代码"]), tidy(old))
        for row in table.rows
        if (when := day(row["变更日期"])) and (old := words(row.get("原简称") or row.get("原证券简称")))
    ]
    if not found:
        raise ValueError("no former names")
    return sorted(found)


RENAMINGS: Feed[Sequence[Renaming]] = Feed(
    "stock_info_sz_change_name",
    hosts.SZSE,
    {"symbol": "简称变更"},
    ("变更日期", "证券代码"),
    _renamings,
    optional=("原简称", "原证券简称"),
)


def registered_name(fetcher: Fetcher, stock: str, today: str, need: Need) -> str:
    """The name at the cut-off by the exchange's record of changes, which only Shenzhen keeps."""
    if exchange(stock) != "sz" or need.cutoff.present:
        return ""
    # The record must reach from the cut-off to today's name, so a copy that merely covers the first won't do.
    got = fetcher.first([RENAMINGS], need.now - timedelta(hours=18))
    later = (
        change.old for change in got.value or () if change.code == stock and change.day > need.cutoff.day
    )
    # A mark such as 退 may never have entered the record, so its silence does not date one.
    return next(later, "" if got.failure or today != unmarked(today) else today)
