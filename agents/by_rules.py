"""What the rules model says as an analyst. It argues from the pack's signals, and from nothing else."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from agents.roster import Analyst
from storage.market.metrics import label
from storage.market.records import Fact, Pack, Signal
from storage.market.render import format_value
from storage.text import Lang, Text

MOST_SIGNALS = 3
TREND = 4
# The desk that looks further into a warning.
DESKS = {"earnings_quality": "accounting", "balance_sheet": "credit"}

_QUIET = Text(
    zh="在本岗位关注的方面，数据没有给出信号。", en="The data give no signal in this analyst's field."
)
_ASK = Text(
    zh="{claim}，是一时的还是持续的？近几期的{metrics}如何变化？",
    en="{claim}: is that passing or lasting? How have {metrics} moved in recent periods?",
)
_NO_TREND = Text(zh="资料中没有可比的往期数据。", en="The pack has no earlier periods to compare.")


class Noticed(NamedTuple):
    """A signal in one language. It names its company when the session has several."""

    pack: Pack
    signal: Signal
    claim: str
    text: str
    test: str


def noticed(packs: Sequence[Pack], lang: Lang) -> list[Noticed]:
    found = []
    for pack in packs:
        name = _name(pack, packs, lang)
        for signal in pack.signals:
            parts = (name + text[lang].rstrip("。.") for text in (signal.claim, signal.text, signal.test))
            found.append(Noticed(pack, signal, *parts))
    return found


def sentences(parts: Iterable[str], lang: Lang) -> str:
    return "".join(part + ("。" if lang == "zh" else ". ") for part in parts).strip()


def position(packs: Sequence[Pack], analyst: Analyst, lang: Lang) -> dict[str, object]:
    own = [n for n in noticed(packs, lang) if n.signal.topic in analyst.focus]
    own.sort(key=lambda n: (analyst.focus.index(n.signal.topic), n.signal.tone == "positive"))
    share = max(1, (MOST_SIGNALS + len(packs) - 1) // len(packs)) if packs else 0
    own = [n for pack in packs for n in [n for n in own if n.pack is pack][:share]]
    warnings = [n for n in own if n.signal.tone == "negative"]
    elsewhere = [n for n in warnings if DESKS.get(n.signal.topic, analyst.desk) != analyst.desk]
    return {
        "view": sentences((n.claim for n in own), lang) or _QUIET[lang],
        "analysis": sentences((n.text for n in own), lang),
        "to_verify": [sentences([n.test], lang) for n in warnings[:2]],
        "followups": [_referral(n, lang) for n in elsewhere[:1]],
    }


def trend(packs: Sequence[Pack], question: str, lang: Lang) -> str:
    """The recent run of the facts behind the signal that a question is about."""
    lines = []
    for asked in noticed(packs, lang):
        if asked.claim not in question:
            continue
        for latest in _behind(asked):
            like = [f for f in asked.pack.facts if f.metric == latest.metric and _span(f) == _span(latest)]
            run = sorted(like, key=lambda fact: fact.period)[-TREND:]
            lines.append(_name(asked.pack, packs, lang) + _run(run, lang))
    return sentences(lines, lang) or _NO_TREND[lang]


def _name(pack: Pack, packs: Sequence[Pack], lang: Lang) -> str:
    return pack.name + ("：" if lang == "zh" else ": ") if len(packs) > 1 else ""


def _behind(asked: Noticed) -> list[Fact]:
    facts = {fact.id: fact for fact in asked.pack.facts}
    return list({facts[i].metric: facts[i] for i in asked.signal.fact_ids if i in facts}.values())[:2]


def _referral(asked: Noticed, lang: Lang) -> dict[str, str]:
    metrics = ("、" if lang == "zh" else " and ").join(label(fact.metric, lang) for fact in _behind(asked))
    return {
        "desk": DESKS[asked.signal.topic],
        "question": _ASK[lang].format(claim=asked.claim, metrics=metrics),
    }


def _span(fact: Fact) -> str:
    """Periods are comparable when they are all dates, all single quarters, or the same part of a year."""
    return "date" if fact.period.count("-") == 2 else "quarter" if "Q" in fact.period else fact.period[4:]


def _run(facts: Sequence[Fact], lang: Lang) -> str:
    form = "{0} {1}为{2}" if lang == "zh" else "{1} was {2} in {0}"
    values = (
        form.format(f.period, label(f.metric, lang), format_value(f.value, f.unit, lang, f.error))
        for f in facts
    )
    return ("，" if lang == "zh" else "; ").join(values)
