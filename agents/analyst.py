"""An analyst's two kinds of card: its own position, and its answer to a colleague."""

from pydantic import JsonValue

from agents import by_rules
from agents.desk import Desk
from agents.dossier import delivered, findings_of, output_of
from agents.findings import Finding, Reading
from agents.lookup import look_up
from agents.memory import comply
from agents.plan import Job, Outcome
from agents.referrals import READING, refer, requests_field
from agents.replies import one_of, shaped, some, words
from agents.speaker import Speaker
from agents.stances import HORIZON, STANCES
from storage.frozen import Frozen


class Position(Frozen):
    view: str
    analysis: str
    stance: str = ""
    risks: list[str] = []
    to_verify: list[str] = []
    # Read from the reply's text, which may hold them in any form.
    followups: JsonValue = None


class Response(Frozen):
    answer: str
    followups: JsonValue = None


def state_position(desk: Desk, job: Job) -> Outcome:
    speaker, lang = Speaker(desk, job), job.lang
    dossier = speaker.dossier
    assigned = job.spec.params.get("question")
    question = speaker.said(assigned) if isinstance(assigned, str) else None
    reading = dossier.readings.get(job.spec.key, Reading())
    if question and job.spec.params.get("added"):
        # The pack card knew nothing of an operator's card, and looked nothing up for it.
        reading = look_up(desk, speaker.brief, dossier, question.text, READING)
    if job.spec.key in (dossier.readers or ()):
        reading = Reading(facts=reading.facts, passages=dossier.pinned)
    shape = shaped(
        Position,
        view=words(110, lang),
        analysis=words(560, lang),
        risks=some(words(150, lang), 2),
        to_verify=some(words(150, lang), 2),
        stance=one_of(STANCES),
        followups=requests_field(speaker),
    )
    rejections = speaker.recall.rejections
    answer = speaker.speak(
        "analyst",
        comply.answering(shape, rejections, lang),
        lambda: comply.answering(Position, rejections, lang).model_validate(
            by_rules.position(dossier.packs, speaker.analyst, lang)
            | {"rejected": comply.by_rules(dossier.packs, rejections, lang)}
        ),
        horizon=HORIZON,
        reading=reading,
        earlier=findings_of(job, "analyst"),
        question=question,
    )
    position = answer.value
    view, analysis = speaker.said(position.view), speaker.said(position.analysis)
    referred = refer(speaker, answer.text)
    finding = Finding(
        card=job.card_id,
        analyst=speaker.analyst.id,
        model=answer.model,
        question=question.model_copy(update={"card": f"{job.session_id}.planner"}) if question else None,
        view=view,
        stance=next((stance for stance in STANCES if stance == position.stance), None),
        analysis=analysis,
        reckonings=tuple(
            comply.reckonings(rejections, getattr(position, "rejected", None), speaker.said, lang)
        ),
        risks=speaker.each(position.risks),
        to_verify=speaker.each(position.to_verify),
        referrals=referred.referrals,
        unread_requests=referred.unread,
    )
    return delivered(finding, view.marked, referred.cards)


def follow_up(desk: Desk, job: Job) -> Outcome:
    speaker = Speaker(desk, job)
    asker = output_of(job, str(job.spec.params["asker"]), Finding)
    assert asker
    referral = next(referral for referral in asker.referrals if referral.key == job.spec.key)
    answer = speaker.speak(
        "followup",
        shaped(Response, answer=words(320, job.lang), followups=requests_field(speaker)),
        lambda: Response(
            answer=by_rules.trend(speaker.dossier.packs, referral.question.text, referral.reading, job.lang)
        ),
        reading=referral.reading,
        context=asker.argument[0],
        question=referral.question,
    )
    text = speaker.said(answer.value.answer)
    referred = refer(speaker, answer.text)
    finding = Finding(
        card=job.card_id,
        analyst=speaker.analyst.id,
        model=answer.model,
        question=referral.question,
        asked_by=asker.analyst,
        analysis=text,
        referrals=referred.referrals,
        unread_requests=referred.unread,
    )
    return delivered(finding, text.marked, referred.cards)
