"""Checked text, sentence by sentence, so that one that rests on a doubtful figure can be struck."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

from agents.evidence.records import Figure, Quotation
from agents.findings import Said

T = TypeVar("T", Figure, Quotation)

_END = re.compile(r"[。！？；\n]+[”’]?\s*|[.!?;]\s+")


def doubtful(said: Said) -> list[Figure]:
    """Figures that are wrong or unsupported. One quoted from a document, or to deny it, is neither."""
    return [
        figure
        for figure in said.figures
        if figure.status in ("contradicted", "unverified") and not (figure.citation or figure.denied)
    ]


def strike(text: Said, earlier: Iterable[Said]) -> tuple[Said, tuple[Said, ...]]:
    """The text without its doubtful sentences, and those sentences.

    A figure that was doubtful earlier is struck too where the text words it as a forecast or a denial.
    """
    planted = {figure.text for said in earlier for figure in doubtful(said)}
    kept, struck = list[Said](), list[Said]()
    for sentence in sentences(text):
        repeats = any(
            f.text in planted and f.status != "verified" and not f.citation for f in sentence.figures
        )
        (struck if repeats or doubtful(sentence) else kept).append(sentence)
    return joined(kept, text), tuple(joined([sentence], text) for sentence in struck)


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


def _moved(items: Sequence[T], by: int) -> tuple[T, ...]:
    return tuple(item.model_copy(update={"start": item.start + by, "end": item.end + by}) for item in items)
