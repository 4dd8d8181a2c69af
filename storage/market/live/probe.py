"""Asks every live source one real question, whatever the cache holds."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path
from typing import Any, NamedTuple

from storage import clock
from storage.errors import Unavailable
from storage.market.live import bars, industry, listings, notices, readings, statements
from storage.market.live.cache import Cache
from storage.market.live.feed import Feed
from storage.market.live.fetcher import Fetcher
from storage.market.live.hosts import Hosts
from storage.market.live.need import Need
from storage.market.live.process import Child
from storage.market.live.source import FOLDER
from storage.market.records import Company, Cutoff, Notice
from storage.text import Text

MOUTAI = Company(code="600519", name="贵州茅台")
# A short PDF that cninfo has published.
DOCUMENT = Notice(
    published=date(2026, 8, 8),
    title="",
    url="https://static.cninfo.com.cn/finalpage/2026-08-08/1225463626.PDF",
)
CHILDREN = 3
SECONDS = 20


class Part(NamedTuple):
    name: str
    title: Text
    # Any one of them will do.
    feeds: Sequence[Feed[Any]]
    # Whether research is worth running without it.
    needed: bool = False


class Answer(NamedTuple):
    function: str
    host: str
    failure: Text | None


def _parts(need: Need) -> list[Part]:
    def part(name: str, zh: str, en: str, *feeds: Feed[Any] | None, needed: bool = False) -> Part:
        return Part(name, Text(zh=zh, en=en), [feed for feed in feeds if feed], needed)

    stock = MOUTAI.code
    # The three statements share their hosts, and each takes some twenty requests.
    reports = statements.sheet_feeds(listings.Listing(stock, MOUTAI.name), statements.CASH_FLOW)
    valuation = (bars.valuation_feed(stock), bars.baidu_feed(stock, "市净率", need))
    return [
        part("shanghai", "沪市股票列表", "Shanghai's list", listings.SHANGHAI, needed=True),
        part("shenzhen", "深市股票列表", "Shenzhen's list", listings.SHENZHEN, needed=True),
        part("beijing", "北交所股票列表", "Beijing's list", listings.BEIJING),
        part("statements", "财务报表", "Statements", *reports, needed=True),
        part("ratios", "财务指标", "Reported ratios", statements.ratios_feed(stock)),
        part("bars", "行情", "Bars", *bars.bar_feeds(stock, need), needed=True),
        part("factors", "复权因子", "Adjustment factors", bars.factor_feed(stock)),
        part("calendar", "交易日历", "Calendar", bars.CALENDAR),
        # The last one's host bans repeated callers, and the bars have tried it.
        part("benchmark", "基准指数", "Benchmark", *bars.benchmark_feeds(need)[:-1]),
        part("valuation", "估值", "Valuation", *valuation),
        part("dividends", "分红", "Dividends", readings.dividend_feed(stock)),
        part("announcements", "公告", "Announcements", *notices.filing_feeds(stock, need)),
        part("announcement_text", "公告正文", "Announcement text", notices.text_feed(DOCUMENT)),
        part("news", "新闻", "News", notices.news_feed(MOUTAI)),
        part("industry", "行业分类", "Industries", industry.CLASSES),
        part("peers", "同业估值", "Peer valuation", industry.comparison_feed(stock)),
        part("macro", "宏观数据", "Macro series", readings.MACRO["pmi"]),
    ]


def _ask(fetcher: Fetcher, feed: Feed[Any], need: Need) -> Answer:
    # Half a year always holds a report, and costs a request or two.
    window = feed.window and feed.window._replace(start=need.today - timedelta(days=183))
    failure = None
    try:
        fetcher.fetch(replace(feed, seconds=max(SECONDS, feed.seconds / 2), may_be_empty=False), window)
    except Unavailable as error:
        failure = error.text
    return Answer(feed.function, feed.host.name, failure)


def probe(cache: Path) -> list[tuple[Part, list[Answer]]]:
    need = Need.at(Cutoff(day=clock.today(), present=True))
    parts, files = _parts(need), Cache(cache / FOLDER)
    feeds = [feed for part in parts for feed in part.feeds]
    hosts, children = Hosts(files), [Child() for _ in range(CHILDREN)]
    names = list(dict.fromkeys(feed.host for feed in feeds))

    def ask(feed: Feed[Any]) -> Answer:
        return _ask(Fetcher(files, hosts, children[names.index(feed.host) % CHILDREN]), feed, need)

    try:
        with ThreadPoolExecutor(len(feeds)) as pool:
            answers = pool.map(ask, feeds)
            return [(part, [next(answers) for _ in part.feeds]) for part in parts]
    finally:
        for child in children:
            child.close()
