"""Says what is wrong with the shape of a request. pydantic says it only in English."""

from collections.abc import Mapping
from typing import Any

from storage.text import Lang, Text

_NOT_JSON = Text(
    zh="请求体应是有效的 JSON，并带上 Content-Type: application/json",
    en="body: Send valid JSON, with Content-Type: application/json",
)
# By pydantic's error type, or by its first word. The blanks are those of the error's context.
_CHINESE = {
    "missing": "必须填写",
    "extra_forbidden": "没有这个字段",
    "literal_error": "只能是 {expected}",
    "greater_than": "须大于 {gt}",
    "greater_than_equal": "不能小于 {ge}",
    "less_than_equal": "不能大于 {le}",
    "too_short": "至少 {min_length} 项",
    "too_long": "最多 {max_length} 项",
    "string_too_short": "至少 {min_length} 个字符",
    "string_too_long": "最多 {max_length} 个字符",
    "string_pattern_mismatch": "须符合 {pattern}",
    "string": "应是有效的文本",
    "int": "应是整数",
    "float": "应是数字",
    "finite": "应是有限的数字",
    "bool": "应是 true 或 false",
    "list": "应是列表",
    "model": "应是 JSON 对象",
}


def cause(error: Mapping[str, Any], lang: Lang) -> str:
    """Without the value, which may be large or secret."""
    kind, context = error["type"], error.get("ctx", {})
    if kind == "json_invalid" or isinstance(error.get("input"), bytes):
        return _NOT_JSON[lang]
    place = ".".join(str(part)[:60] for part in error["loc"][1:] or error["loc"])
    if lang == "zh" and (words := _CHINESE.get(kind) or _CHINESE.get(kind.partition("_")[0])):
        return f"{place}：{words.format_map(context)}"
    return f"{place}: {error['msg']}"
