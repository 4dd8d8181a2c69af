"""Something new to read: the further facts and passages that bear on one card's own question."""

import re
from collections.abc import Iterable

from agents.brief import Brief
from agents.desk import Desk
from agents.dossier import Dossier
from agents.findings import Reading
from storage.library.records import SOURCES, Passage
from storage.market.metrics import describe
from storage.market.periods import end_of
from storage.market.records import Fact, Pack
from storage.market.render import further_facts

# Subjects that the core pack covers, though no metric bears their name.
_PRICED = (
    "估值", "高估", "低估", "便宜",
    "valuation", "valued", "overvalued", "undervalued", "multiple", "cheap", "expensive",
)  # fmt: skip
_SUBJECTS = {"pe_ttm": (*_PRICED, "市盈"), "pb": (*_PRICED, "市净")}


def look_up(desk: Desk, brief: Brief, dossier: Dossier, question: str, most: int) -> Reading:
    """About `most` characters that the prefix does not hold. Passages come first: they are the scarcer."""
    known = {*dossier.found, *(dossier.pinned if dossier.readers is None else ())}
    passages = within(
        (p for p in sources_on(desk, brief, dossier, question) if p not in known), most, least=1
    )
    share = (most - sum(len(passage.text) for passage in passages)) // max(1, len(dossier.packs))
    lines = []
    for pack in dossier.packs:
        left, name = share, f"{pack.name} " if len(dossier.packs) > 1 else ""
        for line in further_facts(dossier.unshown[pack.code], question).splitlines():
            if len(line) <= left:
                lines.append(name + line)
                left -= len(line)
    return Reading(facts="\n".join(lines), passages=passages)


def answerable(desk: Desk, brief: Brief, dossier: Dossier, question: str) -> bool:
    """Whether any fact or document bears on a question. If none does, a call could only say so."""
    metrics = {fact.metric for pack in dossier.packs for fact in pack.facts}
    return any(asks_about(metric, question) for metric in metrics) or bool(
        sources_on(desk, brief, dossier, question)
    )


def within(passages: Iterable[Passage], most: int, least: int = 0) -> tuple[Passage, ...]:
    """The first passages that fit in `most` characters, and `least` of them even if they do not."""
    kept: list[Passage] = []
    for passage in passages:
        most -= len(passage.text)
        if most < 0 and len(kept) >= least:
            break
        kept.append(passage)
    return tuple(kept)


def latest(pack: Pack, metric: str) -> Fact | None:
    """A metric's newest value. For a flow that is the year to date, not the single quarter."""
    facts = (fact for fact in pack.facts if fact.metric == metric)
    return max(facts, key=lambda fact: (end_of(fact.period), "Q" not in fact.period), default=None)


def sources_on(desk: Desk, brief: Brief, dossier: Dossier, question: str) -> list[Passage]:
    return desk.shelf.search(question, brief.cutoff, [pack.code for pack in dossier.packs], 8, SOURCES)


def asks_about(metric: str, question: str) -> bool:
    if (known := describe(metric)) is None:
        return False
    # "open", "high" and "low" are mostly adjectives.
    english = () if metric in ("open", "high", "low") else (known.en,)
    words = (known.zh, *english, *known.headers, *known.topics, *_SUBJECTS.get(metric, ()))
    pattern = "|".join(("(?<![a-z])" if word.isascii() else "") + re.escape(word) for word in words)
    return bool(re.search(pattern, question, re.IGNORECASE))
