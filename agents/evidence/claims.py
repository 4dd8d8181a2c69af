"""Turns each number into a claim: whose, which metric, when, and whether a level, a change or a ratio."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from agents.evidence.cues import ELSEWHERE, Base, Cues
from agents.evidence.groups import groups
from agents.evidence.layout import Clause, lines
from agents.evidence.numbers import Number
from agents.evidence.tokens import Scanner
from agents.evidence.topic import Topic, inherit
from agents.evidence.when import When

_Item = TypeVar("_Item")
# How many characters may part a figure from a denial that names no speaker.
_BESIDE = 8


@dataclass(slots=True)
class Claim:
    number: Number
    cues: Cues
    # None for the subject.
    company: str | None
    metric: str | None
    when: When | None
    # How far away the period was named: 0 in this clause, 1 in this sentence, 2 before it.
    distance: int
    aspects: str
    base: Base | None
    # The base or direction of the change before this one, for a figure that names none.
    usual_base: Base | None
    direction: str | None
    # For a ratio: `metric` is the numerator.
    denominator: str | None = None
    denominator_when: When | None = None
    loss: bool = False
    aside: bool = False
    # A reading that may confirm the figure but is too unsure to refute it.
    doubt: bool = False
    # forecast, guidance, or "spillover" from a forecast earlier on.
    stance: str | None = None
    window: str | None = None
    # Reported as an opponent's figure.
    attributed: bool = False
    denied: bool = False


def read_claims(scanner: Scanner, original: str) -> list[Claim]:
    claims: list[Claim] = []
    title = section = above = Topic()
    for line in lines(scanner):
        topic = section.copy()
        if line.row:
            topic.metrics = above.metrics
        elif line.heading:
            topic = replace(title, unit=section.unit)
        start = before = len(claims)
        for index, sentence in enumerate(line.sentences):
            topic = topic.next_sentence() if index else topic
            first = len(claims)
            topic = _read_sentence(sentence, topic, claims, original)
            _deny(sentence, claims, first, before)
            before = first
        above = topic if line.row else section
        if line.heading:
            section = topic.next_sentence()
            # A heading's stance and owner hold for every line under it.
            if ELSEWHERE in topic.companies or "view" in topic.metrics:
                section.doubt, section.metrics = True, ()
            if not claims and not title.whens:
                title = Topic(whens=section.whens, aspects=section.aspects)
        elif len(claims) == start and topic.unit:
            section = replace(section, unit=topic.unit)
    return claims


def _read_sentence(sentence: Sequence[Clause], topic: Topic, claims: list[Claim], text: str) -> Topic:
    first = len(claims)
    outside = opening = topic.copy() if sentence and sentence[0].cell else topic
    inside = False
    for clause in sentence:
        if not clause.tokens:
            continue
        if clause.aside and not inside:
            outside, topic = topic, topic.copy()
        elif inside and not clause.aside:
            topic = outside
        inside = clause.aside
        if clause.cell:
            beside, topic = topic, opening.copy()
            topic.metrics, topic.whens, topic.aspects = beside.metrics, beside.whens, beside.aspects
        topic.distance = max(topic.distance, 1)
        topic.stance = topic.stance and ("guidance" if topic.stance == "guidance" else "spillover")
        for numbers, cues in groups(clause.tokens, text):
            new = _claims(numbers, cues, topic, clause)
            if "trailing" in cues.said and not clause.aside:
                _date_earlier(claims, first, new)
            claims.extend(new)
    return outside if inside else topic


def _date_earlier(claims: list[Claim], first: int, new: Sequence[Claim]) -> None:
    """In "revenue rose 5% to 12bn in Q3", the period at the end dates the whole sentence."""
    for claim in claims[max(first, len(claims) - 8) :]:
        if new and claim.distance == 2:
            claim.when, claim.distance, claim.aspects = new[0].when, 1, new[0].aspects


def _claims(numbers: Sequence[Number], cues: Cues, topic: Topic, clause: Clause) -> list[Claim]:
    said = cues.said
    if "direction" in said and not cues.metrics and not cues.whens and topic.bases:
        # 累计提升 sums up the change just described.
        cues.aspects = cues.aspects.replace("cumulative", "")
    inherited, inherited_when = topic.metrics, topic.whens
    if not cues.metrics and "implies" in said and (said["implies"] == "close" or not _holds_loss(topic)):
        cues.metrics = [said["implies"]]
    denominator = _denominator(cues, numbers, inherited)
    inherit(cues, topic, bool(numbers), denominator is not None)
    companies = cues.companies or topic.companies
    if not numbers:
        return []

    # Lists align by position with the one list that is as long.
    count = len(numbers)
    own_whens = topic.whens if cues.whens else ()
    lists = (cues.bases, cues.metrics, own_whens, cues.companies, topic.metrics, topic.whens, companies)
    aligned = next((items for items in lists if len(items) == count), None) if count > 1 else None

    def pick(items: Sequence[_Item], index: int) -> _Item | None:
        if not items:
            return None
        return items[index] if aligned is not None and items == aligned else items[-1]

    unclear = any(len(items) > 1 and items != aligned for items in (topic.metrics, topic.whens, companies))
    doubt = cues.doubt or cues.stranger or topic.doubt or unclear or (count > 1 and aligned is None)
    doubt = doubt or (topic.stale and not cues.metrics and not clause.cell)
    # In 增速为30%，二季度为25%, the second figure is a rate too.
    before = topic.previous.said
    if (
        "rate" in before
        and not cues.metrics
        and ("direction" not in said or cues.reached)
        and numbers[-1].kind == "percent"
        and not clause.cell
    ):
        said.setdefault("rate", before["rate"])
    direction = said.get("direction")
    if cues.relation == "from" and not cues.reached and "to" not in said:
        direction = direction if "rate" in said else None
    claims = []
    for index, number in enumerate(numbers):
        _complete(number, numbers[-1], said, topic)
        claim = Claim(
            number,
            cues,
            pick(companies, index),
            pick(topic.metrics, index),
            pick(topic.whens, index),
            topic.distance,
            topic.aspects + cues.aspects,
            pick(cues.bases, index),
            topic.bases[-1] if topic.bases else None,
            direction,
            loss=topic.loss,
            aside=clause.aside,
            doubt=doubt,
            stance=topic.stance,
            window=topic.window,
            denied=said.get("stance") == "not",
        )
        if denominator:
            claim.denominator, claim.doubt = denominator, cues.doubt or topic.doubt
            claim.denominator_when = cues.whens[-1] if cues.whens else None
            if not cues.numerator and inherited_when:
                claim.when = inherited_when[-1]
            claim.when = cues.numerator_when or claim.when
        if (
            number.kind != "bare"
            or number.step < 1
            or number.low > 1e4
            or clause.cell
            or (cues.metrics and not cues.doubt)
        ):
            claims.append(claim)
    if cues.bases:
        topic.bases = cues.bases
    topic.previous = cues
    return claims


def _holds_loss(topic: Topic) -> bool:
    """Whether 亏损 goes on about the kind of profit that the sentence has named."""
    return not topic.stale and any(metric.endswith("profit") for metric in topic.metrics)


def _denominator(cues: Cues, numbers: Sequence[Number], inherited: Sequence[str]) -> str | None:
    """The second metric of a ratio. `cues.metrics` is left holding the first."""
    said = cues.said
    if not numbers or not cues.metrics or numbers[-1].kind not in ("percent", "times", "bare"):
        return None
    if len(numbers) > 1 or cues.bases or cues.metrics[-1] in ("pe_ttm", "pb", "view"):
        return None
    if "rate" in said or ("direction" in said and not cues.reached):
        return None
    worded = cues.relation == "share" or said.get("link") in ("of", "ratio")
    if cues.numerator and (worded or len(cues.metrics) == 2):
        numerator = cues.numerator
    elif (
        inherited
        and not cues.numerator
        and (cues.relation == "share" or said.get("link") == "of" or "trailing_metric" in said)
    ):
        numerator = inherited[-1]
        if "direction" in said or not cues.metrics[-1].endswith(
            ("revenue", "profit", "assets", "equity", "cap")
        ):
            return None
    else:
        return None
    if numerator == cues.metrics[-1]:
        return None
    denominator, cues.metrics = cues.metrics[-1], [numerator]
    return denominator


def _complete(number: Number, last: Number, said: dict[str, str], topic: Topic) -> None:
    """Give a bare number the unit of its list or heading, and the bound that stands beside it."""
    number.bound = number.bound or said.get("bound")
    if number.kind != "bare":
        return
    if last.kind != "bare":
        number.kind, number.factor = last.kind, last.factor
    elif "unit" in said:
        kind, factor = said["unit"].split()
        number.kind, number.factor = kind, float(factor)
    elif topic.unit:
        number.factor = float(topic.unit.split()[1])


def _deny(sentence: Sequence[Clause], claims: list[Claim], first: int, previous: int) -> None:
    """Mark the figures that "is wrong" refers to. In "revenue is 14bn, so the bear is wrong", it is none."""
    tokens = (token for clause in sentence for token in clause.tokens)
    stances = {token.start: token.roles["stance"] for token in tokens if "stance" in token.roles}
    if not stances:
        return
    quoting = next((at for at, stance in stances.items() if stance == "claimed"), math.inf)
    for claim in claims[first:]:
        claim.attributed = quoting < claim.number.start
    at = next((at for at, stance in stances.items() if stance in ("wrong", "actual")), None)
    if at is None:
        return
    here = [claim for claim in claims[first:] if claim.number.start < at]
    for claim in here or claims[previous:first]:
        beside = bool(here) and stances[at] == "wrong" and at - claim.number.end <= _BESIDE and quoting > at
        claim.denied = claim.denied or claim.attributed or beside
