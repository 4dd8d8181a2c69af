"""The chair rules on each point, blind to who spoke, and the minutes are drawn up."""

import re
from collections.abc import Callable, Collection

from agents.desk import Desk
from agents.dossier import delivered, output_of
from agents.findings import Said, says_something
from agents.plan import Job, Outcome
from agents.replies import one_of, shaped, some, words
from agents.roster import Roster
from agents.speaker import Speaker
from committee import by_rules, consensus, prompts
from committee.downgrade import may_stand
from committee.hearing import answers, heard
from committee.records import BARS, Consensus, Minutes
from committee.replies import Decision, Decisions, Ruling
from committee.striking import strike
from storage.text import Lang, Text

_SOMEONE = Text(zh="委员", en="member")
_SUMMARY = Text(zh="{} 条成立，{} 条存疑", en="{} upheld, {} disputed")


def rule(desk: Desk, job: Job) -> Outcome:
    speaker = Speaker(desk, job)
    listed = output_of(job, consensus.KEY, Consensus)
    assert listed
    hearings = {f"point_{number}": hearing for number, hearing in enumerate(heard(job, listed), 1)}
    ruling = speaker.speak(
        "ruling",
        _shape(hearings, job.lang),
        lambda: by_rules.ruling(speaker.dossier, hearings),
        folder=prompts.FOLDER,
        temperature=0.2,
        answers=answers(speaker),
        hearings=hearings,
        bars=BARS,
        blind=_blindfold(desk.roster, job.lang),
    ).value
    for label, hearing in hearings.items():
        decision: Decision = getattr(ruling.rulings, label)
        ruled = {"chair": decision.status, "reason": speaker.said(decision.reason)}
        hearings[label] = hearing.model_copy(update=ruled)
    conclusion = speaker.said(ruling.conclusion)
    written = says_something(conclusion)
    stands = written and may_stand(conclusion, ruling.relies_on, hearings)
    kept, struck = strike(conclusion, Minutes(hearings=tuple(hearings.values())).said)
    minutes = Minutes(
        hearings=tuple(hearings.values()),
        dissent=listed.dissent,
        conclusion=kept if stands and says_something(kept) else None,
        struck=struck if stands else (),
        withheld=written and not stands,
    )
    upheld = sum(hearing.status == "upheld" for hearing in minutes.hearings)
    return delivered(minutes, _SUMMARY[job.lang].format(upheld, len(hearings) - upheld))


def minutes_of(job: Job) -> Minutes:
    """The minutes among a job's parents. Without a ruling, every point that was listed is disputed."""
    if minutes := output_of(job, "ruling", Minutes):
        return minutes
    if not (listed := output_of(job, consensus.KEY, Consensus)):
        return Minutes()
    hearings = (h.model_copy(update={"bar": h.bar or "no_ruling"}) for h in heard(job, listed))
    return Minutes(hearings=tuple(hearings), dissent=listed.dissent)


def _blindfold(roster: Roster, lang: Lang) -> Callable[[Said], str]:
    """Marked text without analysts' names, for a speaker may introduce itself though told not to."""
    names = re.compile("|".join(re.escape(analyst.name[lang]) for analyst in roster), re.IGNORECASE)
    return lambda said: names.sub(_SOMEONE[lang], said.marked)


def _shape(labels: Collection[str], lang: Lang) -> type[Ruling]:
    decision = shaped(Decision, reason=words(200, lang))
    return shaped(
        Ruling,
        rulings=shaped(Decisions, **dict.fromkeys(labels, decision)),
        conclusion=words(450, lang),
        relies_on=some(one_of(labels), len(labels)),
    )
