"""Which column a header means, and in what unit."""

import re
from functools import cache
from typing import NamedTuple

from storage.market.cells import SCALES, fold
from storage.market.metrics import METRICS, STATEMENT_COLUMNS
from storage.market.source import Bar

_OTHER_COLUMNS = {
    "code": "代码 股票代码 证券代码 ts_code symbol ticker stock_code security_code",
    "name": "名称 简称 股票名称 股票简称 证券名称 证券简称 公司名称 security_name_abbr",
    "kind": "公司类型",
    "industry": "行业 所属行业",
    "date": "日期 时间 交易日 交易日期 数据日期 trade_date trading_date",
    "period_end": "报告期 报告日 报告日期 报表日期 截止日期 会计期间 end_date report_date stat_date "
    "report_period",
    "published": "公告日期 公告日 公告时间 披露日期 发布日期 发布时间 实际披露时间 ann_date "
    "notice_date pub_date "
    "publish_date publication_date announcement_date",
    "title": "标题 公告标题",
    "url": "链接 网址 公告链接",
    "amount": "成交额 成交金额 金额 turnover_amount",
    "pre_close": "昨收 昨收价 前收盘 前收盘价 prev_close previous_close",
    "adjustment": "复权 复权类型 复权状态 adjust adjustflag",
    "unit": "单位",
    **dict.fromkeys(("period", "assumed", "source", "body", "metric", "value"), ""),
}
_WORD_SCALES = {"thousand": 10**3, "million": 10**6, "mn": 10**6, "billion": 10**9, "bn": 10**9}
_UNIT = re.compile(
    r"(?:单位:?|in)?(?:人民币|cny|rmb)?(万亿|亿|百万|万|千|thousand|million|mn|billion|bn)?s?"
    r"(元/股|元|股|手|%|倍|cny|rmb|yuan|shares|lots|不复权|unadjusted)?"
)
_NUMBERING = re.compile(r"^(?:[一二三四五六七八九十]+、|\([一二三四五六]\)|\d\.|[加减]:|其中:|\*)+")
_SIGN_NOTE = re.compile(r"\([^()]*填列\)")


class Column(NamedTuple):
    name: str
    # What turns the column's numbers into base units, or None if the header names no unit.
    scale: int | None = None


def _key(text: str) -> str:
    return re.sub(r"[\W_]", "", fold(text).lower())


@cache
def _names() -> dict[str, str]:
    names: dict[str, str] = {}
    for name in (*STATEMENT_COLUMNS, *Bar._fields):
        if metric := METRICS.get(name):
            names |= {_key(header): name for header in (name, metric.zh, metric.en, *metric.headers)}
    for name, headers in _OTHER_COLUMNS.items():
        names |= {_key(header): name for header in (name, *headers.split())}
    return names


def unit_scale(text: str) -> int | None:
    """10,000 for 万元 and 100 for 手; None if `text` is not a unit."""
    match = _UNIT.fullmatch("".join(fold(text).lower().split()))
    if not match or not match[0]:
        return None
    return (SCALES | _WORD_SCALES).get(match[1], 1) * (100 if match[2] in ("手", "lots") else 1)


def read_header(text: str) -> Column | None:
    text = _SIGN_NOTE.sub("", _NUMBERING.sub("", fold(text[:80])))
    scale = None
    if (match := re.fullmatch(r"(.+)[(\[](.+)[)\]]", text)) and (scale := unit_scale(match[2])):
        text = match[1]
    name = _names().get(_key(text))
    return Column(name, scale) if name else None
