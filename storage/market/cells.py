"""Dates, numbers and stock codes as people and spreadsheets write them. Bad ones raise ValueError."""

import math
import re
import unicodedata
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import Literal

from storage.clock import SHANGHAI, day_of
from storage.market import periods

Order = Literal["dmy", "mdy"]

SCALES = {"万亿": 10**12, "亿": 10**8, "百万": 10**6, "万": 10**4, "千": 10**3}
_BLANKS = {
    "", "-", "--", "---", "—", "——", "–", "/", "na", "n/a", "#n/a", "nan", "nat", "null", "none", "false",
}  # fmt: skip
_NUMBER = re.compile(
    r"([+-]?)¥?([+-]?)((?:[1-9]\d{0,2}(?:,\d{3})+|[1-9]\d{0,2}(?: \d{3})+|\d*)(?:\.\d*)?(?:e[+-]?\d{1,2})?)"
    r" ?(万亿|亿|百万|万|千)?[元股倍%]?",
    re.ASCII,
)
_CLOCK = r"(?:[ T]+\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AP]M)?|,(?:周|星期)?[一二三四五六日])?"
_YEAR_FIRST = re.compile(rf"(\d{{4}}) ?[-/.年] ?(\d\d?) ?[-/.月] ?(\d\d?) ?[日号]?{_CLOCK}")
_COMPACT = re.compile(rf"(\d{{4}})(\d\d)(\d\d)(?:\.0+)?{_CLOCK}")
_YEAR_LAST = re.compile(rf"(\d\d?)[-/.](\d\d?)[-/.](\d{{4}}){_CLOCK}")
_ZONED = re.compile(r"\d{4}-\d\d-\d\d[ T][\d:.]+(?:Z|[+-]\d\d:?\d\d)")
_MONTH_NAMES = ("%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y")
_REPORT = re.compile(
    r"(\d{4})年?(?:(一季[报度]?)|(中报|半年[报度]?|上半年)|(三季报|前三季度)|(年报|年度|度|报))"
)
_CODE = re.compile(r"(?:(sh|sz|bj)[.#:]?)?([0-9]{6})(?:\.?(sh|ss|sz|bj|xshg|xshe))?")


def fold(text: str) -> str:
    return unicodedata.normalize("NFKC", text).strip()


def is_blank(text: str) -> bool:
    return fold(text).lower() in _BLANKS


def read_number(text: str, scale: int = 1) -> float | None:
    """The value times `scale`, unless the cell names its own unit."""
    text = fold(text).lower().replace("−", "-").removeprefix("'")
    if text in _BLANKS:
        return None
    if text.startswith("(") and text.endswith(")"):
        text = f"-{text[1:-1]}"
    match = _NUMBER.fullmatch(text)
    if not match or (match[1] and match[2]):
        raise ValueError(text)
    digits = match[1] + match[2] + match[3].replace(",", "").replace(" ", "")
    float(digits)  # For its ValueError, which Decimal does not raise.
    # Decimal keeps 1.1万 from becoming 11000.000000000002.
    value = float(Decimal(digits) * SCALES.get(match[4], scale))
    if not math.isfinite(value):
        raise ValueError(text)
    return value


def date_order(text: str) -> Order | None:
    """What a date such as 25/03/2024 proves about the others in its column."""
    if match := _YEAR_LAST.fullmatch(fold(text)):
        return "dmy" if int(match[1]) > 12 else "mdy" if int(match[2]) > 12 else None
    return None


def read_date(text: str, order: Order | None = None) -> date:
    text = fold(text)
    if match := _YEAR_FIRST.fullmatch(text) or _COMPACT.fullmatch(text):
        return date(*map(int, match.groups()))
    if match := _YEAR_LAST.fullmatch(text):
        first, second, year = map(int, match.groups())
        order = order or date_order(text)
        if order is None and first != second:
            raise ValueError(text)
        return date(year, second, first) if order == "dmy" else date(year, first, second)
    if _ZONED.fullmatch(text) and 1900 < int(text[:4]) < 9999:
        return day_of(datetime.fromisoformat(text))
    for layout in _MONTH_NAMES:
        try:
            return datetime.strptime(re.sub(r"[-,. ]+", " ", text), layout).replace(tzinfo=SHANGHAI).date()
        except ValueError:
            continue
    raise ValueError(text)


def read_day(text: str, order: Order | None = None) -> date:
    """A date in a table, where it may also be a spreadsheet's day number or the name of a report."""
    text = fold(text)
    if re.fullmatch(r"[3-6][0-9]{4}(\.[0-9]+)?", text):
        return date(1899, 12, 30) + timedelta(days=int(text[:5]))
    if period := periods.parse(text.upper()):
        return period.end
    if match := _REPORT.fullmatch(text):
        return periods.Period(int(match[1]), 1, (match.lastindex or 0) - 1).end
    return read_date(text, order)


def exchange(code: str) -> str:
    return "bj" if code.startswith(("92", "4", "8")) else "sh" if code.startswith(("6", "9")) else "sz"


def split_code(text: str) -> tuple[str, str] | None:
    """The six digits of 600519, 600519.SH or sh600519, and the exchange if one is written."""
    match = _CODE.fullmatch(fold(text).lower().replace(" ", ""))
    if not match:
        return None
    market = match[1] or match[3] or ""
    return match[2], {"ss": "sh", "xshg": "sh", "xshe": "sz"}.get(market, market)


def stock_code(text: str) -> str | None:
    """000001.SH is an index, and must not be taken for the bank 000001.SZ."""
    code = split_code(text)
    return code[0] if code and code[1] in ("", exchange(code[0])) else None


def read_code(text: str) -> str:
    """A code in a table. Spreadsheets drop its leading zeros, or wrap it to keep them."""
    text = fold(text).strip("='\"").removesuffix(".0")
    if code := stock_code(text.zfill(6) if text.isdigit() else text):
        return code
    raise ValueError(text)
