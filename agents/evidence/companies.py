"""Which companies a text names, and whether it calls the subject by another's name."""

import re
import tomllib
from collections.abc import Collection, Sequence
from functools import cache
from importlib.resources import files

from agents.evidence.cues import ELSEWHERE
from agents.evidence.tokens import Scanner, fold
from agents.evidence.vocabulary import vocabulary
from storage.market.names import unmarked
from storage.market.records import Pack

_CHINESE = re.compile(r"[一-鿿]{3,}")
_CODE = r"(?:股票代码|证券代码|代码)?:? ?(?:sh|sz|bj)?{}(?:\.[a-z]{{2}})?"
_LONGEST = 6


def _forms(pack: Pack) -> list[str]:
    name = fold(unmarked(pack.name)).removesuffix("a")
    short = {name[:2], name[2:], name[-2:]} if not name.isascii() else set()
    known = vocabulary().roles
    return [form for form in (fold(pack.name), name, *short) if len(form) > 1 and form not in known]


def listed_in(text: str, names: Collection[str]) -> list[str]:
    """The listed names in the text, in order. Two characters are too often an ordinary word."""
    if not names:
        return []
    listed = names if isinstance(names, set | frozenset | dict) else set(names)
    found = (
        run[start : start + size]
        for run in _CHINESE.findall(text)
        for start in range(len(run) - 2)
        for size in range(3, _LONGEST + 1)
        if run[start : start + size] in listed
    )
    return [name for name in dict.fromkeys(found) if name not in _ordinary()]


@cache
def _ordinary() -> frozenset[str]:
    """Listed names that are everyday words too, such as 值得买 and 机器人."""
    words = files("storage.market").joinpath("names.toml").read_text("utf-8")
    return frozenset(tomllib.loads(words)["ordinary"])


def directory(packs: Sequence[Pack], others: Sequence[str]) -> dict[str, str]:
    """Each name, short name and code, with the code of its pack."""
    found = dict.fromkeys(others, ELSEWHERE)
    short: dict[str, str] = {}
    for pack in packs:
        for form in (pack.code, *_forms(pack)):
            short[form] = pack.code if short.get(form, pack.code) == pack.code else ELSEWHERE
    # 茅台集团 is the listed company's parent.
    return found | {f"{form}集团": ELSEWHERE for form in short if not form.isascii()} | short


def wrong_names(scanner: Scanner, packs: Sequence[Pack], listed: Sequence[str]) -> tuple[str, ...]:
    text = scanner.text
    others = [name for name in listed if scanner.companies[name] == ELSEWHERE]
    wrong: list[str] = []
    for pack in packs:
        if pack.code not in text:
            continue
        code = _CODE.format(re.escape(pack.code))
        beside = rf"([一-鿿]{{2,12}})a?\** ?\( ?{code} ?\)|(?<!\d){code} ?\( ?([一-鿿]{{2,8}})a? ?\)"
        for match in re.finditer(beside, text):
            words = match[1] or match[2]
            if not any(form in words for form in _forms(pack)[:2]) and not words.endswith(
                tuple(_forms(pack))
            ):
                named = next((name for name in others if words.endswith(name)), None)
                wrong.append(named or _unlisted_name(words))
        wrong += [name for name in others if re.search(rf"{name} ?{code}|(?<!\d){code} ?{name}", text)]
    if packs and others and not any(form in text for form in _forms(packs[0])):
        wrong += [name for name in others[:1] if _stands_in(name, scanner)]
    return tuple(dict.fromkeys(filter(None, wrong)))


def _unlisted_name(words: str) -> str:
    """The end of the words before a code, if that can be a name and not 该公司 or 白酒龙头."""
    name = words[-4:]
    roles = vocabulary().roles
    ending = roles.get(name[-2:], {})
    return name if len(name) > 2 and (not ending or "suffix" in ending) and "的" not in name else ""


def _stands_in(name: str, scanner: Scanner) -> bool:
    """Whether a text that never names its subject treats this company as the subject, not as a comparison."""
    text = scanner.text
    at = text.index(name)
    if re.match(r" ?\(?[a-z]{0,2}\d{6}", text[at + len(name) : at + len(name) + 12]):
        return False
    end = re.compile(r"[。\n]|$").search(text, at)
    for token in scanner.line(max(0, at - 200), min(end.start() if end else at, at + 200)):
        roles, before = token.roles, token.start < at
        if roles.get("owner") == "peers" and before:
            return False
        if before and (roles.get("owner") in ("self", "other") or roles.get("link") in ("versus", "list")):
            return False
        if not before and token.kind == "company" and token.start > at:
            return False
    return True
