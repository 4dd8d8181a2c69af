"""What an announcement's title says has happened."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from storage.market.records import Notice
from storage.text import Text


class Event(NamedTuple):
    name: str
    tone: Literal["positive", "negative"]
    pattern: str
    claim: Text


def _event(name: str, tone: Literal["positive", "negative"], pattern: str, zh: str, en: str) -> Event:
    return Event(name, tone, pattern, Text(zh=zh, en=en))


# Gravest first.
EVENTS = (
    _event(
        "investigation", "negative", "立案|行政处罚|留置", "涉及监管调查或处罚", "An investigation or penalty"
    ),
    _event(
        "listing_risk",
        "negative",
        "退市风险|其他风险警示|可能被终止上市",
        "有风险警示",
        "A listing risk warning",
    ),
    _event(
        "audit_opinion",
        "negative",
        "非标准|(?<!无)保留意见|无法表示意见|会计差错",
        "报表可靠性存疑",
        "The accounts are in question",
    ),
    _event(
        "default",
        "negative",
        "债务逾期|未能按期|司法冻结|轮候冻结",
        "有逾期或冻结事项",
        "A default or a court freeze",
    ),
    _event("profit_warning", "negative", "预亏|预减", "公司预告业绩下滑", "A profit warning"),
    _event(
        "inquiry",
        "negative",
        "(?<!审核)问询函|关注函|警示函|监管工作函",
        "受到监管问询",
        "A regulator has asked questions",
    ),
    _event(
        "officer_left",
        "negative",
        "(财务总监|财务负责人|首席财务官).{0,8}(辞职|辞任|离任)",
        "财务负责人离任",
        "The finance chief has left",
    ),
    _event("insider_sale", "negative", "减持", "股东或高管减持", "Insiders are selling"),
    _event("profit_upgrade", "positive", "预增|扭亏", "公司预告业绩增长", "Guidance of higher profit"),
    _event(
        "insider_purchase",
        "positive",
        "增持|回购(公司|部分)?(A股)?股份|股份回购",
        "有增持或回购",
        "Insiders or the company are buying",
    ),
)
# Titles that deny or end the event, or that only borrow its words.
_NOT_AN_EVENT = re.compile(
    "不减持|未减持|撤销|解除|不存在|未被|未受|最近五年|终止(?!上市)|回购注销|限制性股票|制度|管理办法"
)
_ROUTINE = re.compile(
    "法律意见|会议资料|决议公告|摘要|制度|章程|议事规则|通知|说明会|核查意见|独立董事|月报表"
)


def event_of(notice: Notice) -> Event | None:
    if _NOT_AN_EVENT.search(notice.title):
        return None
    return next((event for event in EVENTS if re.search(event.pattern, notice.title)), None)


def by_importance(notices: Sequence[Notice]) -> list[Notice]:
    """The latest of each kind of event, then the rest, with paperwork last. Newest first within each."""
    newest = sorted(notices, key=lambda notice: notice.published, reverse=True)
    leading = {event: notice for notice in reversed(newest) if (event := event_of(notice))}
    first = [leading[event] for event in EVENTS if event in leading][:4]
    return first + sorted((n for n in newest if n not in first), key=lambda n: bool(_ROUTINE.search(n.title)))
