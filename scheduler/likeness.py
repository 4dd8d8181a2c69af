"""Whether two topics on one stock ask the same thing.

A wrong merge loses a question, and a missed one only costs a session. So wording may be added, dropped
or moved, but never exchanged: 毛利率 and 净利率 differ by one character.
"""

import re
import unicodedata
from collections import Counter
from functools import lru_cache

_FILLER = re.compile(
    r"请问|请|研究一下|分析一下|一下|到底|究竟|是否|能否|会不会|[的了吗呢吧啊]|'s\b|\b(?:please|the|an?|of|is|are)\b"
)
_SYNONYMS = {"为何": "为什么", "怎么样": "如何", "怎样": "如何"}
_WORD = re.compile(r"\d+(?:\.\d+)?|[a-z]+|[^\W\d_]")
# Words that change the question merely by being there.
_TELLING = re.compile(r"[\d.]+|[一二三四五六七八九十半不未无非没净毛总]|not?")
LEAST_SHARED = 0.8


@lru_cache(maxsize=2048)
def gist(question: str, code: str | None, name: str | None) -> tuple[str, ...]:
    """The question's words, without the stock's name or what is only manner."""
    text, name = (unicodedata.normalize("NFKC", each).lower() for each in (question, name or ""))
    # 茅台 stands for 贵州茅台.
    forms = [name[start:] for start in range(len(name) - 1)]
    for form in filter(None, (code, *forms)):
        text = re.sub(rf"(?:s[hz]|bj)?{re.escape(form)}(?:\.(?:s[hz]|bj))?", " ", text)
    for word, usual in _SYNONYMS.items():
        text = text.replace(word, usual)
    return tuple(_WORD.findall(_FILLER.sub(" ", text)))


def alike(one: tuple[str, ...], other: tuple[str, ...]) -> bool:
    shorter, longer = sorted((one, other), key=len)
    if len(shorter) < LEAST_SHARED * len(longer) or Counter(shorter) - Counter(longer):
        return False
    return list(filter(_TELLING.fullmatch, one)) == list(filter(_TELLING.fullmatch, other))
