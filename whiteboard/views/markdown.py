"""A document as Markdown, in which nothing that a model wrote is markup."""

import re
from collections.abc import Iterable

from whiteboard.views.document import (
    Block,
    Bullets,
    Document,
    Evidence,
    Heading,
    Label,
    Line,
    Paragraph,
    Span,
)
from whiteboard.views.printable import printable

# Inline markup, and what turns a bare address, or the mark before it, into a link.
_INLINE = re.compile(r"[\\`*_\[\]<>|~#&$]|:(?=//)|(?<=www)\.|^\(|@(?=[\w-]+\.)")
# What would open a list or a rule at the start of a line.
_OPENING = re.compile(r"^(\d*)((?<=\d)[.)](?=\s|$)|(?<!\d)[-+=])")


def to_markdown(document: Document) -> str:
    return "\n\n".join([f"# {_escape(document.title)}", *map(_block, document.blocks)]) + "\n"


def _block(block: Block) -> str:
    if isinstance(block, Heading):
        return f"{'#' * block.level} {_inline(block.text)}"
    if isinstance(block, Paragraph):
        return _line(block.text)
    if isinstance(block, Bullets):
        return "\n".join(f"- {_line(item)}" for item in block.items)
    return "\n".join(map(_row, [block.headers, ["---"] * len(block.headers), *block.rows]))


def _row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(map(_escape, cells))} |"


def _line(line: Line) -> str:
    return _OPENING.sub(r"\1\\\2", _inline(line))


def _inline(line: Line) -> str:
    return "".join(map(_span, line)).strip()


def _span(span: Span) -> str:
    if isinstance(span, Label):
        return _escape(span.text) if span.tone == "quiet" else f"**{_escape(span.text)}**"
    if isinstance(span, Evidence):
        return f"{_escape(span.text)}[{_escape(span.mark[1:-1])}]"
    return _escape(span)


def _escape(text: str) -> str:
    return _INLINE.sub(r"\\\g<0>", re.sub(r"\s+", " ", printable(text)))
