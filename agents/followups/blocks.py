"""JSON in a reply, however it is fenced, punctuated or cut off."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

# json-repair is not linear, so it gets only so much of one reply.
REPAIR_BUDGET = 16_000
DEEPEST = 12

_START = re.compile(r"""(?:[\[［【]\s{0,80})?[{｛]\s{0,80}(?:["'“”‘「/#]|\w{1,30} ?[:：])""")
_FENCE = r"\n[ \t]{0,8}(?:```|~~~)"
# A quote closes a string only where JSON could go on, so quotes inside a question survive.
_GOES_ON = (
    r"""(?=[ \t]{0,80}(?:[,:：}\]｝］】\r\n]"""
    r"""|，\s{0,80}(?:["'“‘「}\]]|\w{1,30}[:：])|//|/\*|\#|$)|[ \t]{1,8}["'“])"""
)
_TOKEN = re.compile(
    rf"""(?:"|(?P<single>['‘])|(?P<curly>[“”「]))
        (?P<string>(?:\\.|(?!{_FENCE}|(?(single)['’]|(?(curly)["”“」]|["”](?<!”(?![}}\]]))))
        {_GOES_ON})[^\\])*+)(?P<closed>["'’”“」])?
      | (?P<comment>//[^\n]*|/\*[^*]*\*/)
      | (?P<end>```|~~~|\n[ \t]{{0,80}}\n(?=\w))
      | \w+ | \s | .""",
    re.VERBOSE | re.DOTALL,
)
_PUNCTUATION = str.maketrans("｛｝［］【】：，", "{}[][]:,")


class Block(NamedTuple):
    # None where it could not be read.
    value: object
    source: str


def split(text: str) -> Iterator[str | Block]:
    """The text as stretches of prose and blocks of JSON, in order."""
    position, budget = 0, REPAIR_BUDGET
    while start := _START.search(text, position):
        yield text[position : start.start()]
        plain, position, depth = _scan(text, start.start())
        value = None
        if depth <= DEEPEST:
            try:
                value = json.loads(plain, strict=False)
            except ValueError:
                if len(plain) <= budget:
                    budget -= len(plain)
                    value = _repair(plain)
        yield Block(value, text[start.start() : position])
    yield text[position:]


def _scan(text: str, start: int) -> tuple[str, int, int]:
    """The block at `start` in JSON's own punctuation, where it ends, and how deep it goes."""
    parts: list[str] = []
    depth = deepest = 0
    for token in _TOKEN.finditer(text, start):
        if token["end"]:
            return "".join(parts), token.start(), deepest
        if (string := token["string"]) is not None:
            if not token["closed"]:
                # Closing brackets show that only the quote was forgotten. Otherwise the words were cut off.
                whole = string.rstrip("}] \r\n")
                string = whole if "}" in string[len(whole) :] else ""
            escaped = re.sub(r'\\(["\\/bfnrtu])|\\(.)|"', _escape, string, flags=re.DOTALL)
            parts.append(f'"{escaped}"')
        elif not token["comment"]:
            parts.append(part := token[0].translate(_PUNCTUATION))
            depth += (part in ("{", "[")) - (part in ("}", "]"))
            deepest = max(deepest, depth)
            if depth == 0:
                return "".join(parts), token.end(), deepest
    return "".join(parts), len(text), deepest


def _escape(match: re.Match[str]) -> str:
    return match[0] if match[1] else match[2] or '\\"'


def _repair(plain: str) -> object:
    import json_repair

    try:
        return json_repair.loads(plain, skip_json_loads=True)
    except (ValueError, RecursionError):
        return None
