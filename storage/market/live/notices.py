"""Announcements, the text of the material ones, and news."""

import re
from collections.abc import Sequence
from datetime import UTC, date, datetime, timedelta
from itertools import pairwise
from typing import NamedTuple

from storage.market.events import by_importance, event_of
from storage.market.live import hosts
from storage.market.live.feed import Feed, Window
from storage.market.live.fetcher import Fetcher, Got
from storage.market.live.need import Need
from storage.market.live.table import Table, day, words
from storage.market.names import tidy, unmarked
from storage.market.pack import ANNOUNCEMENT_DAYS
from storage.market.records import Company, Notice
from storage.text import Text

LOOK_BACK = timedelta(days=ANNOUNCEMENT_DAYS)
# An evening filing carries a later date, and before a holiday that can be days ahead.
LOOK_AHEAD = timedelta(days=12)
# One uncategorised notice makes akshare drop a page of a hundred from Eastmoney's list, without an error.
SILENCE = timedelta(days=75)
MOST_TEXTS = 6
# Worth reading although their titles do not say whether the news is good.
TELLING = re.compile(
    "业绩预告|业绩快报|经营数据|诉讼|仲裁|减值|重组|重整|控制权|收购|出售|重大合同|价格调整|利润分配"
)
PAPERWORK = re.compile("法律意见|核查意见|独立董事|制度|管理办法|英文|H股公告|报告书")
_DETAIL = re.compile(
    r"https?://www\.cninfo\.com\.cn/new/disclosure/detail\?.*\bannouncementId=([0-9]{1,20})(&|$)"
)
_FILE = re.compile(r"https?://static\.cninfo\.com\.cn/(finalpage/[0-9-]{10}/[0-9]{1,20}\.(?:PDF|pdf))")
_SIGNED = re.compile(r"([^:：]{2,8})[:：](.+)", re.DOTALL)


class Filing(NamedTuple):
    notice: Notice
    # The company's name as the list gives it beside, or in, this title.
    name: str


def _in_order(filings: Sequence[Filing]) -> list[Filing]:
    return sorted(set(filings), key=lambda f: (f.notice.published, f.notice.title, f.notice.url, f.name))


def _cninfo(table: Table) -> list[Filing]:
    return _in_order(
        [
            Filing(Notice(published=when, title=title, url=words(row["公告链接"])), tidy(words(row["简称"])))
            for row in table.rows
            if (when := day(row["公告时间"])) and (title := words(row["公告标题"]))
        ]
    )


def _eastmoney(table: Table) -> list[Filing]:
    # Its column of names holds today's. The name before the title's colon is the one at the time.
    found = []
    for row in table.rows:
        if (when := day(row["公告日期"])) and (title := words(row["公告标题"])):
            name, title = signed.groups() if (signed := _SIGNED.fullmatch(title)) else ("", title)
            found.append(Filing(Notice(published=when, title=title, url=words(row["网址"])), tidy(name)))
    return _in_order(found)


def _days(need: Need) -> tuple[date, date]:
    return need.cutoff.day - LOOK_BACK, need.today + LOOK_AHEAD if need.cutoff.present else need.cutoff.day


def _asked(need: Need) -> tuple[date, date]:
    """Past days are asked for in whole years, so that one fetch serves every cut-off in a year."""
    start, end = _days(need)
    if need.cutoff.present:
        return start, end
    return date(start.year, 1, 1), min(date(end.year, 12, 31), need.today)


def filing_feeds(stock: str, need: Need) -> list[Feed[list[Filing]]]:
    start, ahead = _asked(need)
    window = Window(start, _days(need)[1], "公告时间", ahead=ahead)
    return [
        Feed(
            "stock_zh_a_disclosure_report_cninfo",
            hosts.CNINFO,
            {"symbol": stock, "market": "沪深京"},
            ("公告时间", "简称", "公告标题", "公告链接"),
            _cninfo,
            window=window,
            seconds=60,
            may_be_empty=True,
        ),
        Feed(
            "stock_individual_notice_report",
            hosts.EASTMONEY_NOTICES,
            {"security": stock, "symbol": "全部"},
            ("公告日期", "公告标题", "网址"),
            _eastmoney,
            window=window._replace(column="公告日期", arguments=("begin_date", "end_date")),
        ),
    ]


