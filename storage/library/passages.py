"""A text cut into passages small enough to quote in a prompt."""

import re
from collections.abc import Iterator

LONGEST = 400
# Where to cut, best first: a paragraph, a sentence, a line, a clause, a word. A figure is never cut.
_BREAKS = [
    re.compile(pattern)
    for pattern in (
        r"\n\n|\n(?=#)",
        r"[。！？；][”）]?|[.!?](?=\s)",
        r"\n",
        r"[，、]|[,;](?=\s)",
        r"\s",
        r"[^\d.,-](?=\d)",
    )
]


def cut(text: str) -> Iterator[str]:
    start = 0
    while start < len(text):
        end = start + LONGEST
        if end < len(text):
            ends = (
                [match.end() for match in kind.finditer(text, start + LONGEST // 3, end)] for kind in _BREAKS
            )
            end = next((found[-1] for found in ends if found), end)
        if passage := text[start:end].strip():
            yield passage
        start = end
