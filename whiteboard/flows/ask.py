"""The card that answers an operator's question from a finished session's evidence."""

from collections.abc import Iterator, Sequence

from agents import by_rules
from agents.desk import Desk
from agents.dossier import Dossier, delivered
from agents.findings import Reading, Said, says_something
from agents.lookup import within
from agents.memory.records import shorten
from agents.plan import OUTPUT, Job, Outcome
from agents.replies import shaped, words
from agents.speaker import Speaker
from agents.stances import STANCES
from committee.debate.records import SIDES
from committee.records import STATUSES
from storage.frozen import Frozen
from storage.library.records import Passage
from storage.market.render import further_facts
from storage.text import Lang, Text
from whiteboard.flows.debate import RECORD, DebateResult
from whiteboard.flows.result import Cited, Result, Studied, cite, studied

KIND = "ask"
# Above the report's, which therefore never waits for a question or runs again because of one.
STAGE = 3
# Characters of further facts, and of passages. Bytes of one text in the session's record, and lines of it.
READING = 1200
LINE_BYTES = 2400
MOST_LINES = 60

_LABELS = Text(zh="结论|质询|答辩|风险|待核实", en="Conclusion|Challenge|Rebuttal|Risk|To verify")
_SILENT = Text(zh="模型没有给出回答。", en="The model gave no answer.")


class Inquiry(Frozen):
    """An ask card's parameters."""

    question: str
    # The key of the card whose output is the session's result.
    result: str
    # None for the session's own.
    model: str | None = None


class Reply(Frozen):
    answer: str


class Answered(Frozen):
    card: str
    analyst: str
    name: Text
    model: str
    question: Said
    answer: Said
    figures: tuple[Cited, ...]
    companies: tuple[Studied, ...]


def answer(desk: Desk, job: Job) -> Outcome:
    # Retrying an earlier card reopens this one. Its answer has been read and paid for, and stands.
    if job.retried_at and (given := desk.past.output(job.card_id)):
        earlier = Answered.model_validate_json(given)
        return delivered(earlier, earlier.answer.marked)
    inquiry, speaker, lang = Inquiry.model_validate(job.spec.params), Speaker(desk, job), job.lang
    speaker.model = inquiry.model or speaker.model
    dossier, question = speaker.dossier, speaker.said(inquiry.question)
    output = job.parents[inquiry.result].read(OUTPUT)
    if inquiry.result == RECORD:
        record = _debate(DebateResult.model_validate_json(output), lang)
    else:
        record = _research(Result.model_validate_json(output), lang)
    reply = speaker.speak(
        KIND,
        shaped(Reply, answer=words(500, lang)),
        lambda: Reply(answer=by_rules.answer(dossier.packs, question.text, speaker.analyst, lang)),
        reading=_reading(dossier, question.text),
        record=[shorten(line, LINE_BYTES) for line in record][:MOST_LINES],
        question=question,
    )
    text = speaker.said(reply.value.answer)
    figures = cite([question, text])
    answered = Answered(
        card=job.card_id,
        analyst=speaker.analyst.id,
        name=speaker.analyst.name,
        model=reply.model,
        question=question,
        answer=text if says_something(text) else speaker.said(_SILENT[lang]),
        figures=figures,
        companies=tuple(studied(pack, figures) for pack in dossier.packs),
    )
    return delivered(answered, answered.answer.marked)


def _debate(result: DebateResult, lang: Lang) -> Iterator[str]:
    conclusion, _, _, risk, to_verify = _LABELS[lang].split("|")
    if result.verdict:
        yield f"{conclusion}: ({STANCES[result.verdict.stance][lang]}) {result.verdict.thesis.marked}"
    yield from (f"{risk}: {said.marked}" for said in result.risk_notes)
    for speech in result.speeches:
        yield f"{SIDES[speech.side][lang]} {speech.round}: {' '.join(said.marked for said in speech.said)}"
    yield from (f"{to_verify}: {note.said.marked}" for note in result.verify_notes)


def _research(result: Result, lang: Lang) -> Iterator[str]:
    """What the session found, with its marks, the conclusion first."""
    conclusion, challenge, rebuttal, risk, to_verify = _LABELS[lang].split("|")
    if result.conclusion:
        yield f"{conclusion}: {result.conclusion}"
    for hearing, ruled in zip(result.minutes.hearings, result.points, strict=True):
        yield f"{STATUSES[hearing.status][lang]}: {hearing.point.text.marked} {ruled.reason}"
        exchange = ((challenge, hearing.challenge), (rebuttal, hearing.rebuttal))
        yield from (f"{label}: {said.marked}" for label, said in exchange if said)
    yield from (f"{risk}: {said.marked}" for said in result.risk_notes)
    yield from (f"{to_verify}: {said.marked}" for said in result.verify_notes)
    for finding in result.findings:
        texts = filter(None, (finding.question, *finding.argument))
        yield f"{result.names[finding.analyst][lang]}: {' '.join(said.marked for said in texts)}"


def _reading(dossier: Dossier, question: str) -> Reading:
    """Only what the pack card froze, since the library may have grown since."""
    facts, room = [], READING
    for pack in dossier.packs:
        for line in further_facts(dossier.unshown[pack.code], question).splitlines():
            if (room := room - len(line)) >= 0:
                facts.append(f"{pack.name} {line}" if len(dossier.packs) > 1 else line)
    unshown = [p for reading in dossier.readings.values() for p in reading.passages]
    unshown += dossier.pinned if dossier.readers is not None else ()
    return Reading(facts="\n".join(facts), passages=within(_nearest(unshown, question), READING, least=1))


def _nearest(passages: Sequence[Passage], question: str) -> list[Passage]:
    pairs = {question[at : at + 2].casefold() for at in range(len(question) - 1)}
    shared = {p: sum(pair in text for pair in pairs) for p in passages if (text := p.text.casefold())}
    return sorted(filter(shared.get, shared), key=lambda passage: -shared[passage])
