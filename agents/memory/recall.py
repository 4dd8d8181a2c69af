"""What a card is shown of an analyst's memory and inbox. Every call pays for it, so it is short."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import TypeVar

from agents.brief import Brief
from agents.memory.records import Letter, Note, Past, Recall, Rejection, Remembered, Subject, digest, shorten
from storage.market.records import Pack

# How many of each kind are shown for a subject, in the order in which they claim the room.
NOTES = {
    "stance": 1,
    "reply": 1,
    "retracted": 2,
    "kept": 1,
    "minutes": 1,
    "lesson": 2,
    "tracking": 2,
    "score": 1,
}
LETTERS = {"reply": 2, "minutes": 1, "lead": 2}
MOST_REJECTIONS = 3
# In bytes, of which a Chinese character takes three, as does its meaning in English.
NOTES_ROOM = 1800
LETTERS_ROOM = 1800
REASON_ROOM = 240

T = TypeVar("T", Note, Letter)


def subject_of(brief: Brief, packs: Sequence[Pack]) -> Subject:
    studied = [pack for pack in packs if not brief.stock or pack.code == brief.stock.code]
    return Subject(
        key="+".join(sorted(pack.code for pack in studied)) or digest(brief.question),
        name=", ".join(pack.name for pack in studied) or shorten(brief.question, 120),
        fictional=brief.data == "sample",
    )


def recall_all(past: Past, session_id: str, brief: Brief, packs: Sequence[Pack]) -> dict[str, Recall]:
    """For every analyst with something to recall, since any of them may be asked a follow-up."""
    if not brief.recall:
        return {}
    subject = subject_of(brief, packs)
    keys = {subject.key, *(pack.code for pack in packs)}
    found = past.remembered(session_id, keys, subject.fictional, brief.cutoff)
    recalls = {analyst: _recall(remembered, subject.key, keys) for analyst, remembered in found.items()}
    return {analyst: recall for analyst, recall in recalls.items() if recall != Recall()}


def _recall(remembered: Remembered, subject: str, related: Collection[str]) -> Recall:
    notes, letters = remembered.memory.notes, remembered.letters
    relevant = (n for n in notes if (n.subject.key in related or n.kind == "lesson") and not n.owes)
    owed = rejections(
        (note for note in notes if note.subject.key == subject),
        [letter for letter in letters if letter.subject.key == subject],
    )
    return Recall(
        notes=tuple(_chosen(relevant, NOTES, NOTES_ROOM)),
        inbox=tuple(_chosen(letters, LETTERS, LETTERS_ROOM)),
        rejections=tuple(
            each.model_copy(update={"reason": shorten(each.reason, REASON_ROOM)})
            for each in owed[:MOST_REJECTIONS]
        ),
    )


def rejections(notes: Iterable[Note], letters: Sequence[Letter]) -> list[Rejection]:
    """The views still to be answered for, each once. Those that the analyst resolved to keep come first."""
    settled = {id_ for letter in letters for id_ in letter.settles}
    kept = [
        Rejection(letters=note.owes, dated=note.dated, text=note.text, reason=note.reason, kept=True)
        for note in notes
    ]
    fresh = [
        Rejection(letters=(letter.id,), dated=letter.dated, text=letter.text, reason=letter.reason)
        for letter in letters
        if letter.kind == "rejected"
    ]
    views: dict[str, Rejection] = {}
    for each in (*kept, *fresh):
        if open_ := tuple(id_ for id_ in each.letters if id_ not in settled):
            first = views.get(each.text, each.model_copy(update={"letters": ()}))
            views[each.text] = first.model_copy(update={"letters": first.letters + open_})
    return list(views.values())


def _chosen(items: Iterable[T], most: Mapping[str, int], room: int) -> Iterator[T]:
    """`items` are newest first."""
    order = list(most)
    shown: dict[tuple[str, str], set[str]] = defaultdict(set)
    for item in sorted(
        (item for item in items if item.kind in most), key=lambda item: order.index(item.kind)
    ):
        texts = shown[item.kind, "" if item.kind == "lesson" else item.subject.key]
        size = len((item.text + item.reason).encode())
        if item.text not in texts and len(texts) < most[item.kind] and size <= room:
            texts.add(item.text)
            room -= size
            yield item
