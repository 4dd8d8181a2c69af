"""What code decides, whatever the chair says."""

from collections.abc import Collection, Mapping

from agents.evidence.marks import contradicted, evidence
from agents.findings import Said
from agents.speaker import says_something
from committee.records import Bar, Hearing, Minutes, Point


def bar(point: Point, challenge: Said | None, rebuttal: Said | None) -> Bar | None:
    """Why the point cannot be upheld. None leaves it to the chair, who may still find against it."""
    if contradicted(point.text):
        return "wrong_point"
    if not (challenge and says_something(challenge)):
        return "unchallenged"
    if not (rebuttal and says_something(rebuttal)):
        return "no_rebuttal"
    if contradicted(rebuttal):
        return "wrong_rebuttal"
    return None if evidence(rebuttal) else "no_evidence"


def may_stand(conclusion: Said, relies_on: Collection[str], hearings: Mapping[str, Hearing]) -> bool:
    """Whether a conclusion rests on upheld points alone. What the chair declares is not taken on trust."""
    upheld = {label: hearing for label, hearing in hearings.items() if hearing.status == "upheld"}
    if not relies_on or not set(relies_on) <= set(upheld) or contradicted(conclusion):
        return False
    sound = _facts(*Minutes(hearings=tuple(upheld.values())).said)
    return not any(
        # A chair who upheld the point wrote the conclusion believing it.
        hearing.chair == "upheld"
        or hearing.point.text.text.rstrip("。.") in conclusion.text
        or (_facts(hearing.point.text, hearing.rebuttal) - sound) & _facts(conclusion)
        for label, hearing in hearings.items()
        if label not in upheld
    )


def _facts(*texts: Said | None) -> set[tuple[str | None, tuple[str, ...]]]:
    return {(f.code, f.fact_ids) for said in texts if said for f in said.figures if f.fact_ids}
