"""What one card wrote, with its figures marked, whatever the card's kind."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any

from pydantic import JsonValue

from agents.findings import Said
from agents.stances import STANCES
from committee.debate.records import CONFIDENCES
from committee.records import BARS, STATUSES, Hearing
from storage.market.records import Pack
from storage.text import Lang, Text
from whiteboard.flows.result import cite, studied
from whiteboard.views.document import Block, Label, Line, section
from whiteboard.views.sources import Sources
from whiteboard.views.wording import words_of

_CHOICES: dict[str, Mapping[Any, Text]] = {"stance": STANCES, "confidence": CONFIDENCES}


def output(session_id: str, value: JsonValue, packs: Sequence[Pack], lang: Lang) -> list[Block]:
    words = words_of("output", lang)
    texts = list(_texts(value, "said", words))
    figures = cite(said for _, said in texts if isinstance(said, Said))
    sources = Sources(session_id, [studied(pack, figures) for pack in packs], figures, lang)
    blocks: list[Block] = []
    for name, group in groupby(texts, itemgetter(0)):
        lines = [sources.spans(said) if isinstance(said, Said) else [Label(said[lang])] for _, said in group]
        blocks += section(words[name], lines)
    return blocks


def evidence(packs: Sequence[Pack], lang: Lang) -> Iterator[Block]:
    """What a pack card found."""
    words = words_of("output", lang)
    for pack in packs:
        signals: list[Line] = [
            [
                Label(signal.claim[lang], "warning" if signal.tone == "negative" else "plain"),
                " ",
                signal.text[lang],
            ]
            for signal in pack.signals
        ]
        yield from section(words["signals"].format(pack.name), signals)
        yield from section(words["missing"].format(pack.name), [[gap.text[lang]] for gap in pack.missing])


def _texts(value: JsonValue, name: str, words: dict[str, str]) -> Iterator[tuple[str, Said | Text]]:
    """Each checked text and each verdict, under the nearest field that has a heading."""
    if isinstance(value, list):
        for item in value:
            yield from _texts(item, name, words)
    elif isinstance(value, dict) and set(Said.model_fields) == set(value):
        if value["text"]:
            yield name, Said.model_validate(value)
    elif isinstance(value, dict):
        for field, part in value.items():
            named = field in words and field != "said" and name not in ("referrals", "reckonings")
            yield from _texts(part, field if named else name, words)
        if set(Hearing.model_fields) == set(value):
            # What stands, which is not always what the chair said.
            hearing = Hearing.model_validate(value)
            yield "ruling", STATUSES[hearing.status]
            if hearing.bar:
                yield "ruling", BARS[hearing.bar]
    elif value in _CHOICES.get(name, ()):
        yield name, _CHOICES[name][value]
