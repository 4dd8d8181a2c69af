"""A pack under another name, code and year, so that a model cannot simply recall what came next."""

import re
from collections.abc import Iterator
from datetime import date

from storage.market.events import event_of
from storage.market.records import Fact, Notice, Pack, fact_id
from storage.market.signals import find_signals
from storage.text import Text

NAME = "样本公司"
CODE = "990000"
# Every cut-off lands in this year or the next three, so the masked year says little of the real one.
FIRST_YEAR = 2036

_YEAR = re.compile(r"(?<![\d.])(?:19|20)\d\d(?=-\d\d|Q[1-4]|H1|-9M|FY| ?年)")
_REPORT = re.compile(
    r"((?:19|20)\d\d) ?(?:年度|年)?(半年度|第?[一三]季度|前三季度)?年?度?(报告|业绩预告|业绩快报)"
)
# A title can name a subsidiary, a product, a place or a person, so only these words are let through.
_TOPICS = re.compile(
    "立案|行政处罚|留置|退市风险|其他风险警示|可能被终止上市|非标准|无?保留意见|无法表示意见|会计差错|债务逾期"
    "|未能按期|司法冻结|轮候冻结|预亏|预减|预增|扭亏|(?:审核)?问询函|关注函|警示函|监管工作函|回复"
    "|财务总监|财务负责人|首席财务官|董事长|总经理|辞职|辞任|离任|不减持|未减持|减持|增持|回购注销"
    "|回购(?:公司|部分)?(?:A股)?股份|股份回购|撤销|解除|终止|不存在|控股股东|质押|担保|诉讼|仲裁|关联交易"
    "|重大合同|中标|投产|停产|扩产|收购|出售|重组|对外投资|非公开发行|可转换公司债券|配股|利润分配|权益分派"
    "|股权激励|限制性股票|计提|减值|政府补助|应收账款|保理|信用政策|会计政策|会计师事务所|调整|变更|停牌|复牌"
)
_MODIFIERS = {"回复", "调整", "变更", "终止", "撤销", "解除", "不存在", "控股股东", "董事长", "总经理"}


def mask(pack: Pack) -> Pack:
    """Every value is kept, and every period moves by the same number of years, so figures still verify."""
    # A multiple of four keeps 29 February a date. Eight clears the years that the real pack mentions.
    years = max(8, FIRST_YEAR - pack.as_of.year // 4 * 4)

    def reworded(text: str) -> str:
        return _later(text, years).replace(pack.name, NAME).replace(pack.code, CODE)

    masked = Pack(
        code=CODE,
        name=NAME,
        as_of=_day(pack.as_of, years),
        kind=pack.kind,
        industry=reworded(pack.industry),
        facts=tuple(_fact(fact, years) for fact in pack.facts),
        missing=tuple(
            gap.model_copy(update={"text": Text(zh=reworded(gap.text.zh), en=reworded(gap.text.en))})
            # Why a fetch failed is in the source's own words, which may hold anything.
            if gap.reason != "unavailable"
            else gap.model_copy(
                update={"text": Text(zh=f"{gap.item} 未能获取", en=f"Could not fetch {gap.item}")}
            )
            for gap in pack.missing
        ),
        announcements=tuple(_notices(pack, years)),
    )
    return masked.model_copy(update={"signals": find_signals(masked)})


def _day(day: date, years: int) -> date:
    return day.replace(year=day.year + years)


def _later(text: str, years: int) -> str:
    return _YEAR.sub(lambda year: str(int(year[0]) + years), text)


def _fact(fact: Fact, years: int) -> Fact:
    period = f"{int(fact.period[:4]) + years}{fact.period[4:]}"
    published = fact.published and _day(fact.published, years)
    changes = {"id": fact_id(fact.metric, period), "period": period, "published": published, "source": ""}
    return fact.model_copy(update=changes)


def _notices(pack: Pack, years: int) -> Iterator[Notice]:
    for notice in pack.announcements:
        topics = list(dict.fromkeys(_TOPICS.findall(notice.title)))
        title = f"关于{'、'.join(topics)}的公告" if set(topics) - _MODIFIERS else ""
        if report := _REPORT.search(notice.title):
            title = f"{int(report[1]) + years}年{report[2] or '年度'}{report[3]} {title}".strip()
        masked = Notice(published=_day(notice.published, years), title=title)
        # Dropping a word must never turn a denial into the event that it denies.
        if title and event_of(masked) == event_of(notice):
            yield masked
