"""Companies' English names, which no pack gives."""

import re
from collections.abc import Sequence

from anyascii import anyascii

from agents.evidence.cues import ELSEWHERE
from agents.evidence.vocabulary import vocabulary
from agents.evidence.when import read_period
from storage.market.names import unmarked
from storage.market.records import Pack

_CAPITALS = re.compile(r"[A-Z](?<![A-Za-z0-9][A-Z])[A-Za-z]{1,24}(?: [A-Z][A-Za-z]{1,24}){0,4}\b")
_NEXT = re.compile(r"(?P<owns>['’]s?(?![a-z]))| ?\((?:SH|SZ)?(?P<code>\d{6})| (?P<word>[a-z]+|[QH]\d|\d)")
_AFTER_PREPOSITION = re.compile(r"\b(?:[Aa]t|[Ff]or|of|than|vs\.?|versus|[Uu]nlike|[Pp]eer|[Rr]ival) $")


def english_names(text: str, packs: Sequence[Pack]) -> dict[str, str]:
    """The names in the text, in lower case, each with its pack's code or ELSEWHERE."""
    found: dict[str, str] = {}
    for match in _CAPITALS.finditer(text):
        parts = match.group().lower().split()
        while parts and _ordinary(parts[0]) and not _listed(parts):
            del parts[0]
        name = " ".join(parts)
        if not name or name in found:
            continue
        after = _NEXT.match(text, match.end())
        if code := _pack_of(parts, after["code"] if after else None, packs):
            found[name] = code
        elif _listed(parts) or _acts_as_name(text, match.end() - len(name), match.end(), after):
            found[name] = ELSEWHERE
    # "Moutai" is whatever "Kweichow Moutai (600519)" was.
    for name, code in list(found.items()):
        found |= {part: code for part in name.split() if code and part in found}
    return found


def _ordinary(word: str) -> bool:
    return word in vocabulary().lengths or read_period(f"{word} 1", 0) is not None


def _listed(parts: Sequence[str]) -> str | None:
    """The Chinese name of a company whose English one begins these words."""
    openings = (" ".join(parts[:end]) for end in range(len(parts), 0, -1))
    return next(filter(None, map(vocabulary().english.get, openings)), None)


def _pack_of(parts: Sequence[str], code: str | None, packs: Sequence[Pack]) -> str | None:
    listed = _listed(parts)
    openings = {"".join(parts[:end]) for end in range(1, len(parts) + 1)}
    for pack in packs:
        name = unmarked(pack.name)
        spelt = {anyascii(form).lower() for form in (name, name[:2], name[:3], name[2:]) if len(form) > 1}
        if code == pack.code or (name.startswith(listed) if listed else not spelt.isdisjoint(openings)):
            return pack.code
    return None


def _acts_as_name(text: str, start: int, end: int, after: re.Match[str] | None) -> bool:
    """A capital may only begin a sentence or a title's word, so the words around it decide."""
    roles = vocabulary().roles
    following = roles.get((after["word"] or "").lower(), {}) if after else {}
    if (after and (after["owns"] or after["code"])) or "verb" in following:
        return True
    name = text[start:end]
    if name.isupper():
        return False
    if after and after["word"] and " " in name:
        return not any("metric" in roles.get(part, {}) for part in name.lower().split())
    return bool(_AFTER_PREPOSITION.search(text, max(0, start - 8), start))
