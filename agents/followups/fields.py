"""Requests among the fields of a JSON or YAML value."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from agents.followups import wording
from agents.roster import Roster

_CHAT_ROLES = ("user", "assistant", "system", "tool")


class Asked(NamedTuple):
    # Empty where the question is addressed to nobody, or names its colleague in its own words.
    name: str
    question: str


def key_of(label: object) -> str:
    return re.sub(r"[\W_]", "", str(label)).lower()


def asked_in(value: object, roster: Roster, listed: bool = False) -> Iterator[Asked]:
    """`listed` says that `value` sits under a key such as "followups"."""
    if isinstance(value, list):
        for item in value:
            yield from asked_in(item, roster, listed)
    elif isinstance(value, str) and listed:
        yield Asked("", value)
    elif isinstance(value, dict):
        fields = {key_of(key): item for key, item in value.items()}
        names = _texts(fields, wording.WHO)
        questions = _texts(fields, wording.WHAT) or (_texts(fields, wording.LOOSE_WHAT)[:1] if listed else [])
        if listed and not (names and questions):
            names, questions = _by_content(fields, roster) or (names, questions)
        if questions and (names or listed):
            if not _is_closed(fields):
                names = [name for name in names if name not in _CHAT_ROLES] if names else [""]
                yield from (Asked(name, question) for name in names[:4] for question in questions)
            return
        for key, item in value.items():
            label = str(key)[:80]
            if any(void.search(label) for void in (wording.EXAMPLE, wording.CLOSED, wording.WITHDRAWN)):
                continue
            if listed and roster.desk_of(label, exact=True):
                yield from (Asked(a.name or label, a.question) for a in asked_in(item, roster, True))
            else:
                yield from asked_in(item, roster, bool(wording.ASKING.search(label)))


def _texts(fields: Mapping[str, object], keys: re.Pattern[str]) -> list[str]:
    """The text under the first of `keys` that has any."""
    for key, value in fields.items():
        if keys.fullmatch(key):
            items = value if isinstance(value, list) else [value]
            if texts := [item.strip() for item in items if isinstance(item, str) and item.strip()]:
                return texts
    return []


def _by_content(fields: Mapping[str, object], roster: Roster) -> tuple[list[str], list[str]] | None:
    """Under keys of the model's own invention, one text names a desk and the longest other asks."""
    texts = [value for value in fields.values() if isinstance(value, str)]
    name = next((text for text in texts if roster.desk_of(text, exact=True)), None)
    others = [text for text in texts if text != name]
    return ([name], [max(others, key=len)]) if name and others else None


def _is_closed(fields: Mapping[str, object]) -> bool:
    status = " ".join(_texts(fields, wording.STATUS))[:80]
    answers = (value for key, value in fields.items() if wording.ANSWER.fullmatch(key))
    return (
        any(answer and answer not in ("false", "no", "null", "否") for answer in answers)
        or status == "完成"
        or bool(wording.CLOSED.search(status) or wording.WITHDRAWN.search(status))
    )
