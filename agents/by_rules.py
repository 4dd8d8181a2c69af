"""What the rules model says as an analyst. It argues from the pack's signals, and from nothing else."""

import re
from collections.abc import Container, Iterable, Sequence
from typing import NamedTuple

from agents.findings import Reading
from agents.lookup import asks_about, latest
from agents.roster import Analyst
from storage.market.amounts import format_value
from storage.market.metrics import label
from storage.market.records import Fact, Pack, Signal
from storage.text import Lang, Text

MOST_SIGNALS = 3
TREND = 4
# The desk that looks further into a warning.
DESKS = {"earnings_quality": "accounting", "balance_sheet": "credit", "growth": "accounting"}
# What to state of a field in which code found no signal.
BASICS = {
    "growth": ("revenue_yoy", "net_profit_yoy"),
    "earnings_quality": ("cash_conversion", "roe"),
    "balance_sheet": ("debt_ratio", "npl_ratio"),
    "valuation": ("pe_ttm", "pe_percentile", "pb"),
    "price": ("return_60d",),
}

_TOPICS = {
    "growth": Text(zh="增长", en="growth"),
    "earnings_quality": Text(zh="盈利质量", en="earnings quality"),
    "balance_sheet": Text(zh="资产负债", en="the balance sheet"),
    "valuation": Text(zh="估值", en="valuation"),
    "price": Text(zh="股价", en="the share price"),
    "events": Text(zh="公告", en="announcements"),
}
_QUIET = Text(zh="现有数据在{}方面没有信号", en="The data at hand give no signal on {}")
_TEST = Text(zh="{}，还需{}", en="{}: {}")
_ASK = Text(
    zh="{claim}，是一时的还是持续的？近几期的{metrics}如何变化？",
    en="{claim}: is that passing or lasting? What do recent periods show for {metrics}?",
)
_RELATED = Text(zh="相关资料称：“{}”", en="A related document says: “{}”")
_OFF_TOPIC = Text(
    zh="问题没有提到资料中的任何指标，规则模型回答不了。本领域的数据如下。",
    en="The question names no metric in the pack, so the rules model cannot answer it. It has these data. ",
)
_NO_TREND = Text(zh="资料中没有可比的往期数据。", en="The pack has no earlier periods to compare.")


class Noticed(NamedTuple):
    """A signal in one language. It names its company when the session has several."""

    pack: Pack
    signal: Signal
    claim: str
    text: str
    # The claim with its figures, and the claim with what to look up, each as a whole sentence.
    stated: str
    test: str


def noticed(packs: Sequence[Pack], lang: Lang) -> list[Noticed]:
    found = []
    for pack in packs:
        name = _name(pack, packs, lang)
        for signal in pack.signals:
            claim, text, test = (
                part[lang].rstrip("。.") for part in (signal.claim, signal.text, signal.test)
            )
            # A title in quotation marks is one that the checker looks up.
            text = text.replace("《", "“").replace("》", "”")
            stated = sentences([name + claim, name + text], lang)
            to_test = sentences([name + _TEST[lang].format(claim, test[:1].lower() + test[1:])], lang)
            found.append(Noticed(pack, signal, name + claim, name + text, stated, to_test))
    return found


def sentences(parts: Iterable[str], lang: Lang) -> str:
    return "".join(part.rstrip("。.") + ("。" if lang == "zh" else ". ") for part in parts).strip()


def position(packs: Sequence[Pack], analyst: Analyst, lang: Lang) -> dict[str, object]:
    own, view, analysis = [], [], []
    for pack in packs:
        found = [n for n in noticed(packs, lang) if n.pack is pack]
        found.sort(key=lambda n: n.signal.tone == "positive")
        main, *side = ([n for n in found if n.signal.topic == topic] for topic in analyst.focus)
        # The strongest signal of each tone in its main field, and one from each of the others.
        strongest = [
            next((n for n in main if n.signal.tone == tone), None) for tone in ("positive", "negative")
        ]
        chosen = [*filter(None, strongest), *(signals[0] for signals in side if signals)]
        chosen = [*chosen, *(n for n in main if n not in chosen)][: MOST_SIGNALS if len(packs) == 1 else 2]
        if not main:
            topic, name = analyst.focus[0], _name(pack, packs, lang)
            basics = [fact for metric in BASICS.get(topic, ()) if (fact := latest(pack, metric))]
            view.append(name + _QUIET[lang].format(_TOPICS[topic][lang]))
            analysis += [name + _run(basics, lang)] if basics else []
        own += chosen
        view += [n.claim for n in chosen]
        analysis += [n.text for n in chosen]
    warnings = [n for n in own if n.signal.tone == "negative"]
    elsewhere = [
        n for n in warnings if DESKS.get(n.signal.topic, analyst.desk) != analyst.desk and _behind(n)
    ]
    balance = len(own) - 2 * len(warnings)
    return {
        "stance": "lean_bullish" if balance > 0 else "lean_bearish" if balance < 0 else "neutral",
        "view": sentences(view, lang),
        "analysis": sentences(analysis, lang),
        "to_verify": [n.test for n in warnings[:2]],
        "followups": [_referral(n, lang) for n in elsewhere[:1]],
    }


