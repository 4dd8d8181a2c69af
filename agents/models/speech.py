"""The words in a JSON reply, picked out while it is still arriving."""

import json
import re
from collections.abc import Callable, Iterator

from agents.models.protocol import Schema
from agents.models.shape import alternatives
from storage.text import storable

_PART = re.compile(
    r"\\u[dD][89abAB][0-9a-fA-F]{2}\\u[0-9a-fA-F]{4}|\\u(?![dD][89abAB])[0-9a-fA-F]{4}|\\[^u]|[^\\]",
    re.DOTALL,
)
# The longest escape, a surrogate pair.
_ESCAPE_CHARS = 12


class Speech:
    """Feed it a reply's pieces. It passes on the free-text fields, a line each."""

    def __init__(self, schema: Schema, say: Callable[[str], None]) -> None:
        self._spoken = set(_text_fields(schema, ""))
        self._say = say
        self._pending = ""
        # For each open bracket: the bracket, and the field that is being filled within it.
        self._open: list[tuple[str, str]] = []
        self._in_string = self._is_key = False

    def feed(self, piece: str) -> None:
        text = self._pending + piece
        at = 0
        words = []
        while at < len(text):
            if not self._open:
                start = text.find("{", at)
                if (think := text.find("<think", at)) >= 0 and not 0 <= start < think:
                    if (end := text.find("</think", think)) < 0:
                        break
                    at = end + 1
                    continue
                if start < 0:
                    break
                at = start
            if part := _PART.match(text, at):
                words.append(self._step(part[0]))
                at = part.end()
            elif len(text) - at < _ESCAPE_CHARS:
                break
            else:
                at += 1
        self._pending = text[at:]
        if said := "".join(words):
            self._say(storable(said))

    def _step(self, part: str) -> str:
        bracket, field = self._open[-1] if self._open else ("", "")
        if self._in_string:
            self._in_string = part != '"'
            if self._is_key:
                self._open[-1] = (bracket, field + _unescape(part) if self._in_string else field)
            elif field in self._spoken:
                return _unescape(part) if self._in_string else "\n"
        elif part == '"':
            self._in_string = True
            if self._is_key:
                self._open[-1] = (bracket, "")
        elif part in "{[":
            self._open.append((part, field))
            self._is_key = part == "{"
        elif part in "}]":
            self._open.pop()
        elif part in ":,":
            self._is_key = part == "," and bracket == "{"
        return ""


def _unescape(part: str) -> str:
    if len(part) == 1:
        return part
    try:
        return str(json.loads(f'"{part}"'))
    except ValueError:
        return part[1:]


def _text_fields(schema: Schema, name: str) -> Iterator[str]:
    for option in alternatives(schema):
        for field, part in option.get("properties", {}).items():
            yield from _text_fields(part, field)
        if "items" in option:
            yield from _text_fields(option["items"], name)
        if option.get("type") == "string" and not option.keys() & {"enum", "const", "pattern", "format"}:
            yield name
