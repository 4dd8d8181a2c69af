"""Cutting checked text into sentences, and a speech written as prose into its own points."""

import re
from collections.abc import Iterator, Sequence
from typing import TypeVar

from agents.evidence.records import Figure, Quotation
from agents.findings import Said

T = TypeVar("T", Figure, Quotation)

_END = re.compile(r"[。！？；\n]+[”’]?\s*|[.!?;]\s+")
_ITEM = re.compile(
    r"(?:^|(?<=[。；：\n])|(?<=[.;:] ))[ \t]*(?:#+ |\*\*)?"
    r"(?:[1-9][.)](?!\d)|[1-9一二三四五六][、）]|[（(][1-9一二三四五六][）)]|第[一二三四五六][，、：,]|[①-⑥])"
    r"|^[ \t]*[-*•] ",
    re.MULTILINE,
)
_CONCLUSION = re.compile(
    r"(?:^|(?<=[。\n])|(?<=\. ))[ \t#*]*(?:结论|综上|总之|总结|in conclusion|conclusion|overall,)",
    re.IGNORECASE,
)


def sentences(said: Said) -> Iterator[Said]:
    """Each sentence with its own marks. They were made in context, which checking again would lose."""
    found: list[Figure | Quotation] = [*said.figures, *said.quotations]
    stops = (stop.end() for stop in _END.finditer(said.text))
    ends = [end for end in stops if not any(item.start < end <= item.end - 1 for item in found)]
    for start, end in zip([0, *ends], [*ends, len(said.text)], strict=True):
        if start < end:
            figures = _moved([f for f in said.figures if start <= f.start < end], -start)
            quotations = _moved([q for q in said.quotations if start <= q.start < end], -start)
            yield said.model_copy(
                update={"text": said.text[start:end], "figures": figures, "quotations": quotations}
            )


def joined(parts: Sequence[Said], like: Said) -> Said:
    text, figures, quotations = "", list[Figure](), list[Quotation]()
    for part in parts:
        figures += _moved(part.figures, len(text))
        quotations += _moved(part.quotations, len(text))
        text += part.text
    return like.model_copy(
        update={"text": text.rstrip(), "figures": tuple(figures), "quotations": tuple(quotations)}
    )


def split_conclusion(prose: str) -> tuple[str, str]:
    """The arguments, and the summing-up that ends them, which the judge must not see."""
    starts = [match.start() for match in _CONCLUSION.finditer(prose) if match.start()]
    return (prose[: starts[0]].strip(), prose[starts[0] :].strip()) if starts else (prose, "")


def own_points(prose: str, most: int) -> list[str]:
    """Its numbered or bulleted items, or nothing if it has none. No word is dropped."""
    lead, *items = (part.strip() for part in _ITEM.split(prose))
    items = [item for item in items if item]
    if len(items) < 2:
        return []
    items[0] = f"{lead} {items[0]}".strip()
    return [*items[: most - 1], *filter(None, [" ".join(items[most - 1 :])])]


def _moved(items: Sequence[T], by: int) -> tuple[T, ...]:
    return tuple(item.model_copy(update={"start": item.start + by, "end": item.end + by}) for item in items)