def trend(packs: Sequence[Pack], question: str, reading: Reading, lang: Lang) -> str:
    """The recent run of the facts behind the signal that a question is about, and what was found on it."""
    lines = []
    for asked in noticed(packs, lang):
        if asked.claim not in question:
            continue
        name = _name(asked.pack, packs, lang)
        lines += [name + _run(_like(asked.pack, last)[-TREND:], lang) for last in _behind(asked)]
    for passage in reading.passages[:1]:
        opening = re.split(r"[。\n“”\"]", passage.text)[0][:80]
        lines.append(_RELATED[lang].format(opening))
    return sentences(lines, lang) or _NO_TREND[lang]


def earlier(signal: Noticed, packs: Sequence[Pack], lang: Lang) -> str:
    """What a signal's figure was in the periods before, or nothing."""
    facts = {fact.id: fact for fact in signal.pack.facts}
    cited = [facts[id_] for id_ in signal.signal.fact_ids if id_ in facts]
    # Growth says more than the amount that grew.
    main = sorted(cited, key=lambda fact: not fact.metric.endswith("_yoy"))[:1]
    before = [f for last in main for f in _like(signal.pack, last) if f.period < last.period]
    return _name(signal.pack, packs, lang) + _run(before[1 - TREND :], lang) if before else ""


def facts_asked(packs: Sequence[Pack], question: str, lang: Lang, without: Container[str] = ()) -> list[str]:
    """For each company, the latest value of each metric that a question names. `without` holds fact ids."""
    lines = []
    for pack in packs:
        metrics = dict.fromkeys(fact.metric for fact in pack.facts)
        found = (latest(pack, metric) for metric in metrics if asks_about(metric, question))
        if facts := [fact for fact in found if fact and fact.id not in without][:TREND]:
            lines.append(_name(pack, packs, lang) + _run(facts, lang))
    return lines


def answer(packs: Sequence[Pack], question: str, analyst: Analyst, lang: Lang) -> str:
    """The latest facts and the signals on whatever metrics a question names; failing that, its position."""
    lines = facts_asked(packs, question, lang)
    related = [n for n in noticed(packs, lang) if any(asks_about(f.metric, question) for f in _behind(n))]
    lines += [n.stated for pack in packs for n in [n for n in related if n.pack is pack][:2]]
    return sentences(lines, lang) or _OFF_TOPIC[lang] + str(position(packs, analyst, lang)["analysis"])


def _name(pack: Pack, packs: Sequence[Pack], lang: Lang) -> str:
    return pack.name + ("：" if lang == "zh" else ": ") if len(packs) > 1 else ""


def _behind(asked: Noticed) -> list[Fact]:
    facts = {fact.id: fact for fact in asked.pack.facts}
    first: dict[str, Fact] = {}
    for fact in (facts[id_] for id_ in asked.signal.fact_ids if id_ in facts):
        first.setdefault(fact.metric.removesuffix("_yoy"), fact)
    return list(first.values())[:2]


def _referral(asked: Noticed, lang: Lang) -> dict[str, str]:
    metrics = ("、" if lang == "zh" else " and ").join(label(fact.metric, lang) for fact in _behind(asked))
    return {
        "desk": DESKS[asked.signal.topic],
        "question": _ASK[lang].format(claim=asked.claim, metrics=metrics),
    }


def _like(pack: Pack, fact: Fact) -> list[Fact]:
    like = (other for other in pack.facts if other.metric == fact.metric and _span(other) == _span(fact))
    return sorted(like, key=lambda other: other.period)


def _span(fact: Fact) -> str:
    """Periods are comparable when they are all dates, all single quarters, or the same part of a year."""
    return "date" if fact.period.count("-") == 2 else "quarter" if "Q" in fact.period else fact.period[4:]


def _run(facts: Sequence[Fact], lang: Lang) -> str:
    form = "{0} {1}为{2}" if lang == "zh" else "{0} {1} was {2}"
    values = (
        form.format(f.period, label(f.metric, lang), format_value(f.value, f.unit, lang, f.error))
        for f in facts
    )
    return ("，" if lang == "zh" else "; ").join(values)
