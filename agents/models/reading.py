"""From a reply's text to a typed value. Syntax is forgiven; meaning is never guessed."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from pydantic import ValidationError
from pydantic.json_schema import SkipJsonSchema

from agents.models.protocol import R, Reply, Schema
from agents.models.shape import alternatives, schema_of
from storage.errors import Problem, causes_of
from storage.frozen import Frozen
from storage.text import storable

# json-repair is slow on long broken text, and recurses.
MAX_REPAIR_CHARS = 50_000
MAX_DEPTH = 32
# A shorter bound belongs to a name or an id, which is wrong when cut.
MIN_PROSE_CHARS = 20
# Anything shorter, in place of JSON, is more likely a refusal or an error than a speech.
MIN_SPEECH_CHARS = 100

_THINK = re.compile(r"<think(?:ing)?>")
_THOUGHT = re.compile(r"</think(?:ing)?>")
_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"?|[{}\[\]]', re.DOTALL)
_SENTENCES = re.compile(r".*(?:[。！？；\n]|[.!?;](?=\s))", re.DOTALL)
_CLAUSES = re.compile(r".*(?=[，、]|,\s)", re.DOTALL)
_FIGURE_AT_END = re.compile(r"[-+]?\d[\d.,]*\s?(?:[十百千万亿]*|[A-Za-z]*)$")
_KEY = re.compile(r"""[{,，\n]\s*["'“]?([A-Za-z_]\w*)["'”]?\s*:""", re.ASCII)
_WIDE_COLON = re.compile(r'("[a-z_]+")：')


class Unusable(Problem):
    """The reply holds no value of the type that was asked for."""


class Blank(Unusable):
    def __init__(self) -> None:
        super().__init__("回复为空", "the reply is empty")


class CutOff(Unusable):
    def __init__(self) -> None:
        super().__init__("回复中途被截断，应写得更短", "the reply was cut off, and must be shorter")


class Prose(Frozen):
    """A reply type that is also of use when the model ignores its shape and simply writes."""

    prose: SkipJsonSchema[str] = ""


def read(reply: Reply, kind: type[R]) -> R:
    if reply.finish == "length":
        raise CutOff
    text = without_thinking(reply.text)
    if not text:
        raise Blank
    if issubclass(kind, Prose) and len(text) >= MIN_SPEECH_CHARS and "{" not in text and text[0] != "<":
        return kind.model_validate({"prose": _fit(text, {})})
    schema = schema_of(kind)
    found = [fields for span in _objects(text) if (fields := _fields(_load(span), schema)) is not None]
    if not found and text != "{}":
        raise Unusable("回复中没有所要求的 JSON 对象", "the reply holds no JSON object of the required shape")
    if any(other != found[0] for other in found):
        raise Unusable("回复含有多个不同的答案", "the reply holds several different answers")
    try:
        return kind.model_validate(_fit(found[0] if found else {}, schema))
    except ValidationError as error:
        causes = causes_of(error, 5)
        raise Unusable(f"字段不合要求（{causes}）", f"fields are wrong ({causes})") from None


def without_thinking(text: str) -> str:
    """What follows the model's thinking, whose opening tag some servers leave in the prompt."""
    text = text.strip()
    if text.startswith("{") and text.endswith("}") and _is_json(text):
        return text
    text = _THOUGHT.split(text)[-1]
    return _THINK.split(text)[0].strip()


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True


def _objects(text: str) -> Iterator[str]:
    """Each outermost {...}. One left open is refused here, because json-repair would close it."""
    end = 0
    while (start := text.find("{", end)) >= 0:
        depth = 0
        for token in _TOKEN.finditer(text, start):
            depth += (token[0] in "{[") - (token[0] in "}]")
            if depth > MAX_DEPTH:
                raise Unusable("回复嵌套过深", "the reply is nested too deeply")
            if depth == 0:
                end = token.end()
                break
        else:
            raise CutOff
        yield text[start:end]


def _load(span: str) -> object:
    try:
        return json.loads(span, strict=False, object_pairs_hook=_once_each, parse_constant=str)
    except ValueError:
        if len(span) > MAX_REPAIR_CHARS:
            return None
    import json_repair

    span = _WIDE_COLON.sub(r"\1:", span)
    if ":" not in span:
        return None
    with suppress(ValueError, RecursionError):
        value = json_repair.loads(span, skip_json_loads=True, strict=True)
        # Given a key twice, it keeps the last. A mended reply must have lost no field.
        if Counter(_KEY.findall(span)) <= Counter(_KEY.findall(json.dumps(value, ensure_ascii=False))):
            return value
    raise Unusable("回复不是有效的 JSON", "the reply is not valid JSON")


def _once_each(pairs: list[tuple[str, object]]) -> dict[str, object]:
    fields: dict[str, object] = {}
    for name, value in pairs:
        if fields.setdefault(name, value) != value:
            raise Unusable(f"字段 {name[:40]!r} 有两个不同的值", f"the field {name[:40]!r} has two values")
    return fields


def _fields(value: object, schema: Schema) -> dict[str, Any] | None:
    """The object that has the schema's fields, which may be wrapped as {"result": {...}}."""
    if not isinstance(value, dict):
        return None
    if value.keys() & schema.get("properties", value).keys():
        return value
    return _fields(next(iter(value.values())), schema) if len(value) == 1 else None


def _fit(value: Any, schema: Schema) -> Any:
    """Trim lists and prose to their bounds, which is cheaper than asking again."""
    options = [option for option in alternatives(schema) if option.get("type") != "null"]
    if len(options) != 1:
        return value
    schema = options[0]
    if isinstance(value, dict):
        return {name: _fit(part, schema.get("properties", {}).get(name, {})) for name, part in value.items()}
    if isinstance(value, list):
        return [_fit(item, schema.get("items", {})) for item in value[: schema.get("maxItems")]]
    if not isinstance(value, str):
        return value
    for choice in schema.get("enum", ()):
        if value not in schema["enum"] and str(choice).lower() == value.strip().lower():
            return choice
    # PostgreSQL stores no NUL.
    value = storable(value.replace("\0", ""))
    limit = schema.get("maxLength", 0)
    return _shorten(value, limit) if limit >= MIN_PROSE_CHARS and "pattern" not in schema else value


def _shorten(text: str, limit: int) -> str:
    """End at a sentence or a clause, and never inside a figure: 1741.44亿 cut short is another number."""
    # A server that enforces the bound stops at it, wherever that falls.
    if len(text) < limit or (len(text) == limit and not _FIGURE_AT_END.search(text)):
        return text
    head = text[: limit - 1]
    for boundary, mark in ((_SENTENCES, ""), (_CLAUSES, "…")):
        if (kept := boundary.match(head)) and kept.end() > limit // 2:
            return kept[0].rstrip() + mark
    return _FIGURE_AT_END.sub("", head) + "…"
