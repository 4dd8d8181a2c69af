"""From what a person types to a company."""

import re
import tomllib
from collections import defaultdict
from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path

from storage.errors import BadInput, NotFound, Unavailable
from storage.market.cells import exchange as exchange
from storage.market.cells import fold, split_code
from storage.market.records import Company
from storage.market.source import Source
from storage.text import joined

# Exchanges add these for risk, delisting, an ex-dividend day, a new listing or special share rights.
_MARKS = re.compile(r"^(?:S?\*?ST|XD|XR|DR|[NC](?=[一-鿿])|退市)|退$|-[UWD]+$")
_SHARE_CLASS = re.compile(r"(?<=[一-鿿])A$")
_CODE_IN_TEXT = re.compile(
    r"(?<![0-9])(?<![0-9][.,])[0-9]{6}(?![0-9]|[.,][0-9]|[元万亿手%]|股(?![票价东份权息]))"
)
_QUESTION = re.compile(r"[?!,。;]|[吗呢么嘛]|如何|怎样|是否|能否|为何|多少|哪|.值得|前景|^分析|^研究|(.)不\1")
_NAME_CODE = re.compile(r"(?P<name>\D+?)\(?(?P<code>[0-9]{6})(?:\.[A-Z]{2})?\)?")
_CODE_NAME = re.compile(r"(?:SH|SZ|BJ)?(?P<code>[0-9]{6})(?:\.[A-Z]{2})?[-(:,]?(?P<name>[^\d(]{2,8}?)\)?")
_LONGEST_NAME = 8


def tidy(name: str) -> str:
    """万  科Ａ as 万科A."""
    return "".join(fold(name).replace("\0", "").split())


def unmarked(name: str) -> str:
    """A name without today's marks, which would tell a past session what became of the company."""
    return _MARKS.sub("", tidy(name)) or name


def listed_names(source: Source) -> frozenset[str]:
    return frozenset(unmarked(company.name) for company in source.companies())


def _key(text: str) -> str:
    return tidy(text).upper()


@lru_cache(maxsize=16384)
def _stem(name: str) -> str:
    return _SHARE_CLASS.sub("", unmarked(name).upper())


@cache
def _vocabulary() -> tuple[dict[str, str], frozenset[str]]:
    data = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return data["short"], frozenset(data["ordinary"])


def _listed(companies: Sequence[Company], limit: int = 10) -> str:
    shown = ", ".join(f"{company.code} {company.name}" for company in companies[:limit])
    return shown + (f" … (+{len(companies) - limit})" if len(companies) > limit else "")


def _matches(companies: Sequence[Company], text: str) -> list[Company]:
    """The companies that match in the closest way that any does."""
    if code := split_code(text):
        return [c for c in companies if c.code == code[0] and code[1] in ("", exchange(c.code))]
    key = _key(text)
    if both := _NAME_CODE.fullmatch(key) or _CODE_NAME.fullmatch(key):
        return [c for c in companies if c.code == both["code"] and _stem(both["name"]) in _stem(c.name)]
    short = _vocabulary()[0].get(key)
    return (
        [c for c in companies if _key(c.name) == key]
        or [c for c in companies if _stem(c.name) == _stem(key)]
        or [c for c in companies if c.code == short]
        or [c for c in companies if len(key) > 1 and key in _key(c.name)]
    )


def _near(companies: Sequence[Company], text: str, limit: int) -> list[Company]:
    from rapidfuzz import process
    from rapidfuzz.distance import OSA

    digits = re.sub(r"\D", "", key := _key(text))
    choices = [c.code if len(digits) > 3 else _stem(c.name) for c in companies]
    hits = process.extract(
        digits if len(digits) > 3 else key,
        choices,
        scorer=OSA.normalized_similarity,
        score_cutoff=0.8 if len(digits) > 3 else 0.5,
        limit=limit,
    )
    return [companies[index] for _, _, index in hits]


