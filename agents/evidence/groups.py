"""Shares a clause's words out among its figures."""

from collections.abc import Iterator, Sequence
from itertools import accumulate

from agents.evidence.cues import Cues, read_lead
from agents.evidence.numbers import Number
from agents.evidence.tokens import Token
from agents.evidence.trail import read_trail

_MULTIPLES = ("pe_ttm", "pb")


def groups(tokens: Sequence[Token], text: str) -> Iterator[tuple[list[Number], Cues]]:
    """Each figure or list of figures in a clause, with what its words say."""
    places = [index for index, token in enumerate(tokens) if token.number]
    if not places:
        yield [], read_lead(tokens, text)
        return
    start = position = 0
    while position < len(places):
        first = position
        cues = read_lead(tokens[start : places[first]], text)
        cues.continues = tokens[start].roles.get("link") == "list"
        position = _run(tokens, places, first, "list")
        # Two figures round an arrow are a start and an end, and more are a series.
        if position == first and (last := _run(tokens, places, first, "to")) > first + 1:
            position, cues.reached = last, True
        after = places[position] + 1
        position += 1
        arrow = (
            position < len(places)
            and places[position] == after + 1
            and tokens[after].roles.get("link") == "to"
        )
        if arrow and "direction" not in cues.said and not cues.bases:
            cues.relation, cues.reached, cues.starting = "from", False, True
        start = (
            _divide(tokens, after, places[position], cues, text) if position < len(places) else len(tokens)
        )
        if start > after:
            read_trail(cues, tokens[after:start], text)
        yield [number for index in places[first:position] if (number := tokens[index].number)], cues


def places_in_list(found: Sequence[tuple[list[Number], Cues]]) -> list[tuple[int, int]]:
    """Each group's first place in its list, and that list's length: 分别增长5%和下降3% is one list of two."""
    runs: list[list[int]] = []
    for numbers, cues in found:
        if runs and cues.continues and not (cues.metrics or cues.whens or cues.companies):
            runs[-1].append(len(numbers))
        else:
            runs.append([len(numbers)])
    places = []
    for run in runs:
        *starts, total = accumulate(run, initial=0)
        places += [(start, total) for start in starts]
    return places


def _run(tokens: Sequence[Token], places: Sequence[int], position: int, link: str) -> int:
    """The last of the figures from `position` on that have only this link between them."""
    while (
        position + 1 < len(places)
        and places[position + 1] == places[position] + 2
        and tokens[places[position] + 1].roles.get("link") == link
    ):
        position += 1
    return position


def _divide(tokens: Sequence[Token], start: int, end: int, cues: Cues, text: str) -> int:
    """Where the words after one figure end and those before the next begin."""
    # In 现价对应25倍PE和3倍PB, each multiple is named after its figure.
    multiple = start < end and tokens[start].roles.get("metric") in _MULTIPLES
    if multiple and cues.metrics == ["close"] and tokens[start - 1].end == tokens[start].start:
        return start + 1
    # In "a 3% drop in sales" and "142 million in profit", the figure's metric comes after it.
    opens = start + ("direction" in tokens[start].roles) if start < end else end
    if not cues.metrics and opens < end and text[tokens[opens].start : tokens[opens].end] in ("of", "in"):
        for index in range(opens + 1, min(end, opens + 3)):
            if "metric" in tokens[index].roles:
                return index + 1
    for index in range(start, end):
        token = tokens[index]
        roles = token.roles
        if "share" in roles.get("aspect", "") and index == start:
            return start + 1
        if roles.get("link") in ("list", "turn", "to", "from", "versus", "share") or "direction" in roles:
            return index
        if index == start and "after" not in roles and roles.get("link") != "of":
            english = text[token.start].isalpha() and text[token.start].isascii()
            if ("metric" in roles and cues.metrics) or not (english or "metric" in roles):
                return start
    # In 22倍市盈率对应15%的增速, the first figure has no metric but the one after it.
    named = "metric" in tokens[start].roles and not cues.metrics and end > start + 1
    return start + (named or "after" in tokens[start].roles) if start < end else start


def denominator_of(cues: Cues, numbers: Sequence[Number], inherited: Sequence[str]) -> str | None:
    """The second metric of a ratio. `cues.metrics` is left holding the first."""
    said = cues.said
    if not numbers or not cues.metrics or numbers[-1].kind not in ("percent", "times", "bare"):
        return None
    if len(numbers) > 1 or cues.bases or cues.metrics[-1] in (*_MULTIPLES, "view"):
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
