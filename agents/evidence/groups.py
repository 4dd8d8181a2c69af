"""Shares a clause's words out among its figures."""

from collections.abc import Iterator, Sequence

from agents.evidence.cues import Cues, read_lead, read_trail
from agents.evidence.numbers import Number
from agents.evidence.tokens import Token


def groups(tokens: Sequence[Token], text: str) -> Iterator[tuple[list[Number], Cues]]:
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
