"""Cutting a speech that was written as prose into its own points."""

import re

from agents.findings import Said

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


def split_conclusion(prose: str) -> tuple[str, str]:
    """The arguments, and the summing-up that ends them, which the judge must not see."""
    starts = [match.start() for match in _CONCLUSION.finditer(prose) if match.start()]
    return (prose[: starts[0]].strip(), prose[starts[0] :].strip()) if starts else (prose, "")


def sums_up(point: Said) -> bool:
    return bool(_CONCLUSION.match(point.text)) and not (point.figures or point.quotations)


def own_points(prose: str, most: int) -> list[str]:
    """Its numbered or bulleted items, or nothing if it has none. No word is dropped."""
    lead, *items = (part.strip() for part in _ITEM.split(prose))
    items = [item for item in items if item]
    if len(items) < 2:
        return []
    items[0] = f"{lead} {items[0]}".strip()
    return [*items[: most - 1], *filter(None, [" ".join(items[most - 1 :])])]
