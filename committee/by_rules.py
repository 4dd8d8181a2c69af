"""What the rules model says in committee. A point is a signal, and is weighed against the others."""

from collections.abc import Mapping, Sequence
from itertools import chain, zip_longest

from agents.by_rules import Noticed, earlier, facts_asked, noticed, sentences
from agents.dossier import Dossier
from agents.findings import Finding
from agents.lookup import asks_about
from committee.records import Hearing, Point
from committee.replies import Decision, Decisions, Defence, Listing, Objection, Proposal, Ruling
from storage.market.records import Pack
from storage.text import Lang, Text

# The topics in which bad news undermines good news. Otherwise only signals on the same metric conflict.
RESTS_ON = {
    "growth": ("earnings_quality",),
    "earnings_quality": ("balance_sheet",),
    "valuation": ("growth", "earnings_quality"),
    "price": ("growth",),
}

_ASSUMPTIONS = {
    "growth": Text(zh="最近一期的趋势会延续。", en="The latest trend will last."),
    "earnings_quality": Text(
        zh="盈利质量的变化不是季节性或一次性的。", en="Neither the season nor a one-off explains it."
    ),
    "balance_sheet": Text(zh="期末余额代表常态。", en="Period-end balances are typical."),
    "valuation": Text(zh="过去的估值区间仍然适用。", en="The past range of valuations still applies."),
    "price": Text(zh="近期走势反映了基本面。", en="Recent prices reflect the business."),
    "events": Text(
        zh="公告标题反映了事情的分量。", en="The announcement matters as much as its title suggests."
    ),
}
_CONTRARY = Text(zh="数据里有相反的信号", en="The data also point the other way")
# For a point that no signal opposes.
_DOUBTS = {
    "growth": Text(
        zh="基数和一次性因素都能左右一期的数字，它说明不了趋势",
        en="One period, swayed by its base and by one-offs, is no trend",
    ),
    "earnings_quality": Text(
        zh="结算时点和一次性项目都能左右一期的数字", en="Timing and one-off items can sway one period"
    ),
    "balance_sheet": Text(
        zh="这只是期末一天的余额，也不含表外项目", en="It is one day's balance, without what is off the books"
    ),
    "valuation": Text(
        zh="分位只和自己的过去比；前景变了，区间也会变",
        en="A percentile looks only at the stock's past, and the range moves with its prospects",
    ),
    "price": Text(
        zh="几个月的走势可能来自板块，而不是公司",
        en="A few months' move may be the sector's, not the company's",
    ),
    "events": Text(
        zh="只凭标题，不知道事情的大小和结果", en="A title tells neither the size nor the outcome"
    ),
}
_BEFORE = Text(zh="此前，{}", en="Before that, {}")
_LEANS = {
    frozenset({"positive"}): Text(
        zh="经受住质询的都是有利因素", en="All that survived its challenge is favourable"
    ),
    frozenset({"negative"}): Text(
        zh="经受住质询的都是警示", en="All that survived its challenge is a warning"
    ),
}
_MIXED = Text(
    zh="经受住质询的既有警示，也有有利因素", en="Both warnings and good news survived their challenge"
)
_ASKED = Text(
    zh="规则模型不判断问题里的说法，只列出相关数据",
    en="The rules model does not judge the question, but these data bear on it",
)
_NOT_ASKED = Text(
    zh="规则模型回答不了这个问题，以下只是一般的判断",
    en="The rules model cannot answer the question, so this is its general view",
)
_UNOPPOSED = Text(
    zh="答辩的证据已核实，数据里没有相反的信号。",
    en="The rebuttal's evidence is checked, and no signal opposes it.",
)
_WEIGHED = Text(
    zh="同一方面的信号里，{pro}个支持它，{con}个与它相反。",
    en="Signals for it: {pro}. Signals against it: {con}.",
)
_UNDERMINED = Text(
    zh="数字属实，但它能否持续存疑，答辩没有回应这一点：{}。",
    en="The figures are right, but may not last. Left unanswered: {}.",
)


def listing(dossier: Dossier, positions: Mapping[str, Finding], most: int) -> Listing:
    packs, lang, question = dossier.packs, dossier.lang, dossier.question.text if dossier.question else ""
    # An earlier session's findings may be in the other language.
    views = {label: (f.argument[0].text, noticed(packs, f.analysis.lang)) for label, f in positions.items()}
    held = [
        (n, [label for label, (view, worded) in views.items() if worded[index].claim in view])
        for index, n in enumerate(noticed(packs, lang))
    ]
    held = sorted((pair for pair in held if pair[1]), key=lambda pair: -len(pair[1]))
    # Warnings and good news take turns, as do companies, so that neither side goes unexamined.
    sides = (
        [pair for pair in held if pair[0].signal.tone == tone and pair[0].pack is pack]
        for tone in ("negative", "positive")
        for pack in packs
    )
    turns = [pair for pair in chain.from_iterable(zip_longest(*sides)) if pair]
    fields = [(n.pack.code, n.signal.topic, n.signal.tone) for n, _ in turns]
    # A second point of the same kind comes after the first of every other.
    turns = [turns[at] for at in sorted(range(len(turns)), key=lambda at: fields[:at].count(fields[at]))]
    turns.sort(key=lambda pair: not any(asks_about(metric, question) for metric in _metrics(pair[0])))
    return Listing(
        points=[
            Proposal(
                text=sentences([n.claim], lang),
                supporters=labels,
                assumption=_ASSUMPTIONS[n.signal.topic][lang],
            )
            for n, labels in turns[:most]
        ]
    )


