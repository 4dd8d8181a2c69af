"""The plan of a backtest: for each stock, a debate on each date and then one score card; last, a summary."""

from collections.abc import Sequence
from datetime import date

from agents.plan import CardSpec, Plan
from committee.debate.cards import debate_cards
from storage.market.records import Company
from storage.text import Lang, Text
from whiteboard.flows.backtest.records import Design, Scoring, Subject

SUMMARY = "summary"

_PACK = Text(zh="数据", en="pack")
_SINGLE = Text(zh="不经辩论的判断", en="one call without debate")
_SCORE = Text(zh="{} 计分", en="{} score")
_SUMMARY = Text(zh="回测汇总", en="Summary")


def key_of(code: str, day: date) -> str:
    """How the key of each of a sample's cards begins."""
    return f"{code}-{day:%Y%m%d}-"


def backtest_plan(
    companies: Sequence[Company], dates: Sequence[date], design: Design, lang: Lang, *, single: bool
) -> Plan:
    """Cards run in this order, so few packs and one stock's bars are in use at a time."""
    cards, scores = [], []
    for company in companies:
        own: list[CardSpec] = []
        for day in dates:
            key, title = key_of(company.code, day), f"{company.code} {day} "
            subject = Subject(company=company, as_of=day, mask=design.masked).model_dump(mode="json")
            pack = CardSpec(key=f"{key}pack", kind="sample", title=title + _PACK[lang], params=subject)
            own += [pack, *debate_cards(pack.key, lang, key=key, title=title)]
            if single:
                own.append(
                    CardSpec(
                        key=f"{key}single", kind="single", title=title + _SINGLE[lang], needs=(pack.key,)
                    )
                )
        score = CardSpec(
            key=f"{company.code}-score",
            kind="score",
            title=_SCORE[lang].format(company.code),
            params=Scoring(company=company, dates=tuple(dates), horizon=design.horizon).model_dump(
                mode="json"
            ),
            after=tuple(card.key for card in own if card.kind in ("sample", "judge", "single")),
        )
        cards += [*own, score]
        scores.append(score.key)
    summary = CardSpec(
        key=SUMMARY, kind="summary", title=_SUMMARY[lang], params=design.model_dump(), after=tuple(scores)
    )
    return Plan(cards=(*cards, summary), result=SUMMARY)