def resolve(source: Source, text: str) -> Company:
    """The one company that a code, a name or a unique part of a name means."""
    companies, text = source.companies(), text.strip()[:60]
    found = _matches(companies, text)
    # With an exchange missing, 平安 would have one match, and perhaps not the one that was meant.
    key, short = _key(text), _vocabulary()[0]
    certain = any(c.code in key or c.code == short.get(key) or _stem(c.name) == _stem(key) for c in found)
    if len(found) < 2 and not certain and (causes := source.unlisted()):
        cause = joined(causes)
        raise Unavailable(
            f"股票列表不全，无法确定“{text}”是哪只股票：{cause.zh}。请稍后再试，或运行 whiteboard doctor。",
            f"The list of stocks is incomplete, so {text!r} cannot be identified: {cause.en}. "
            "Try again later, or run whiteboard doctor.",
        )
    if len(found) == 1:
        return found[0]
    if found:
        raise BadInput(
            f"“{text}”对应多家公司，请改用代码或全名：{_listed(found)}",
            f"{text!r} matches several companies. Give a code or a full name: {_listed(found)}",
        )
    zh, en = f"数据源中没有股票“{text}”。", f"The data source has no stock {text!r}."
    if near := _near(companies, text, 5):
        zh, en = f"{zh}是否指：{_listed(near)}", f"{en} Did you mean: {_listed(near)}"
    elif 0 < len(companies) <= 10:
        zh, en = f"{zh}现有：{_listed(companies)}", f"{en} It has: {_listed(companies)}"
    raise NotFound(zh, en)


def search(source: Source, text: str, limit: int = 10) -> list[Company]:
    """Companies for a search box, best first."""
    companies, key = source.companies(), _key(text[:60])
    if not key:
        return []
    partial = [c for c in companies if c.code.startswith(key) or key in _key(c.name)]
    found = list({c.code: c for c in _matches(companies, key) + partial}.values())
    return found[:limit] or _near(companies, key, limit)


def looks_like_stock(text: str) -> bool:
    """Whether a subject must resolve to a stock, so that a typo never becomes a paid question."""
    key = _key(text)
    if re.fullmatch(r"(SH|SZ|BJ)?[\d\W]*(SH|SS|SZ|BJ)?|\D{2,6}\(?[0-9]{6}(\.[A-Z]{2})?\)?", key):
        return not (_QUESTION.search(key) and re.search(r"[一-鿿]", key))
    if key.isascii():
        return len(text.split()) == 1 and len(key) <= 20
    # Listed names have at most five Chinese characters, so one slip of the hand gives six.
    return len(key) <= _LONGEST_NAME and len(re.findall(r"[一-鿿]", key)) <= 6 and not _QUESTION.search(key)


def is_stock(source: Source, text: str) -> bool:
    """As `looks_like_stock`, or a code and then a listed name. 600519 三季报点评 is a question."""
    if not (both := _CODE_NAME.fullmatch(_key(text))):
        return looks_like_stock(text)
    name = _stem(both["name"])
    return name in _vocabulary()[0] or any(_stem(company.name) == name for company in source.companies())


def mentioned(source: Source, text: str) -> list[Company]:
    """The companies that free text names by code, name or usual short form, in order of appearance."""
    companies = source.companies()
    by_code = {company.code: company for company in companies}
    short, ordinary = _vocabulary()
    forms: dict[str, list[Company]] = defaultdict(list)
    for company in companies:
        name, stem = _key(company.name), _stem(company.name)
        # What is left of *ST海洋 or 太阳能 is an everyday word, and names no one.
        for form in {name, stem if len(stem) > 2 else name} - ordinary:
            forms[form].append(company)
    for form, code in short.items():
        if code in by_code:
            forms.setdefault(form, [by_code[code]])

    text = fold(text).upper()
    hits = [(m.start(), by_code[m[0]]) for m in _CODE_IN_TEXT.finditer(text) if m[0] in by_code]
    start = 0
    while start < len(text):
        words = (text[start : start + size] for size in range(_LONGEST_NAME, 1, -1))
        word = next((word for word in words if word in forms or word in ordinary), " ")
        if len(forms.get(word, ())) == 1:
            hits.append((start, forms[word][0]))
        start += len(word)
    return list({company.code: company for _, company in sorted(hits, key=lambda hit: hit[0])}.values())
