"""The evidence that a pack card froze, and how later cards get it."""

import re
from collections.abc import Sequence
from datetime import date
from functools import cached_property, lru_cache
from threading import Lock
from typing import TypeVar

from pydantic import BaseModel

from agents.evidence.check import check
from agents.evidence.marks import unmark
from agents.findings import Finding, Reading, Said
from agents.memory.records import Recall
from agents.plan import OUTPUT, CardSpec, Job, Outcome, Parent
from storage.frozen import Frozen
from storage.library.records import Passage
from storage.market.records import Company, Pack
from storage.market.render import left_out
from storage.text import Lang, Text

M = TypeVar("M", bound=BaseModel)

# Terminal sequences, and characters that hide, reorder or drive what a person reads.
_UNSEEN = re.compile(
    r"\x1b\[[0-?]*[@-~]|\x1b\][^\x07\x1b]*\x07"
    r"|[\x00-\x08\x0b-\x1f\x7f-\x9f\xad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff]"
)
# Any tick, a report's own marks, and a heading such as those that divide a prompt.
_POSING = re.compile(
    r"[<{]? ?[✓✔✅☑]\ufe0f?(?:\d*[>}])?|\[(?:引|doc ?)\d+\]|^[ \t]*(?:#+[ \t]+)+", re.MULTILINE
)


class Dossier(Frozen):
    lang: Lang
    packs: tuple[Pack, ...] = ()
    # Why a company that was named has no pack.
    skipped: tuple[Text, ...] = ()
    # Every listed name, by which the checker tells when a text is about another company.
    listed: frozenset[str] = frozenset()
    question: Said | None = None
    # Whole pinned documents, then what search found for the session.
    pinned: tuple[Passage, ...] = ()
    found: tuple[Passage, ...] = ()
    # What every prompt of the session begins with.
    prefix: str = ""
    # None when pinned documents are in the prefix. Otherwise, the keys of the cards that read them whole.
    readers: tuple[str, ...] | None = None
    # By card key.
    readings: dict[str, Reading] = {}
    # About what the committee will need of the budget.
    closing_tokens: int = 0
    # By analyst: its memory and inbox as they stood at the cut-off.
    recalls: dict[str, Recall] = {}

    @property
    def company(self) -> Company | None:
        """The company that decides which of a desk's analysts takes a question."""
        if not self.packs:
            return None
        pack = self.packs[0]
        return Company(code=pack.code, name=pack.name, kind=pack.kind, industry=pack.industry)

    @cached_property
    def unshown(self) -> dict[str, dict[str, str]]:
        """By company, what the prefix leaves out. A session's cards share one dossier, and so this."""
        return {pack.code: left_out(pack, self.lang) for pack in self.packs}

    def latest_date(self, cutoff: date) -> date:
        """An evening filing carries tomorrow's date, and so must what was learnt from it."""
        dates = [fact.published for pack in self.packs for fact in pack.facts if fact.published]
        dates += [notice.published for pack in self.packs for notice in (*pack.announcements, *pack.news)]
        dates += [passage.published for passage in (*self.pinned, *self.found)]
        for recall in self.recalls.values():
            for items in (recall.notes, recall.inbox, recall.rejections):
                dates += [item.dated for item in items]
        return max([cutoff, *dates])

    def check(self, text: str, card: str, passages: tuple[Passage, ...] = ()) -> Said:
        """Past research is left out of the sources: quoting an opinion does not make it evidence."""
        sources = [p for p in (*self.pinned, *self.found, *passages) if p.origin != "research"]
        checked = check(own_words(text), self.packs, sources, self.listed)
        return Said(**dict(checked), card=card, lang=self.lang)


def own_words(text: str) -> str:
    """A model may copy a colleague's marks, or forge its own. Taking one out can close up another."""
    text, before = _UNSEEN.sub("", text), None
    while text != before:
        text, before = _POSING.sub("", unmark(text)), text
    return text.strip()


_parsing = Lock()


# A backtest has about as many packs in use as there are threads.
@lru_cache(maxsize=48)
def parse_dossier(text: str) -> Dossier:
    return Dossier.model_validate_json(text)


def pack_card(job: Job) -> Parent | None:
    """The latest completed pack card among the parents. A planner's pack replaces the first."""
    return next(reversed(completed(job, "pack", "sample")), None)


def dossier_of(job: Job) -> Dossier:
    if (parent := pack_card(job)) is None:
        return Dossier(lang=job.lang)
    text = parent.read(OUTPUT)
    # Siblings start together, and would otherwise each parse it.
    with _parsing:
        return parse_dossier(text)


def completed(job: Job, *kinds: str) -> list[Parent]:
    return [p for p in job.parents.values() if p.spec.kind in kinds and p.status == "completed"]


def output_of(job: Job, key: str, kind: type[M]) -> M | None:
    """A parent's typed result, or None if it has none."""
    parent = job.parents.get(key)
    return kind.model_validate_json(parent.read(OUTPUT)) if parent and parent.status == "completed" else None


def findings_of(job: Job, *kinds: str) -> list[Finding]:
    """In the order of their keys, which does not depend on who finished first."""
    parents = sorted(completed(job, *kinds), key=lambda parent: parent.spec.key)
    return [Finding.model_validate_json(parent.read(OUTPUT)) for parent in parents]


def delivered(output: BaseModel, summary: str, cards: Sequence[CardSpec] = ()) -> Outcome:
    return Outcome(summary, {OUTPUT: output.model_dump_json()}, cards)
