"""Turns each number into a claim: whose, which metric, when, and whether a level, a change or a ratio."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from operator import attrgetter
from typing import TypeVar

from agents.evidence.cues import ELSEWHERE, Base, Cues, read_lead, read_trail
from agents.evidence.layout import Clause, lines
from agents.evidence.numbers import Number
from agents.evidence.tokens import Scanner, Token
from agents.evidence.when import When

_Item = TypeVar("_Item")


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
    denied: bool = False


_SILENCE = Cues()


@dataclass(slots=True)
class Topic:
    """What a clause inherits. Lists are replaced and never changed, so a copy may share them."""

    companies: Sequence[str] = ()
    metrics: Sequence[str] = ()
    whens: Sequence[When] = ()
    bases: Sequence[Base] = ()
    distance: int = 2
    aspects: str = ""
    window: str | None = None
    loss: bool = False
    doubt: bool = False
    stale: bool = False
    stance: str | None = None
    unit: str | None = None
    # What the previous figure of the sentence said, for a figure that follows it with no words of its own.
    previous: Cues = field(default_factory=lambda: _SILENCE)

    def copy(self) -> "Topic":
        # dataclasses.replace takes four times as long, and this runs for every line and cell.
        return Topic(*_FIELDS(self))

    def next_sentence(self) -> "Topic":
        elsewhere = ELSEWHERE in self.companies
        companies = () if elsewhere else self.companies
        stance = self.stance and "spillover"
        return Topic(
            companies,
            self.metrics,
            self.whens,
            (),
            2,
            self.aspects,
            None,
            self.loss,
            elsewhere or self.doubt,
            True,
            stance,
            self.unit,
        )


_FIELDS = attrgetter(*(each.name for each in fields(Topic)))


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
        for numbers, cues in _groups(clause.tokens, text):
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


def _groups(tokens: Sequence[Token], text: str) -> Iterator[tuple[list[Number], Cues]]:
    """Each figure or list of figures in a clause, with what its words say."""
    places = [index for index, token in enumerate(tokens) if token.number]
    if not places:
        yield [], read_lead(tokens, text)
        return
    start = position = 0
    while position < len(places):
        first = position
        while (
            position + 1 < len(places)
            and places[position + 1] == places[position] + 2
            and tokens[places[position] + 1].roles.get("link") == "list"
        ):
            position += 1
        cues = read_lead(tokens[start : places[first]], text)
        after = places[position] + 1
        position += 1
        arrow = (
            position < len(places)
            and places[position] == after + 1
            and tokens[after].roles.get("link") == "to"
        )
        if arrow and "direction" not in cues.said and not cues.bases:
            cues.relation, cues.reached = "from", False
        start = (
            _divide(tokens, after, places[position], cues, text) if position < len(places) else len(tokens)
        )
        if start > after:
            read_trail(cues, tokens[after:start], text)
        yield [number for index in places[first:position] if (number := tokens[index].number)], cues


def _divide(tokens: Sequence[Token], start: int, end: int, cues: Cues, text: str) -> int:
    """Where the words after one figure end and those before the next begin."""
    for index in range(start, end):
        token = tokens[index]
        roles = token.roles
        if roles.get("link") in ("list", "turn", "to", "from", "versus", "share") or "direction" in roles:
            return index
        if index == start and "after" not in roles and roles.get("link") != "of":
            english = text[token.start].isalpha() and text[token.start].isascii()
            if ("metric" in roles and cues.metrics) or not (english or "metric" in roles):
                return start
    return start + ("after" in tokens[start].roles) if start < end else start


def _claims(numbers: Sequence[Number], cues: Cues, topic: Topic, clause: Clause) -> list[Claim]:
    said = cues.said
    if "direction" in said and not cues.metrics and not cues.whens and topic.bases:
        # 累计提升 sums up the change just described.
        cues.aspects = cues.aspects.replace("cumulative", "")
    inherited, inherited_when = topic.metrics, topic.whens
    if not cues.metrics and "implies" in said and (said["implies"] == "close" or not _holds_loss(topic)):
        cues.metrics = [said["implies"]]
    denominator = _denominator(cues, numbers, inherited)
    _inherit(cues, topic, bool(numbers), denominator is not None)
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


def _inherit(cues: Cues, topic: Topic, figures: bool, ratio: bool) -> None:
    said = cues.said
    if cues.metrics:
        if cues.metrics != topic.metrics:
            topic.loss = False
            topic.window = topic.window if topic.distance == 0 or not topic.previous.metrics else None
            topic.aspects = (
                topic.aspects.replace("ttm", "")
                if topic.previous.metrics and cues.metrics[-1] in ("pe_ttm", "pb")
                else topic.aspects
            )
        topic.metrics, topic.stale = cues.metrics, False
    if "polarity" in said:
        topic.loss = said["polarity"] == "negative"
    if cues.whens and not (ratio and topic.whens and not cues.numerator):
        topic.whens = [_with_year(when, topic) for when in cues.whens]
        topic.distance, topic.aspects, topic.window = 0, cues.aspects, None
    elif "latest" in cues.aspects:
        topic.whens, topic.aspects, topic.window = (), cues.aspects, None
    elif "single" in cues.aspects or "cumulative" in cues.aspects or "ttm" in cues.aspects:
        # The TTM of PE(TTM) says nothing of the figures after it.
        if "pe_ttm" not in topic.metrics:
            topic.aspects = cues.aspects
    if "window" in said:
        topic.window = said["window"]
    if said.get("owner") == "self":
        topic.companies = () if ELSEWHERE in topic.companies else topic.companies
        topic.doubt = False
    if cues.companies and not cues.compared:
        # "As the industry recovered, revenue rose" is not about the industry.
        named = said.get("company") == ELSEWHERE or said.get("owner") == "rival"
        if figures or cues.metrics or ELSEWHERE not in cues.companies or named:
            topic.companies, topic.doubt = cues.companies, False
        else:
            topic.doubt = True
    elif cues.stranger and figures:
        topic.doubt = True
    stance = said.get("stance")
    if stance == "guidance" or (stance == "forecast" and topic.stance != "guidance"):
        topic.stance = stance
    elif stance == "actual" or ("latest" in cues.aspects and topic.stance == "spillover"):
        topic.stance = None
    if "unit" in said and not figures:
        topic.unit = said["unit"]


def _with_year(when: When, topic: Topic) -> When:
    if when.dated or not topic.whens or not topic.whens[-1].dated:
        return when
    last = topic.whens[-1]
    close = topic.distance < 2 and last.part not in (None, "FY") and last.borrowed != "earlier"
    borrowed = "sentence" if close else "earlier"
    return when._replace(year=last.year, years_ago=last.years_ago, borrowed=borrowed)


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
    """Mark the figures that "is wrong" refers to: those before it here, or else in the sentence before."""
    tokens = (token for clause in sentence for token in clause.tokens)
    stances = [(token.start, token.roles["stance"]) for token in tokens if "stance" in token.roles]
    quoting = False
    for at, stance in stances:
        if stance == "wrong" or (stance == "actual" and quoting):
            here = [claim for claim in claims[first:] if claim.number.start < at]
            for claim in here or claims[previous:first]:
                claim.denied = True
            return
        quoting = quoting or stance == "claimed"
