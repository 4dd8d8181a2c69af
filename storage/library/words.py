"""Terms, and how well a passage answers a query.

Chinese is indexed by characters and their pairs, which needs no dictionary and misses no new word.
"""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from operator import add

LONGEST_QUERY = 600

_HAN = "\u3400-\u9fff"
_RUN = re.compile(rf"[{_HAN}]+|\d{{1,20}}(?:\.\d{{1,6}})?|[^\W\d_{_HAN}]{{1,30}}")
# A PDF breaks lines, and spaces out headings, in the middle of words.
_BROKEN = re.compile(rf"(?<=[{_HAN}])[ \n](?=[{_HAN}])|(?<=\d),(?=\d{{3}})")
_CLAUSE = re.compile(rf"[,;:?!。\n]|\.\s|(?<=[{_HAN}])\s|\s(?=[{_HAN}])")
# The words of asking, which say nothing about the subject.
_ASKING = re.compile(
    "有没有|为什么|怎么样|是不是|会不会|能不能|是否|能否|如何|怎样|怎么|为何|什么|多少|哪些|多大|多久|一下|以及|还是|关于"
    "|请问|麻烦|核对|核实|核查|复核|排查|分析师?|研究员|判断|看看|情况|相关|进一步|目前|最近|近期|这家|该公司|(?<![子母])公司"
    "|^(?:请|评估|确认|统计|查)|(?<![申聘])请|(?<![目标])的|(?<![中饱])和|(?<!参)与|[了吗呢或]"
)
# These only frame a subject, and are searched for when a clause holds nothing else.
_FRAMING = re.compile(
    "规模|对象|原因|影响|时间|数量|造成|导致|涉及|已经|最大|程度|水平|依据|变化|趋势|具体|何时|可能|存在"
)
_COMMON_WORDS = re.compile(
    "a|an|and|any|are|as|at|be|been|by|can|check|company|could|did|do|does|for|from|has|have|how|in|is|it|its|many"
    "|much|of|on|or|please|s|that|the|their|there|this|to|was|were|what|when|whether|which|who|why|will|with|would"
)
_ISSUER = re.compile(r"(.{2,24}?)(?::|关于|股份有限公司|\(|20\d\d)")


def terms_of(text: str) -> Counter[str]:
    found: Counter[str] = Counter()
    for run in _RUN.findall(_BROKEN.sub("", _fold(text))):
        found.update([*run, *map(add, run, run[1:])] if _is_han(run) else [_stem(run)])
    return found


class Query:
    """A query as units: a Chinese character, known by the pairs it is part of, or another word."""

    def __init__(self, text: str) -> None:
        clauses = (
            list(_units(_FRAMING.sub("的", clause))) or list(_units(clause))
            for clause in _CLAUSE.split(_fold(text[:LONGEST_QUERY]))
        )
        self._clauses = [units for units in clauses if units]
        self.terms = {term for units in self._clauses for unit in units for term in unit}

    def weigh(self, counts: Mapping[str, int], total: int) -> dict[str, float]:
        """Rarer terms weigh more. The offset keeps a library of a few passages from exaggerating that."""
        return {term: math.log(1 + (total + 20) / (counts.get(term, 0) + 1)) for term in self.terms}

    def is_met(self, held: Collection[str], weights: Mapping[str, float], title: str = "") -> bool:
        """Whether a passage that holds these terms bears on the query, or on one whole clause of it."""
        # Every filing names its issuer, so that name cannot show that it answers a question.
        issuer = _ISSUER.match(_fold(title))
        named = terms_of(issuer[1]) if issuer else Counter()
        clauses = [
            [u for u in units if not any(term in named for term in u)] or units for units in self._clauses
        ]
        whole = [unit for units in clauses for unit in units]
        size, share = _cover(whole, held, weights)
        if share >= 0.5 or (size >= 4 and share >= 0.3) or (size >= 8 and share >= 0.2):
            return True
        covers = (_cover(units, held, weights) for units in clauses)
        return any(size >= 4 and share >= 0.5 for size, share in covers)

    def score(self, held: Counter[str], weights: Mapping[str, float], length: int) -> float:
        """BM25, with a typical passage taken as 300 characters."""
        damping = 1.2 * (0.6 + 0.4 * length / 300)
        return sum(weights[term] * held[term] / (held[term] + damping) for term in self.terms)


def _cover(
    units: list[tuple[str, ...]], held: Collection[str], weights: Mapping[str, float]
) -> tuple[int, float]:
    """How many characters of the units are matched, and what share of their weight."""
    size, matched, total = 0, 0.0, 0.0
    for unit in units:
        width = 1 if _is_han(unit[0]) else 2
        # Of a character's two pairs, the commoner is likely its word, and the other an accident.
        weight = width * min(weights[term] for term in unit)
        total += weight
        if any(term in held for term in unit):
            size, matched = size + width, matched + weight
    return size, matched / total if total else 0.0


def _units(clause: str) -> Iterator[tuple[str, ...]]:
    runs = _RUN.findall(_BROKEN.sub("", clause))
    for run in runs:
        if not _is_han(run):
            if not _COMMON_WORDS.fullmatch(run):
                yield (_stem(run),)
        elif len(run) == 1 and len(runs) == 1 and run != "的":
            yield (run,)
        else:
            for word in _ASKING.split(run):
                pairs = list(map(add, word, word[1:]))
                yield from (tuple(pairs[max(0, at - 1) : at + 1]) for at in range(len(word)) if pairs)


def _fold(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def _is_han(run: str) -> bool:
    return "\u3400" <= run[0] <= "\u9fff"


def _stem(word: str) -> str:
    # The point is spelt out, because SQLite's index would split a term at it.
    return re.sub(r"(?<=[a-z]{3})(?:ies|ied|ing|ed|es|(?<!s)s|e|y)$", "", word).replace(".", "p")
