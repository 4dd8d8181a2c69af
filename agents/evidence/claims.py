"""Turns each number into a claim: whose, which metric, when, and whether a level, a change or a ratio."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from agents.evidence import scope
from agents.evidence.cues import ELSEWHERE, Base, Cues
from agents.evidence.groups import denominator_of, groups, places_in_list
from agents.evidence.layout import Clause, lines
from agents.evidence.numbers import Number
from agents.evidence.tokens import Scanner
from agents.evidence.topic import Topic, inherit
from agents.evidence.when import When
from storage.market.metrics import METRICS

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
    # What unknown words have left open about it.
    questions: scope.Open = scope.NOTHING
    # forecast, guidance, or "spillover" from a forecast earlier on.
    stance: str | None = None
    window: str | None = None
    # Reported as an opponent's figure.
    attributed: bool = False
    denied: bool = False
    # The period that a rate starts from, where the sentence named one before.
    origin: Base | None = None
    # How many periods before the last one of an undated series.
    back: int | None = None
    # An undated change, which is of the same period as the level before it.
    follows: bool = False
    # That level's period, once it has been verified.
    period: str | None = None

    @property
    def unread(self) -> bool:
        """Whether unknown words govern it, so that it can be neither confirmed nor refuted."""
        if not self.questions:
            return False
        metric = METRICS.get(self.metric or "")
        quoted = metric is not None and metric.kind == "market"
        moved = bool(self.direction) or "rate" in self.cues.said
        return scope.unread(
            self.questions, moved and not self.base, not (self.when or "latest" in self.aspects or quoted)
        )


def read_claims(scanner: Scanner, text: str) -> list[Claim]:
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
            topic = _read_sentence(sentence, topic, claims, text, line.heading)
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
        elif len(claims) == start and not line.row:
            left = scope.under_line(line.sentences[0][0].tokens, text)
            if left or topic.unit:
                section = replace(section, unit=topic.unit, unread=section.unread | left)
    return claims


def _read_sentence(
    sentence: Sequence[Clause], topic: Topic, claims: list[Claim], text: str, heading: bool
) -> Topic:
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
        earlier: list[Claim] = []
        found = list(groups(clause.tokens, text))
        for (numbers, cues), place in zip(found, places_in_list(found), strict=True):
            topic.unread = scope.after_lead(topic.unread, cues.lead, text, bool(numbers), heading)
            topic.unread = scope.after_trail(topic.unread, cues.trail, text)
            new = _claims(numbers, cues, topic, clause, place)
            if new and topic.whens and "trailing" in cues.said and not clause.aside:
                _date_earlier(claims, first, topic)
            elif cues.whens and not (numbers or cues.metrics or topic.stance) and clause is _last(sentence):
                _date_earlier(claims, first, topic, doubt=True)
            if not numbers and clause is _last(sentence) and scope.qualifies(cues.lead):
                for claim in claims[first:]:
                    claim.questions |= {scope.HOW}
            if topic.stance == "forecast" and earlier:
                # In "at 20x earnings it would be worth 17", the first figure is supposed too.
                earlier[-1].doubt = True
            claims.extend(new)
            earlier = new
    return outside if inside else topic


def _last(sentence: Sequence[Clause]) -> Clause:
    return next(clause for clause in reversed(sentence) if clause.tokens)


def _date_earlier(claims: list[Claim], first: int, topic: Topic, doubt: bool = False) -> None:
    """In "revenue rose 5% to 12bn in Q3", the period at the end dates the whole sentence."""
    for claim in claims[max(first, len(claims) - 8) :]:
        if claim.distance == 2 or claim.when is None:
            claim.when, claim.distance, claim.aspects = topic.whens[0], 1, topic.aspects
            claim.doubt = claim.doubt or doubt


def _claims(
    numbers: Sequence[Number], cues: Cues, topic: Topic, clause: Clause, place: tuple[int, int]
) -> list[Claim]:
    said = cues.said
    if "direction" in said and not cues.metrics and not cues.whens and topic.bases:
        # 累计提升 sums up the change just described.
        cues.aspects = cues.aspects.replace("cumulative", "")
    inherited, inherited_when = topic.metrics, topic.whens
    if not cues.metrics and "implies" in said and (said["implies"] == "close" or not _holds_loss(topic)):
        cues.metrics = [said["implies"]]
    denominator = denominator_of(cues, numbers, inherited)
    inherit(cues, topic, bool(numbers), denominator is not None)
    companies = cues.companies or topic.companies
    if not numbers:
        topic.previous = cues if "rate" in said else topic.previous
        return []

    count, aligned, series = len(numbers), None, False
    offset, total = (
        place if place[1] in (len(topic.metrics), len(topic.whens), len(companies)) else (0, count)
    )
    if topic.adjusted and "deducted_net_profit" not in topic.metrics:
        cues.blind = cues.doubt = True
    doubt = cues.doubt or topic.doubt
    if count > 1 or len(topic.metrics) > 1 or len(topic.whens) > 1 or len(companies) > 1:
        aligned, series, unclear = _align(numbers, total, cues, topic, companies)
        doubt = doubt or unclear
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
    direction = None if cues.starting or (series and "paced" in said) else said.get("direction")
    level = topic.previous.metrics and not (topic.previous.starting or topic.previous.earlier)
    follows = bool(level and cues.bases and not (cues.metrics or cues.aspects or topic.whens))
    claims = []
    for index, number in enumerate(numbers, offset):
        _complete(number, numbers[-1], said, topic)
        claim = Claim(
            number,
            cues,
            _pick(companies, index, aligned),
            _pick(topic.metrics, index, aligned),
            _pick(topic.whens, index, aligned),
            topic.distance,
            topic.aspects + cues.aspects,
            _pick(cues.bases, index, aligned),
            topic.bases[-1] if topic.bases else None,
            direction,
            loss=topic.loss,
            aside=clause.aside,
            doubt=doubt,
            questions=topic.unread,
            stance=topic.stance,
            window=topic.window,
            denied=said.get("stance") == "not",
            origin=topic.origin,
            back=count - 1 - index if series else None,
            follows=follows,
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
            or "percentile" in cues.aspects
            or (cues.metrics and not cues.doubt)
        ):
            claims.append(claim)
    if cues.bases and cues.starting and "rate" in said:
        topic.origin = cues.bases[-1] if cues.earlier else None
        topic.bases = () if cues.earlier else cues.bases
    elif cues.bases:
        topic.bases = cues.bases
    topic.previous = cues
    return claims


def _align(
    numbers: Sequence[Number], total: int, cues: Cues, topic: Topic, companies: Sequence[str]
) -> tuple[Sequence[object] | None, bool, bool]:
    """The one list that is as long as the figures, whether they are a series instead, and any doubt."""
    own_whens = topic.whens if cues.whens else ()
    lists = (cues.bases, cues.metrics, own_whens, cues.companies, topic.metrics, topic.whens, companies)
    aligned = next((items for items in lists if len(items) == total > 1), None)
    loose = len(numbers) > 1 and aligned is None
    alike = len({each.kind == "percent" for each in numbers if each.kind != "bare"}) < 2
    # 应收票据及应收账款 is neither of the two.
    cues.blind = cues.blind or (len(set(topic.metrics)) > 1 and topic.metrics != aligned)
    # 2022至2023年累计营收 is neither year's.
    changed = "rate" in cues.said or "direction" in cues.said
    cues.blind = cues.blind or (len(cues.whens) > 1 and total == 1 and not changed)
    return aligned, loose and alike, loose or any(items[1:] and items != aligned for items in lists[-3:])


def _pick(items: Sequence[_Item], index: int, aligned: Sequence[object] | None) -> _Item | None:
    if not items:
        return None
    return items[index] if aligned is not None and items == aligned else items[-1]


def _holds_loss(topic: Topic) -> bool:
    """Whether 亏损 goes on about the kind of profit that the sentence has named."""
    return not topic.stale and any(metric.endswith("profit") for metric in topic.metrics)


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
    stances = {
        token.start: token.roles["stance"]
        for clause in sentence
        for token in clause.tokens
        if "stance" in token.roles
    }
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
