"""Memories and letters. Their texts keep the checker's marks, and each is dated by what it could know."""

import hashlib
import re
from collections.abc import Collection
from datetime import date
from typing import Literal, Protocol

from storage.frozen import Frozen
from storage.market.records import Cutoff

Decision = Literal["keep", "change"]
NoteKind = Literal["stance", "kept", "retracted", "minutes", "reply", "tracking", "score", "lesson"]
# What others send an analyst, and then its own work, which waits for compaction in the same way.
LetterKind = Literal[
    "minutes", "rejected", "lead", "reply", "position", "doubt", "answer", "response", "score"
]
INBOX: tuple[LetterKind, ...] = ("rejected", "reply", "minutes", "lead")


class Subject(Frozen):
    """What something is about: a stock's code, several joined by `+`, or the digest of a question."""

    key: str
    name: str
    # From the sample's companies, whose memories, mail, calls and tickets are kept apart.
    fictional: bool = False


class Letter(Frozen):
    id: str
    analyst: str
    kind: LetterKind
    subject: Subject
    # No session with an earlier cut-off may read it.
    dated: date
    text: str
    # Why a point was rejected, or why the analyst decided as it did. In a reply, the operator's note.
    reason: str = ""
    # In a response: what the analyst decided, and the `rejected` letters that this settles.
    decision: Decision | None = None
    settles: tuple[str, ...] = ()
    # The pack card against whose facts anything written about this letter is checked.
    evidence: str | None = None


class Note(Frozen):
    kind: NoteKind
    subject: Subject
    dated: date
    text: str
    reason: str = ""
    # The `rejected` letters for which a kept view still owes a defence.
    owes: tuple[str, ...] = ()


class Memory(Frozen):
    # Newest first.
    notes: tuple[Note, ...] = ()


class Version(Frozen):
    """Names one state of a memory. Its text is a file of the compaction card that wrote it."""

    id: str
    analyst: str
    fictional: bool
    number: int
    # The id of the version it was made from.
    base: str | None
    # The latest date of anything that it, or a version before it, was made from.
    dated: date
    card: str
    attempt: int

    @property
    def file(self) -> str:
        return f"memory-{self.number}.json"


class Rejection(Frozen):
    """A view of the analyst's that the committee did not uphold, and that it has yet to answer for."""

    letters: tuple[str, ...]
    dated: date
    text: str
    # The committee's reason; or, once the analyst has resolved to keep the view, its own.
    reason: str
    kept: bool = False


class Recall(Frozen):
    """What one analyst brings to one session."""

    notes: tuple[Note, ...] = ()
    inbox: tuple[Letter, ...] = ()
    rejections: tuple[Rejection, ...] = ()


class Remembered(Frozen):
    """One analyst's memory at a cut-off, and the letters that it had not taken in by then, newest first."""

    memory: Memory = Memory()
    letters: tuple[Letter, ...] = ()


class Past(Protocol):
    """What handlers may read of earlier sessions. It has no way to write."""

    def remembered(
        self, session_id: str, subjects: Collection[str], fictional: bool, cutoff: Cutoff
    ) -> dict[str, Remembered]:
        """By analyst. Nothing for a backtest."""

    def memory(self, version: Version) -> Memory: ...

    def output(self, card_id: str) -> str | None:
        """The latest result that a card has archived, even if the card has since been reopened."""


def digest(*parts: object) -> str:
    """An id that follows from what it names, so that writing a thing twice stores it once."""
    return hashlib.sha256("\0".join(map(str, parts)).encode(errors="ignore")).hexdigest()[:12]


# The end of a clause, unless it is inside a mark.
_BREAK = re.compile(r"(?:[。；，！？\n]|[.;,!?](?= ))(?![^\[\]]*\])")


def shorten(marked: str, size: int) -> str:
    """One line of at most about `size` bytes, cut where no figure loses its digits or its mark."""
    text = " ".join(marked.replace("\0", "").split())
    room = len(text.encode(errors="ignore")[:size].decode(errors="ignore"))
    if room >= len(text):
        return text
    ends = [found.end() for found in _BREAK.finditer(text) if found.end() <= room]
    return (text[: ends[-1]] if ends else re.split(r"[\d\[]", text[:room])[0]) + "…"
