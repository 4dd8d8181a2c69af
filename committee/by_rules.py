"""What the rules model says in committee. A point is a signal, and is weighed against the others."""

from collections.abc import Mapping, Sequence
from itertools import chain, zip_longest

from agents.by_rules import Noticed, noticed, sentences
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
_CONTRARY = Text(zh="数据里有相反的信号。", en="The data also point the other way. ")
_THIN = Text(
    zh="没有找到相反的信号，但这可能只是一时的现象。",
    en="No signal points the other way, but this may be passing.",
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
    text = (
        _CONTRARY[lang] + sentences((part for n in against[:2] for part in (n.claim, n.text)), lang)
        if against
        else _THIN[lang]
    )
    return Objection(challenge=text, falsifier=sentences((n.test for n in support[:1]), lang))


def defence(packs: Sequence[Pack], point: Point, lang: Lang) -> Defence:
    support = _weigh(packs, point, lang)[0]
    # An ally that cites the same facts adds nothing.
    fresh = [n for n in support[1:] if set(n.signal.fact_ids).isdisjoint(support[0].signal.fact_ids)]
    return Defence(rebuttal=sentences((n.text for n in support[:1] + fresh[:1]), lang))


def ruling(packs: Sequence[Pack], hearings: Mapping[str, Hearing], lang: Lang) -> Ruling:
    decisions = {label: _decide(packs, hearing, lang) for label, hearing in hearings.items()}
    upheld = [label for label, decision in decisions.items() if decision.status == "upheld"]
    # It writes no conclusion: the report's list of upheld points says all that it knows.
    return Ruling(rulings=Decisions(**decisions), relies_on=upheld)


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
