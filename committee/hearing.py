"""One point's hearing: the devil's advocate challenges it, and its lead speaker answers."""

from agents.desk import Desk
from agents.dossier import delivered, findings_of, output_of
from agents.findings import Finding, Reading, Said
from agents.lookup import look_up
from agents.plan import Job, Outcome
from agents.replies import shaped, words
from agents.speaker import Speaker
from committee import by_rules, consensus, prompts
from committee.downgrade import bar
from committee.records import Challenge, Consensus, Hearing, Point
from committee.replies import Defence, Objection


def challenge(desk: Desk, job: Job) -> Outcome:
    speaker, (point, reading) = Speaker(desk, job), _point(job)
    objection = speaker.speak(
        "challenge",
        shaped(Objection, challenge=words(240, job.lang), falsifier=words(130, job.lang)),
        lambda: by_rules.objection(speaker.dossier.packs, point, job.lang),
        folder=prompts.FOLDER,
        reading=reading,
        answers=answers(speaker),
        point=point,
    ).value
    text = speaker.said(objection.challenge)
    reading = look_up(
        desk, speaker.brief, speaker.dossier, f"{point.text.text} {text.text}", consensus.READING
    )
    return delivered(
        Challenge(text=text, falsifier=speaker.said(objection.falsifier), reading=reading), text.marked
    )


def rebut(desk: Desk, job: Job) -> Outcome:
    speaker, (point, _) = Speaker(desk, job), _point(job)
    challenged = output_of(job, f"challenge-{job.spec.params['point']}", Challenge)
    assert challenged
    defence = speaker.speak(
        "rebuttal",
        shaped(Defence, rebuttal=words(320, job.lang)),
        lambda: by_rules.defence(speaker.dossier.packs, point, job.lang),
        folder=prompts.FOLDER,
        reading=challenged.reading,
        answers=answers(speaker),
        point=point,
        challenge=challenged.text,
    ).value
    text = speaker.said(defence.rebuttal)
    return delivered(text, text.marked)


def answers(speaker: Speaker) -> list[Finding]:
    """The follow-ups. They open each prompt that reads them, so a provider bills them in full once."""
    return [f for f in speaker.brief.findings if f.asked_by] + findings_of(speaker.job, "followup")


def heard(job: Job, listed: Consensus) -> list[Hearing]:
    """Each point with whatever its cards, which are this job's parents, managed to say."""
    hearings = []
    for number, point in enumerate(listed.points, 1):
        challenged = output_of(job, f"challenge-{number}", Challenge)
        text = challenged.text if challenged else None
        rebuttal = output_of(job, f"rebuttal-{number}", Said)
        hearings.append(
            Hearing(
                point=point,
                challenge=text,
                falsifier=challenged.falsifier if challenged else None,
                rebuttal=rebuttal,
                bar=bar(point, text, rebuttal),
            )
        )
    return hearings


def _point(job: Job) -> tuple[Point, Reading]:
    listed, number = output_of(job, consensus.KEY, Consensus), job.spec.params["point"]
    assert listed and isinstance(number, int)
    return listed.points[number - 1], listed.readings[number - 1]
