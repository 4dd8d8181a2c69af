"""The judge's card, and the single call that a backtest sets beside it."""

import hashlib
from collections.abc import Sequence
from itertools import groupby

from agents.desk import Desk
from agents.dossier import Dossier, delivered, dossier_of
from agents.plan import Job, Outcome
from agents.speaker import Speaker
from agents.stances import STANCES
from committee.debate import by_rules, guards, replies
from committee.debate.cards import record_of
from committee.debate.prompts import FOLDER
from committee.debate.records import CONFIDENCES, OPPONENT, Side, Speech, Verdict
from committee.striking import strike
from storage.market.records import Pack

TEMPERATURE = 0.2


def judge(desk: Desk, job: Job) -> Outcome:
    if not (dossier := dossier_of(job)).packs:
        return Outcome("")
    run = int(str(job.spec.params["run"]))
    return _decide(
        Speaker(desk, job, dossier), dossier, record_of(job, run), first_heard(dossier.packs[0], run)
    )


def judge_alone(desk: Desk, job: Job) -> Outcome:
    """The judge's model on the same pack with no debate, which shows what debating adds."""
    if not (dossier := dossier_of(job)).packs:
        return Outcome("")
    speaker = Speaker(desk, job, dossier)
    speaker.model = speaker.brief.model_for("judge")
    return _decide(speaker, dossier, [], None)


def first_heard(pack: Pack, run: int) -> Side:
    """Fixed by the pack, so that a retry reads the same prompt. Repeated debates alternate."""
    # Masked packs share a code, so the values are part of the seed.
    seed = f"{pack.code} {pack.as_of} {[fact.value for fact in pack.facts[-8:]]}"
    return "bull" if (hashlib.sha256(seed.encode()).digest()[0] + run) % 2 else "bear"


def _decide(speaker: Speaker, dossier: Dossier, record: Sequence[Speech], first: Side | None) -> Outcome:
    pack, job = dossier.packs[0], speaker.job
    reply = replies.decision(job.lang)
    answer = speaker.speak(
        "judge",
        reply,
        lambda: reply.model_construct(**by_rules.decision(pack, job.lang)),
        folder=FOLDER,
        temperature=TEMPERATURE,
        record=_in_order(record, first) if first else [],
        first=first,
    )
    decided = answer.value
    thesis, struck = strike(speaker.said(decided.thesis), (said for speech in record for said in speech.said))
    caps = (
        *(guards.debate_caps(record) if first else ()),
        *guards.data_caps(pack),
        *guards.thesis_caps(thesis, struck),
    )
    verdict = Verdict(
        card=job.card_id,
        model=answer.model,
        code=pack.code,
        name=pack.name,
        as_of=pack.as_of,
        stance=decided.stance,
        stated_confidence=decided.confidence,
        confidence=guards.capped(decided.confidence, caps),
        caps=caps,
        thesis=thesis,
        struck=struck,
        risks=speaker.each(decided.risks),
        to_verify=speaker.each(decided.to_verify),
        read_first=first,
    )
    return delivered(
        verdict, f"{STANCES[verdict.stance][job.lang]} · {CONFIDENCES[verdict.confidence][job.lang]}"
    )


def _in_order(record: Sequence[Speech], first: Side) -> list[Speech]:
    """Who leads changes with each round, so that neither side always has the first or the last word."""
    ordered: list[Speech] = []
    for number, speeches in groupby(record, key=lambda speech: speech.round):
        ordered += sorted(
            speeches, key=lambda speech: speech.side != (first if number % 2 else OPPONENT[first])
        )
    return ordered