def _filings(fetcher: Fetcher, feeds: Sequence[Feed[list[Filing]]], need: Need) -> Got[list[Filing]]:
    got = fetcher.first(feeds, need.after)
    start, end = _days(need)
    return Got([f for f in got.value or () if start <= f.notice.published <= end], got.source, got.failure)


def filings(fetcher: Fetcher, stock: str, need: Need) -> Got[list[Filing]]:
    feeds = filing_feeds(stock, need)
    got = _filings(fetcher, feeds, need)
    if got.value and got.source == feeds[1].source and not got.failure:
        for before, after in pairwise([*(filing.notice.published for filing in got.value), need.cutoff.day]):
            if after - before > SILENCE:
                doubt = Text(
                    zh=f"巨潮资讯没有应答，东方财富的列表在 {before} 至 {after} 之间可能有遗漏",
                    en=f"cninfo did not answer, and Eastmoney's list may omit some from {before} to {after}",
                )
                return Got(got.value, got.source, doubt)
    return got


def signed_name(fetcher: Fetcher, company: Company, got: Got[list[Filing]], need: Need) -> str:
    """The name on the last announcement before the cut-off, or else today's without its marks."""

    def last(found: Got[list[Filing]]) -> str:
        return next((filing.name for filing in reversed(found.value or ()) if filing.name), "")

    name, (_, eastmoney) = last(got), filing_feeds(company.code, need)
    # Beside a title, a name with today's mark may just be today's. Within one it is surely dated.
    if name == company.name != unmarked(name) and got.source != eastmoney.source:
        name = last(_filings(fetcher, [eastmoney], need))
    return re.sub("^(XD|XR|DR).*", "", name) or unmarked(company.name)


def _text(table: Table) -> str:
    if text := words(table.rows[0]["text"]):
        return text
    raise ValueError("the PDF holds no text")


def text_feed(notice: Notice) -> Feed[str] | None:
    """The address is built from digits and a date, so that no reply can choose the host."""
    if detail := _DETAIL.match(notice.url):
        path = f"finalpage/{notice.published}/{detail[1]}.PDF"
    elif file := _FILE.fullmatch(notice.url):
        path = file[1]
    else:
        return None
    return Feed(
        "document", hosts.CNINFO_FILES, {"url": f"https://{hosts.CNINFO_FILES.name}/{path}"}, ("text",), _text
    )


def with_texts(fetcher: Fetcher, found: Sequence[Filing]) -> Got[list[Notice]]:
    notices = [filing.notice for filing in found]
    material = [
        notice
        for notice in notices
        if (event_of(notice) or TELLING.search(notice.title)) and not PAPERWORK.search(notice.title)
    ]
    read: dict[Notice, Notice] = {}
    failure = None
    for notice in by_importance(material)[:MOST_TEXTS]:
        if feed := text_feed(notice):
            # A published document never changes.
            got = fetcher.first([feed], datetime.min.replace(tzinfo=UTC))
            read[notice] = notice.model_copy(update={"body": got.value or ""})
            failure = failure or got.failure
        else:
            failure = failure or Text(
                zh="公告列表没有指向巨潮资讯的链接", en="the list has no links to cninfo"
            )
    return Got([read.get(notice, notice) for notice in notices], failure=failure)


def news_feed(company: Company) -> Feed[list[Notice]]:
    def read(table: Table) -> list[Notice]:
        found = [
            Notice(
                published=when,
                title=words(row["新闻标题"]),
                url=words(row["新闻链接"]),
                body=words(row["新闻内容"]),
            )
            for row in table.rows
            if (when := day(row["发布时间"]))
        ]
        return sorted(found, key=lambda notice: notice.published)

    columns = ("发布时间", "新闻标题", "新闻内容", "新闻链接")
    return Feed("stock_news_em", hosts.EASTMONEY_NEWS, {"symbol": company.code}, columns, read, seconds=20)