def objection(packs: Sequence[Pack], point: Point, lang: Lang) -> Objection:
    support, against = _weigh(packs, point, lang)
    parts = [_CONTRARY[lang], *(n.stated for n in against[:2])] if against else []
    for own in () if against else support[:1]:
        # The day before says nothing about a price.
        before = own.signal.topic not in ("valuation", "price") and earlier(own, packs, lang)
        parts = [_DOUBTS[own.signal.topic][lang], *([_BEFORE[lang].format(before)] if before else [])]
    return Objection(challenge=sentences(parts, lang), falsifier=support[0].test if support else "")


def defence(packs: Sequence[Pack], point: Point, lang: Lang) -> Defence:
    support = _weigh(packs, point, lang)[0]
    # An ally that cites the same facts adds nothing.
    fresh = [n for n in support[1:] if set(n.signal.fact_ids).isdisjoint(support[0].signal.fact_ids)]
    return Defence(rebuttal=sentences((n.text for n in support[:1] + fresh[:1]), lang))


def ruling(dossier: Dossier, hearings: Mapping[str, Hearing]) -> Ruling:
    packs, lang = dossier.packs, dossier.lang
    decisions = {label: _decide(packs, hearing, lang) for label, hearing in hearings.items()}
    upheld = [label for label, decision in decisions.items() if decision.status == "upheld"]
    signals = [_weigh(packs, hearings[label].point, lang)[0][0] for label in upheld]
    signals.sort(key=lambda n: n.signal.tone == "positive")
    lean = _LEANS.get(frozenset(n.signal.tone for n in signals), _MIXED)
    parts = [lean[lang], *(n.stated for n in signals)]
    if dossier.question:
        rebuttals = (h.rebuttal for label, h in hearings.items() if label not in upheld and h.rebuttal)
        disputed = {id_ for said in rebuttals for figure in said.figures for id_ in figure.fact_ids}
        asked = facts_asked(packs, dossier.question.text, lang, without=disputed)
        parts = [(_ASKED if asked else _NOT_ASKED)[lang], *asked, lean[lang], *(n.claim for n in signals)]
    conclusion = sentences(parts, lang) if signals else ""
    return Ruling(rulings=Decisions(**decisions), conclusion=conclusion, relies_on=upheld)


def _decide(packs: Sequence[Pack], hearing: Hearing, lang: Lang) -> Decision:
    support, against = _weigh(packs, hearing.point, lang)
    if hearing.bar or not support:
        return Decision(reason="", status="disputed")
    if not against:
        return Decision(reason=_UNOPPOSED[lang], status="upheld")
    own, objection = support[0].signal, against[0]
    if objection.signal.topic != own.topic:
        return Decision(reason=_UNDERMINED[lang].format(objection.claim), status="disputed")
    # A tie goes to the warning, since missing one costs more.
    stands = len(support) + (own.tone == "negative") > len(against)
    reason = _WEIGHED[lang].format(pro=len(support), con=len(against))
    return Decision(reason=reason, status="upheld" if stands else "disputed")


def _weigh(packs: Sequence[Pack], point: Point, lang: Lang) -> tuple[list[Noticed], list[Noticed]]:
    """The signals for a point, its own first, and those against it, the gravest first."""
    everything = noticed(packs, lang)
    own = next((n for n in everything if sentences([n.claim], lang) == point.text.text), None)
    if own is None:
        return [], []
    topic, tone = own.signal.topic, own.signal.tone
    others = [n for n in everything if n.pack is own.pack and n is not own]
    allies = [n for n in others if (n.signal.topic, n.signal.tone) == (topic, tone)]
    opposed = [n for n in others if n.signal.tone != tone]
    beneath = [n for n in opposed if tone == "positive" and n.signal.topic in RESTS_ON.get(topic, ())]
    beside = [n for n in opposed if n.signal.topic == topic and _metrics(n) & _metrics(own)]
    return [own, *allies], beneath + beside


def _metrics(found: Noticed) -> set[str]:
    return {fact_id.partition("@")[0] for fact_id in found.signal.fact_ids}
