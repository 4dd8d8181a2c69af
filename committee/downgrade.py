"""What code decides, whatever the chair says."""

import re
from collections.abc import Collection, Mapping

from rapidfuzz.fuzz import partial_ratio

from agents.evidence.marks import contradicted, evidence
from agents.findings import Said, gist, says_something
from committee.records import Bar, Hearing, Minutes, Point

_CLAUSE = re.compile(r"[，。；！？]|[,.;!?]\s")
# A shorter clause, in bytes, is a turn of phrase and not a claim.
LEAST_CLAUSE = 15
# How alike, out of 100, a clause and its repetition are.
ALIKE = 80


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
    if not relies_on or not set(relies_on) <= set(upheld):
        return False
    if contradicted(conclusion) or conclusion.wrong_names:
        return False
    sound = _facts(*Minutes(hearings=tuple(upheld.values())).said)
    return not any(
        # A chair who upheld the point wrote the conclusion believing it.
        hearing.chair == "upheld"
        or _repeats(conclusion, hearing.point, [each.point for each in upheld.values()])
        or (_facts(hearing.point.text, hearing.rebuttal) - sound) & _facts(conclusion)
        for label, hearing in hearings.items()
        if label not in upheld
    )


def _repeats(conclusion: Said, disputed: Point, upheld: Collection[Point]) -> bool:
    """Whether it holds the point or a clause of it, nearly word for word, that no upheld point explains."""
    written, allowed = gist(conclusion.text), gist(" ".join(point.text.text for point in upheld))
    clauses = (gist(clause) for clause in _CLAUSE.split(disputed.text.text))
    return gist(disputed.text.text) in written or any(
        (alike := partial_ratio(clause, written)) >= ALIKE and alike > partial_ratio(clause, allowed) + 5
        for clause in clauses
        if len(clause.encode()) >= LEAST_CLAUSE
    )


def _facts(*texts: Said | None) -> set[tuple[str | None, tuple[str, ...]]]:
    return {(f.code, f.fact_ids) for said in texts if said for f in said.figures if f.fact_ids}
