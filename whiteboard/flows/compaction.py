"""The plan of a compaction session, and its cards: scores, one card for each analyst, and a summary."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import date

from agents.brief import Brief
from agents.desk import Desk
from agents.dossier import Dossier, completed, delivered, output_of
from agents.memory.records import Letter, Memory, Note, Version, digest
from agents.memory.revise import Reviser
from agents.plan import OUTPUT, BudgetSpent, CardSpec, Job, Outcome, Plan
from storage.frozen import Frozen
from storage.text import Lang, Text
from whiteboard.institute.records import Call, Compacted, Posted, Scored
from whiteboard.institute.scoring import Scores, score

SCORES = "scores"
SUMMARY = "summary"
# For one analyst in one session, and for one call. What is left over waits for the next compaction.
MOST_STEPS = 30
STEP_LETTERS = 24
MOST_LETTERS = MOST_STEPS * STEP_LETTERS

_SCORE = Text(zh="为到期的判断计分", en="Score the calls that are due")
_COMPACT = Text(zh="整理记忆", en="Compact memory")
_SAMPLE = Text(zh="（示例公司）", en=" (sample companies)")
_SUMMARY = Text(zh="汇总", en="Summary")
_SCORED = Text(zh="{} 个判断已计分", en="Calls scored: {}")
_WRITTEN = Text(zh="第 {} 版，读入 {} 条", en="Version {}; letters taken in: {}")
_CHANGED = Text(zh="{} 份记忆已更新", en="Memories updated: {}")


class Backlog(Frozen):
    """What one analyst has to take in, frozen when the session opens."""

    analyst: str
    fictional: bool
    base: Version | None
    # Oldest first. The scores of its calls join them.
    letters: tuple[Letter, ...]
    unread: int

    @property
    def key(self) -> str:
        return f"{'sample' if self.fictional else 'memory'}-{self.analyst}"


class Agenda(Brief):
    """A compaction session's settings."""

    backlogs: tuple[Backlog, ...] = ()
    due: tuple[Call, ...] = ()


class Revised(Frozen):
    analyst: str
    name: Text
    version: Version
    taken: int
    left: int
    # What it wrote this time.
    notes: tuple[Note, ...]


class Summary(Frozen):
    scored: int
    memories: tuple[Revised, ...]
    # The ids of cards that did not finish. Their letters are still unread.
    failed: tuple[str, ...]
    unscored: tuple[Text, ...] = ()


def compaction_plan(agenda: Agenda, lang: Lang) -> Plan:
    first = [CardSpec(key=SCORES, kind="scoring", title=_SCORE[lang])] if agenda.due else []
    cards = first + [
        CardSpec(
            key=each.key,
            kind="compaction",
            title=_COMPACT[lang] + _SAMPLE[lang] * each.fictional,
            analyst=each.analyst,
            needs=tuple(card.key for card in first),
        )
        for each in agenda.backlogs
    ]
    last = CardSpec(key=SUMMARY, kind="compacted", title=_SUMMARY[lang], after=tuple(c.key for c in cards))
    return Plan(cards=(*cards, last), result=SUMMARY)


def file_scores(desk: Desk, job: Job) -> Outcome:
    done = score(Agenda.model_validate(job.session_params).due, desk.source, job.lang)
    records = (Scored(scores=done.scores).record, Posted(letters=done.letters).record)
    return replace(delivered(done, _SCORED[job.lang].format(len(done.scores))), records=records)


def compact(desk: Desk, job: Job) -> Outcome:
    agenda = Agenda.model_validate(job.session_params)
    work = next(each for each in agenda.backlogs if each.key == job.spec.key)
    scores = (output_of(job, SCORES, Scores) or Scores()).letters
    results = [s for s in scores if (s.analyst, s.subject.fictional) == (work.analyst, work.fictional)]
    if not (work.letters or results):
        return Outcome("", {OUTPUT: ""})
    analyst = desk.roster[work.analyst]
    reviser = Reviser(job, desk.models.caller(job), analyst, agenda.model_for(job.spec.kind, analyst))
    memory = before = desk.past.memory(work.base) if work.base else Memory()
    states: dict[date, Memory] = {}
    taken: dict[date, list[str]] = defaultdict(list)
    for letters in _steps(work.base, [*work.letters, *results]):
        try:
            memory = reviser.step(memory, letters, _evidence(desk, letters, job.lang))
        except BudgetSpent:
            # Otherwise a backlog larger than one night's budget would never shrink.
            if not states:
                raise
            break
        dated = max(letters[0].dated, work.base.dated if work.base else date.min)
        states[dated] = memory
        taken[dated] += [letter.id for letter in letters]

    base, files, records = work.base, {}, []
    for dated, state in states.items():
        base = _next_version(job, work, base, dated)
        files[base.file] = state.model_dump_json()
        records.append(Compacted(version=base, letters=tuple(taken[dated])).record)
    assert base
    count = sum(map(len, taken.values()))
    revised = Revised(
        analyst=analyst.id,
        name=analyst.name,
        version=base,
        taken=count,
        left=work.unread + len(results) - count,
        notes=tuple(note for note in memory.notes if note not in before.notes),
    )
    summary = _WRITTEN[job.lang].format(base.number, count)
    return Outcome(summary, {OUTPUT: revised.model_dump_json(), **files}, records=records)


def summarise(_desk: Desk, job: Job) -> Outcome:
    scores = output_of(job, SCORES, Scores) or Scores()
    # A card whose calls could not be scored had nothing to take in, and its output is empty.
    revised = (parent for parent in completed(job, "compaction") if parent.read(OUTPUT))
    summary = Summary(
        scored=len(scores.scores),
        unscored=scores.unscored,
        memories=tuple(Revised.model_validate_json(p.read(OUTPUT)) for p in revised),
        failed=tuple(parent.id for parent in job.parents.values() if parent.status != "completed"),
    )
    return delivered(summary, _CHANGED[job.lang].format(len(summary.memories)))


def _steps(base: Version | None, letters: Sequence[Letter]) -> list[tuple[Letter, ...]]:
    """Oldest first, so that what was known in January gets a version that knows nothing of June.

    A step's letters, newest first, share a subject and give their version the same date.
    """
    groups: dict[tuple[date, str], list[Letter]] = defaultdict(list)
    for letter in sorted(letters, key=lambda letter: letter.dated):
        groups[max(letter.dated, base.dated if base else date.min), letter.subject.key].append(letter)
    return [
        tuple(reversed(group[start : start + STEP_LETTERS]))
        for _, group in sorted(groups.items())
        for start in range(0, len(group), STEP_LETTERS)
    ][:MOST_STEPS]


def _next_version(job: Job, work: Backlog, base: Version | None, dated: date) -> Version:
    number = base.number + 1 if base else 1
    return Version(
        id=digest(job.card_id, job.attempt, number),
        analyst=work.analyst,
        fictional=work.fictional,
        number=number,
        base=base.id if base else None,
        dated=dated,
        card=job.card_id,
        attempt=job.attempt,
    )


def _evidence(desk: Desk, letters: Sequence[Letter], lang: Lang) -> Dossier:
    """The newest pack behind the letters. Without one, every figure that the analyst writes is unverified."""
    card = next((letter.evidence for letter in letters if letter.evidence), None)
    if card and (frozen := desk.past.output(card)):
        return Dossier.model_validate_json(frozen).model_copy(update={"lang": lang})
    return Dossier(lang=lang)
