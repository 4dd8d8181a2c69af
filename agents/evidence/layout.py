"""Finds the clauses of prose, lists and tables. A table's cell becomes a clause led by its headings."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from agents.evidence.tokens import Scanner, Token
from agents.evidence.when import ENDS


@dataclass(slots=True)
class Clause:
    tokens: list[Token]
    # In brackets: it borrows from the clause before, and lends nothing to the one after.
    aside: bool = False
    cell: bool = False


@dataclass(slots=True)
class Line:
    sentences: list[list[Clause]]
    heading: bool = False
    row: bool = False


_LINE = re.compile(r"[^\n]+")
_RULE = re.compile(r"[ |:=+-]+")
_TITLE = re.compile(r" *(?:#|\*\*[^*]*\*\*:? *$|[一二三四五六七八九十]、)")
# A line that a PDF or an editor broke in the middle of a sentence.
_WRAPPED = re.compile(r"(?m)^[^\n|\t#]{29,}+(?<=[一-鿿a-z,，、])(?=\n[一-鿿a-z0-9](?![.)、]\D)[^\n|\t]*$)")
_NAMING = frozenset(["metric", "company", "owner"])
_MOST_COLUMNS = 64
_MOST_WORDS = 24


def lines(scanner: Scanner) -> Iterator[Line]:
    text = scanner.text
    header: list[list[Token]] | None = None
    for match in _LINE.finditer(text):
        content = match.group()
        if _RULE.fullmatch(content):
            continue
        tokens = scanner.line(*match.span())
        cells = _cells(tokens) if "|" in content or "\t" in content.strip() else []
        if not 1 < len(cells) <= _MOST_COLUMNS:
            header = None
            heading = bool(_TITLE.match(content)) or content.rstrip(" *").endswith(":")
            yield Line(_sentences(tokens), heading)
        elif _RULE.fullmatch(_next_line(text, match.end())) or not (header or _has_number(tokens)):
            header = [[token for token in cell if token.kind not in "(),."] for cell in cells]
            _date_changes(header)
        elif header and len(cells) <= len(header):
            yield Line([list(_row(header, cells))], row=True)
        else:
            yield Line(_sentences(tokens))


def unwrap(text: str) -> str:
    """The same text with broken lines joined by a space."""
    ends = [match.end() for match in _WRAPPED.finditer(text) if ":" not in match.group()[:16]]
    return " ".join(text[start + 1 : end] for start, end in pairwise([-1, *ends, len(text)]))


def _next_line(text: str, end: int) -> str:
    following = _LINE.match(text, end + 1)
    return following.group() if following and "|" in following.group() else ""


def _has_number(tokens: Sequence[Token]) -> bool:
    return any(token.number for token in tokens)


def _cells(tokens: Sequence[Token]) -> list[list[Token]]:
    cells: list[list[Token]] = [[]]
    for token in tokens:
        if token.kind == "|":
            cells.append([])
        else:
            cells[-1].append(token)
    if len(cells) > 2 and not cells[-1]:
        cells.pop()
    return cells


def _date_changes(header: list[list[Token]]) -> None:
    """A column of changes after several periods is about the latest, and by default against the other."""
    run: list[Token] = []
    ended = False
    for cell in header:
        period = next((token for token in cell if token.whens), None)
        changes = any(role in token.roles for token in cell for role in ("base", "rate", "earlier"))
        if period and not changes:
            run = [period] if ended else [*run, period]
            ended = False
        elif run and changes and not period:
            ordered = sorted(run, key=_order)
            if len(run) == 2 and not any("base" in token.roles or "earlier" in token.roles for token in cell):
                cell[:0] = [Token("word", run[0].start, run[0].end, {"link": "versus"}), ordered[0]]
            cell.insert(0, ordered[-1])
            ended = True


def _order(token: Token) -> tuple[int, int]:
    when = token.whens[0]
    return when.year or 0, when.month or ENDS.get(when.part or "", 12)


def _row(header: list[list[Token]], cells: list[list[Token]]) -> Iterator[Clause]:
    label: list[Token] = []
    seen_figure = False
    for heading, cell in zip(header, cells, strict=False):
        if not _has_number(cell):
            if not seen_figure:
                units = [token for token in heading if "unit" in token.roles]
                # A corner that holds only a name says whose table it is.
                corner = heading if [token.kind for token in heading] == ["unknown"] else []
                label += [*corner, *units, *(token for token in cell if token.kind not in "(),.")]
            continue
        seen_figure = True
        lead = [token for token in (*label[:_MOST_WORDS], *heading[:_MOST_WORDS]) if not token.number]
        # A row or column that the checker cannot name is some segment or other company.
        for part in (label[:_MOST_WORDS], heading[:_MOST_WORDS]):
            if part and all(token.kind == "unknown" or "plain" in token.roles for token in part):
                unknown = next((token for token in part if token.kind == "unknown"), None)
                if unknown:
                    lead.append(Token("company", unknown.start, unknown.end, {"company": ""}))
        kinds = [token.kind for token in cell]
        if kinds == ["(", "number", ")"] and (number := cell[1].number) and not number.signed:
            number.low, number.high, number.signed = -number.high, -number.low, True
            cell = [cell[1]]
        clauses = [clause for sentence in _sentences(cell) for clause in sentence]
        clauses[0].tokens[:0] = lead
        clauses[0].cell = True
        yield from clauses


def _sentences(tokens: Sequence[Token]) -> list[list[Clause]]:
    sentences = [[Clause([])]]
    aside_until = -1
    for index, token in enumerate(tokens):
        kind = token.kind
        if len(kind) > 1:
            sentences[-1][-1].tokens.append(token)
        elif kind == "(":
            closing = _closing(tokens, index)
            if (
                index > aside_until
                and _has_number(tokens[index:closing])
                and _glosses(sentences[-1][-1].tokens[-12:])
            ):
                aside_until = closing
                sentences[-1].append(Clause([], aside=True))
        elif kind == ")":
            if index == aside_until:
                sentences[-1].append(Clause([]))
        elif index < aside_until:
            sentences[-1].append(Clause([], aside=True))
        elif kind == ".":
            sentences.append([Clause([])])
        elif _lists_on(sentences[-1][-1].tokens, tokens[index + 1 : index + 3]):
            sentences[-1][-1].tokens.append(Token("word", token.start, token.end, {"link": "list"}))
        else:
            sentences[-1].append(Clause([]))
    if len(sentences) > 1 and len(sentences[-1]) == 1 and not sentences[-1][0].tokens:
        sentences.pop()
    return sentences


def _glosses(before: Sequence[Token]) -> bool:
    """Whether a bracket comments on the last figure, unlike the second one of 营收(16%)高于利润(15%)."""
    named = False
    for token in reversed(before):
        if token.number:
            return True
        if named and token.roles.get("link") in ("versus", "list", "turn"):
            break
        named = named or bool(token.whens) or not _NAMING.isdisjoint(token.roles)
    return False


def _lists_on(before: Sequence[Token], after: Sequence[Token]) -> bool:
    """Whether a comma stands inside a list of like items, as in "12.4, 13.5 and 10.8"."""
    if not before or len(after) < 2 or not (after[1].roles.get("link") == "list" or after[1].kind == ","):
        return False
    first, second = before[-1], after[0]
    if first.number and second.number:
        return first.number.kind in ("bare", second.number.kind)
    return ("metric" in first.roles and "metric" in second.roles) or first.kind == second.kind == "period"


def _closing(tokens: Sequence[Token], opening: int) -> int:
    nearby = range(opening + 1, min(len(tokens), opening + 40))
    return next((index for index in nearby if tokens[index].kind == ")"), opening)
