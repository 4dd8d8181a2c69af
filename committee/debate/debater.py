"""The card of one speech."""

from contextlib import suppress

from agents.desk import Desk
from agents.dossier import dossier_of
from agents.findings import Said, says_something
from agents.plan import OUTPUT, SPEECH, Job, Outcome
from agents.replies import WIDTH
from agents.speaker import Speaker
from committee.debate import by_rules, replies
from committee.debate.cards import Turn, phase_of, record_of
from committee.debate.prompts import FOLDER
from committee.debate.records import ANGLES, Angle, Argument, Side, Speech
from committee.debate.text import own_points, split_conclusion, sums_up
from committee.striking import doubtful, joined, sentences
from storage.errors import Problem

TEMPERATURE = 0.7
# Prose has no schema to bound it, so code stops it after the sentence that passes this length.
LONGEST_PROSE = 600


def argue(desk: Desk, job: Job) -> Outcome:
    if not (dossier := dossier_of(job)).packs:
        # A backtest's sample without data: it is counted when scored, and costs no call.
        return Outcome("")
    turn, lang = Turn.model_validate(job.spec.params), job.lang
    side: Side = "bull" if job.spec.kind == "bull" else "bear"
    phase, record = phase_of(turn.round, turn.rounds), record_of(job, turn.run)
    speaker, reply = Speaker(desk, job, dossier), replies.speech(side, phase, lang)
    answer = speaker.speak(
        "speech",
        reply,
        lambda: reply.model_construct(**by_rules.speech(dossier.packs[0], side, phase, record, lang)),
        folder=FOLDER,
        temperature=TEMPERATURE,
        # Before the last round, a wrong figure goes back to its author in the next prompt, with the true
        # value. It stays in the record, for the opponent to attack and its author to admit.
        correct=turn.round == turn.rounds,
        side=side,
        phase=phase,
        record=record,
        digested=turn.round > 2,
        angles=ANGLES,
    )
    fields = dict(answer.value)

    def optional(text: str | None) -> Said | None:
        return next(iter(speaker.each([text or ""])), None)

    arguments = [
        *(_argument(said, angle) for angle in ANGLES if (said := optional(fields.get(angle)))),
        # A point that only sums up is the side's conclusion, which the judge must not see.
        *(_argument(said) for said in speaker.each(fields.get("points") or []) if not sums_up(said)),
    ]
    prose, conclusion = None, fields["conclusion"]
    if not arguments and answer.value.prose:
        body, ending = split_conclusion(answer.value.prose)
        conclusion = conclusion or ending
        arguments, prose = _from_prose(
            speaker, body, needs_digest=turn.rounds > 2 and turn.round < turn.rounds
        )
    speech = Speech(
        card=job.card_id,
        side=side,
        round=turn.round,
        phase=phase,
        model=answer.model,
        arguments=tuple(arguments),
        prose=prose,
        admission=optional(fields.get("admission")),
        conclusion=optional(conclusion),
        confidence=fields["confidence"],
    )
    lines = [said.marked for said in speech.said]
    return Outcome(lines[-1] if lines else "", {OUTPUT: speech.model_dump_json(), SPEECH: "\n".join(lines)})


def _argument(said: Said, angle: Angle | None = None) -> Argument:
    return Argument(said=said, angle=angle, admissible=not doubtful(said))


def _from_prose(speaker: Speaker, text: str, *, needs_digest: bool) -> tuple[list[Argument], Argument | None]:
    """The speech's own points if it has any. Otherwise a summariser's, beside the speech itself."""
    lang, kept, length = speaker.job.lang, list[Said](), 0
    for sentence in sentences(whole := speaker.said(text[: 2 * LONGEST_PROSE * WIDTH[lang]])):
        if length < LONGEST_PROSE * WIDTH[lang]:
            kept.append(sentence)
            length += len(sentence.text)
    prose = _argument(joined(kept, whole))
    if points := own_points(prose.said.text, replies.MOST_POINTS):
        return list(map(_argument, speaker.each(points))), None
    if not says_something(prose.said):
        return [], None
    if needs_digest:
        reply = replies.digest(lang)
        # The speech is paid for, and can stand as its own digest.
        with suppress(Problem):
            answer = speaker.read(
                "digest",
                reply,
                lambda: reply.model_construct(
                    points=[sentence.text for sentence in kept[: replies.MOST_POINTS]]
                ),
                folder=FOLDER,
                kind="digest",
                speech=prose.said.text,
            )
            # A summariser may only select: a figure of its own would count as the speaker's evidence.
            spoken = {figure.text for figure in prose.said.figures}
            summary = speaker.each(answer.value.points)
            if faithful := [said for said in summary if {f.text for f in said.figures} <= spoken]:
                return list(map(_argument, faithful)), prose
    return [prose], prose
