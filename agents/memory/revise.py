"""How a memory changes. Only compaction may import this. The analyst writes; code files and bounds."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date

from agents import prompts
from agents.dossier import Dossier
from agents.evidence.marks import unmark
from agents.findings import says_something
from agents.memory import comply
from agents.memory.recall import MOST_REJECTIONS, rejections
from agents.memory.records import Letter, Memory, Note, NoteKind, Rejection, shorten
from agents.models.caller import Caller
from agents.models.protocol import Message, Request
from agents.plan import Job
from agents.replies import shaped, some, words
from agents.roster import Analyst
from storage.frozen import Frozen
from storage.text import Lang, Text

# For one subject. Past these the oldest go, as do the subjects that were touched longest ago.
MOST = {"stance": 1, "kept": 3, "retracted": 3, "minutes": 1, "reply": 2, "tracking": 3, "score": 2}
MOST_LESSONS = 8
MOST_SUBJECTS = 60
NOTE_BYTES = 600

_READ = Text(
    zh="已读纪要：我的观点没有被否决，立场不变。",
    en="I read the minutes. None of my views was rejected, so my stance stands.",
)


class Revision(Frozen):
    stance: str = ""
    on_minutes: str = ""
    tracking: list[str] = []
    lesson: str = ""


class Reviser:
    """One analyst at its memory. Each step takes in the letters of one subject, in one call."""

    def __init__(self, job: Job, caller: Caller, analyst: Analyst, model: str) -> None:
        self._job = job
        self._caller = caller
        self._analyst = analyst
        self._model = model

    def step(self, memory: Memory, letters: Sequence[Letter], dossier: Dossier) -> Memory:
        """`letters` are newest first. `dossier` is the evidence against which the new words are checked."""
        lang, subject, dated = self._job.lang, letters[0].subject, max(letter.dated for letter in letters)
        settled = {id_ for letter in letters for id_ in letter.settles}
        old = [
            n.model_copy(update={"owes": tuple(i for i in n.owes if i not in settled)}) for n in memory.notes
        ]
        own = [note for note in old if note.subject.key == subject.key]
        # Past the limit, a rejected view is owed a defence without having been weighed here.
        every = rejections((), letters)
        asked, unasked = every[:MOST_REJECTIONS], every[MOST_REJECTIONS:]
        revision = self._ask(own, [n for n in old if n.kind == "lesson"], letters, asked, dossier)

        def note(
            kind: NoteKind, text: str, reason: str = "", on: date = dated, owes: Sequence[str] = ()
        ) -> Note:
            text, reason = shorten(text, NOTE_BYTES), shorten(reason, NOTE_BYTES)
            return Note(kind=kind, subject=subject, dated=on, text=text, reason=reason, owes=tuple(owes))

        def written(kind: NoteKind, texts: Sequence[str], against: Dossier = dossier) -> list[Note]:
            checked = (against.check(text, self._job.card_id) for text in texts)
            return [note(kind, said.marked) for said in checked if says_something(said)]

        def owed(rejection: Rejection, reason: str) -> Note:
            earlier = [id_ for n in own if n.text == rejection.text for id_ in n.owes]
            return note("kept", rejection.text, reason, owes=[*rejection.letters, *earlier])

        reply = getattr(revision, "rejected", None)
        new = [
            note("retracted", r.rejection.text, r.reason.marked)
            if r.decision == "change" and r.reason
            else owed(r.rejection, r.reason.marked if r.reason else "")
            for r in comply.reckonings(
                asked, reply, lambda text: dossier.check(text, self._job.card_id), lang
            )
        ]
        new += [owed(rejection, "") for rejection in unasked]
        for letter in letters:
            if letter.kind == "response":
                kind: NoteKind = "retracted" if letter.decision == "change" else "kept"
                new.append(note(kind, letter.text, letter.reason, letter.dated))
            elif letter.kind == "reply" or letter.kind == "score":
                new.append(note(letter.kind, letter.text, letter.reason, letter.dated))
        new += written("stance", [revision.stance])
        if any(letter.kind == "minutes" for letter in letters):
            new += written("minutes", [revision.on_minutes])
        # A lesson is read beside other companies' data, where a verified mark would mislead.
        new += written("lesson", [revision.lesson], Dossier(lang=lang))
        if tracking := written("tracking", revision.tracking):
            old = [n for n in old if not (n in own and n.kind == "tracking" and n.dated <= dated)]
        return Memory(notes=tuple(_bounded([*new, *tracking, *old])))

    def _ask(
        self,
        notes: Sequence[Note],
        lessons: Sequence[Note],
        letters: Sequence[Letter],
        asked: Sequence[Rejection],
        dossier: Dossier,
    ) -> Revision:
        lang = self._job.lang
        fields = {"stance": words(100, lang), "tracking": some(words(80, lang), 2), "lesson": words(70, lang)}
        shape = comply.answering(shaped(Revision, **fields, on_minutes=words(120, lang)), asked, lang)
        task = prompts.render(
            "compaction",
            lang,
            role=self._analyst,
            subject=letters[0].subject.name,
            notes=[*(note for note in notes if note.kind != "lesson"), *lessons],
            letters=[letter for letter in letters if letter.kind != "rejected"],
            rejections=asked,
        )
        request = Request(
            prompts.render("compaction_rules", lang),
            [Message(role="user", content=task)],
            shape,
            lambda: comply.answering(Revision, asked, lang).model_validate(
                _by_rules(letters, asked, dossier, lang)
            ),
            temperature=0.2,
        )
        revision: Revision = self._caller.ask(self._model, request).value
        return revision


def _by_rules(
    letters: Sequence[Letter], asked: Sequence[Rejection], dossier: Dossier, lang: Lang
) -> dict[str, object]:
    """Its latest view, and the doubts and leads that came with it. It draws no lessons."""
    view = next((unmark(letter.text) for letter in letters if letter.kind == "position"), "")
    kinds = {letter.kind for letter in letters}
    doubts = [letter.text for letter in letters if letter.kind == "doubt"]
    leads = [letter.text for letter in letters if letter.kind == "lead"]
    return {
        "stance": view,
        "on_minutes": _READ[lang] if "minutes" in kinds and "rejected" not in kinds else "",
        "tracking": [unmark(text) for text in (*doubts[:1], *leads)][:2],
        "rejected": comply.by_rules(dossier.packs, asked, lang),
    }


def _bounded(notes: Sequence[Note]) -> Iterator[Note]:
    """Research on a past date may come late, and must not displace what was learnt after that date."""
    newest = sorted(notes, key=lambda note: note.dated, reverse=True)
    subjects = list(dict.fromkeys(note.subject.key for note in newest))[:MOST_SUBJECTS]
    counts: Counter[tuple[str, str, bool]] = Counter()
    seen = set()
    for note in newest:
        lesson = note.kind == "lesson"
        # A debt has its own room, so that no settled view pushes one out.
        slot = ("" if lesson else note.subject.key, note.kind, bool(note.owes))
        # A view is either kept or retracted, whichever was decided last.
        same = (slot[0], "kept" if note.kind == "retracted" else note.kind, note.text)
        most = MOST_LESSONS if lesson else MOST[note.kind] * (2 if note.owes else 1)
        if same not in seen and counts[slot] < most and (lesson or note.subject.key in subjects):
            counts[slot] += 1
            yield note
        seen.add(same)
