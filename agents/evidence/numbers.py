"""Numbers as people write them: value, unit, sign and precision."""

import re
from dataclasses import dataclass
from functools import cache

from agents.evidence.vocabulary import vocabulary


@dataclass(slots=True)
class Number:
    start: int
    end: int
    # In the unit as written. The two differ for a range.
    low: float
    high: float
    # One unit of the last digit. Zero for figures in words, which are ranges already.
    step: float
    # A key of [unit] in the vocabulary, or "bare".
    kind: str = "bare"
    factor: float = 1.0
    signed: bool = False
    bound: str | None = None
    # A word such as 翻倍, which is a change whatever stands before it.
    change: bool = False


_DIGITS = dict(zip("零一二三四五六七八九两", [*range(10), 2], strict=True))
_TENS = {"十": 10, "百": 100, "千": 1000}
NUMERALS = frozenset([*_DIGITS, *_TENS])
_NUMERAL = "[零一二三四五六七八九两十百千]{1,9}(?:点[零一二三四五六七八九]{1,3})?"
# 成长 and 成本 are words, not tenths.
_NOT_BEFORE = {"成": "(?![本为长交])"}
_WORDS = re.compile(
    rf"百分之(?P<percent>{_NUMERAL})|(?P<discount>[一二三四五六七八九]{{1,2}})折"
    rf"|(?P<tenths>[一二三四五六七八九两])成(?P<half>[半一二三四五六七八九](?![个年季]))?(?![本为长交])(?P<plus>多)?"
    rf"|(?P<value>{_NUMERAL})(?P<more>[余多])?(?P<unit>万亿元?|亿元?|万元|倍|个百分点)"
)


@cache
def _pattern() -> re.Pattern[str]:
    units = "|".join(
        re.escape(unit)
        + ("(?![a-z])" if unit[-1].isascii() and unit[-1].isalpha() else "")
        + _NOT_BEFORE.get(unit, "")
        for unit in sorted(vocabulary().units, key=len, reverse=True)
    )
    return re.compile(
        r"(?P<sign>[-+])?(?:(?P<currency>¥|rmb|cny|(?:us|hk)?\$|usd|hkd|eur|€) ?)?(?P<late>[-+])?"
        r"(?P<open>\((?=[\d,.]{1,24}\) ?[万亿元%mb]))?"
        r"(?P<digits>\d{1,3}(?:,\d{3}){1,6}(?!\d)|\d{1,20})(?:\.(?P<decimals>\d{1,20}))?(?(open)\))"
        rf"(?:th(?![a-z]))?(?P<more>[余多])?(?: {{0,3}}(?P<unit>{units}))?(?P<plus>多(?![少个年])|余元)?"
    )


def read_digits(text: str, start: int) -> Number | None:
    match = _pattern().match(text, start)
    if match is None:
        return None
    sign, currency, late, bracket, digits, decimals, more, unit, plus = match.groups()
    sign = sign or late or (bracket and "-")
    value = float(f"{digits.replace(',', '')}.{decimals or 0}") * (-1 if sign == "-" else 1)
    kind, factor = vocabulary().units[unit] if unit else ("bare", 1.0)
    if currency and kind in ("bare", "amount", "money"):
        kind = "money" if currency in ("¥", "rmb", "cny") else "foreign"
    step = 10.0 ** -len(decimals or "")
    bound = "over" if more or plus else None
    return Number(start, match.end(), value, value, step, kind, factor, bool(sign), bound)


def read_numerals(text: str, start: int) -> Number | None:
    match = _WORDS.match(text, start)
    if match is None:
        return None
    end = match.end()
    if digits := match["discount"]:
        value = _DIGITS[digits[0]] / 10 + _DIGITS.get(digits[1:], 0) / 100
        return Number(start, end, value, value, 10.0 ** -len(digits), "times")
    bound = "over" if match["more"] or match["plus"] else None
    if match["tenths"]:
        value = _DIGITS[match["tenths"]] + (_DIGITS.get(match["half"], 5) / 10 if match["half"] else 0)
        return Number(start, end, value, value, 0.3 if match["half"] else 0.6, "percent", 10, bound=bound)
    value, step = _value(match["percent"] or match["value"])
    kind, factor = vocabulary().units[match["unit"] or "%"]
    return Number(start, end, value, value, step, kind, factor, bound=bound)


def _value(numeral: str) -> tuple[float, float]:
    whole, _, decimals = numeral.partition("点")
    total = digit = 0
    for character in whole:
        if character in _TENS:
            total, digit = total + (digit or 1) * _TENS[character], 0
        else:
            digit = _DIGITS[character]
    fraction = sum(_DIGITS[character] / 10**place for place, character in enumerate(decimals, 1))
    return total + digit + fraction, 10.0 ** -len(decimals)


def as_range(first: Number, second: Number) -> Number | None:
    """The two as one range, where their units allow it. The unit may be written once."""
    scales = ("amount", "money")
    if first.kind not in ("bare", second.kind) and not (first.kind in scales and second.kind in scales):
        return None
    own_scale = first.kind != "bare" and first.factor != 1
    ratio = first.factor / second.factor if own_scale else 1
    low, high = sorted((first.low * ratio, second.low))
    step, signed = min(first.step * ratio, second.step), first.signed or second.signed
    return Number(first.start, second.end, low, high, step, second.kind, second.factor, signed)
