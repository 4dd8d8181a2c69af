"""The day a document says it was published.

A date that is too early lets the future into a past session, so only a plain statement counts.
"""

import re
import unicodedata
from collections.abc import Iterable
from datetime import date

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = rf"(?:{'|'.join(_MONTHS)})[a-z]{{0,6}}\.?"
_NUMERAL = "[〇○零一二三四五六七八九十]"
_DAY = (
    r"(?<!\d)(?:(?:19|20)\d\d(?: ?[-/._年] ?\d\d? ?[-/._月] ?\d\d?(?: ?日)?|\d{4})"
    rf"|{_NUMERAL}{{4}}年{_NUMERAL}{{1,2}}月{_NUMERAL}{{1,3}}日"
    rf"|{_MONTH} \d\d?(?:st|nd|rd|th)?,? \d{{4}}|\d\d?(?:st|nd|rd|th)? {_MONTH},? \d{{4}})(?!\d)"
)
_LABEL = (
    r"(?:(?:发布|报告|公告|披露|发表|撰写|调研|会议|纪要)(?:日期|时间)|发布于"
    r"|^(?:日期|时间|date|dated)|(?<= )日期|published(?: on)?|(?:report|publication) date)"
)
_LABELLED = re.compile(rf"{_LABEL} ?[:|]? ?[\"']?({_DAY})", re.IGNORECASE)
_ALONE = re.compile(
    rf"(?:.{{0,30}}(?:董事会|监事会|研究报告|[|·]) ?)?({_DAY})(?: \d\d?:\d\d\S*)?", re.IGNORECASE
)
_QUARTER_ENDS = {(3, 31), (6, 30), (9, 30), (12, 31)}


def spelt_day(text: str) -> date | None:
    """`text` as a day, if it is one and cannot be read in two ways."""
    text = unicodedata.normalize("NFKC", text).strip().lower()
    if not re.fullmatch(_DAY, text):
        return None
    if text.isdigit():
        parts = [int(text[:4]), int(text[4:6]), int(text[6:])]
    elif month := re.search(_MONTH, text):
        day, year = re.findall(r"\d+", text)
        parts = [int(year), _MONTHS.index(month[0][:3]) + 1, int(day)]
    else:
        parts = [_number(part) for part in re.findall(rf"\d+|{_NUMERAL}+", text)]
    try:
        return date(*parts)
    except ValueError:
        return None


def dateline(text: str) -> date | None:
    """The latest day that is labelled, or stands alone, at the head or the foot of a text."""
    head, foot = (_lines(part) for part in (text[:3000], text[-1000:]))
    lines = head[:20] + foot[-6:]
    labelled = [spelt_day(match[1]) for line in lines for match in _LABELLED.finditer(line)]
    alone = _publication_days(match[1] for line in lines if (match := _ALONE.fullmatch(line)))
    return max([*filter(None, labelled), *alone], default=None)


def day_in_name(name: str) -> date | None:
    return max(_publication_days(re.findall(_DAY, name, re.IGNORECASE)), default=None)


def _publication_days(spellings: Iterable[str]) -> list[date]:
    # An unlabelled quarter end is the period reported on, which is published weeks later.
    return [day for day in map(spelt_day, spellings) if day and (day.month, day.day) not in _QUARTER_ENDS]


def _lines(text: str) -> list[str]:
    lines = unicodedata.normalize("NFKC", text).replace("*", "").splitlines()
    return [" ".join(line.split()).strip("#>-_()| ") for line in lines if line.strip()]


def _number(text: str) -> int:
    digits = text.translate(str.maketrans("〇○零一二三四五六七八九", "000123456789"))
    tens, ten, units = digits.partition("十")
    return int(tens or 1) * 10 + int(units.replace("十", "") or 0) if ten else int(digits)
