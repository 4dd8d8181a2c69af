"""Cuts a clause into phrases, and tells from their shape what the unknown words in them can be."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from agents.evidence.tokens import Token
from agents.evidence.vocabulary import vocabulary

# In Chinese characters. An English word counts as two.
_LONGEST_NAME = 8
_LONGEST_VERB = 3
_ARTICLES = ("a", "an", "the")


@dataclass(slots=True)
class Phrase:
    tokens: Sequence[Token]
    # For each token, whether it is not understood.
    unknown: Sequence[bool]
    text: str

    def said(self, index: int) -> str:
        return _said(self.tokens[index], self.text)

    def has(self, role: str, start: int = 0, end: int | None = None) -> bool:
        return any(role in token.roles for token in self.tokens[start:end])

    @property
    def after_unknown(self) -> int:
        """Where the words after the last unknown one begin."""
        return len(self.unknown) - self.unknown[::-1].index(True)

    @property
    def gives_cause(self) -> bool:
        first, last = self.tokens[0].roles, self.tokens[-1].roles
        return "cause" in (first.get("opens"), last.get("closes")) or last.get("link") == "turn"

    @property
    def is_remark(self) -> bool:
        """Whether it says something, and is not only a name."""
        said = self.text[self.tokens[0].start : self.tokens[-1].end].lower()
        return bool(vocabulary().remarks.search(said)) or any(
            names_subject(token)
            or not token.roles.keys().isdisjoint(("metric", "direction", "comment", "heading"))
            for token in self.tokens
        )

    @property
    def is_one_noun(self) -> bool:
        """One unknown word, too short to be a remark: 酱油."""
        if len(self.tokens) != 1 or self.tokens[0].kind != "unknown":
            return False
        return len(self.said(0)) in (2, 3) and not self.said(0).isascii() and not self.is_remark

    @property
    def is_name(self) -> bool:
        """Whether, as a caption, it would name what the figures are of: 减速器, 恒远传动分析, Bearings."""
        words = [index for index, token in enumerate(self.tokens) if not token.whens]
        sizes = [2 if self.said(index).isascii() else len(self.said(index)) for index in words]
        if not words or sum(sizes) > _LONGEST_NAME:
            return False
        # The 减速 of 减速器 is no word of its own.
        if sizes == [2, 1] and self.has("direction", 0, 1):
            return True
        titled = len(words) == 2 and sizes[0] == 4 and self.unknown[words[0]]
        return (titled or self.unknown[words[-1]]) and not self.is_remark

    @property
    def names_time(self) -> bool:
        """Whether the unknown words are a time: 2023年旺季 and 上轮牛市, but not 2024Q2是传统淡季."""
        tokens = self.tokens
        if len(tokens) > 1 and tokens[-2].whens and self.unknown[-1] and len(self.said(-1)) < 4:
            return True
        if any(token.whens and _said(after, self.text) in ("是", "was") for token, after in pairwise(tokens)):
            return False
        # With the character after each, since the 季 of 旺季 is a word of its own.
        words = (
            self.text[each.start : each.end + 1]
            for each, odd in zip(tokens, self.unknown, strict=True)
            if odd
        )
        timed = any(vocabulary().times.search(word.lower()) for word in words)
        return timed and (any(token.whens for token in tokens) or not self.is_remark)


def phrases(tokens: Sequence[Token], text: str, figure: bool) -> Iterator[Phrase]:
    """A new phrase begins after 但, 带动, 亮点是 or a colon. With `figure`, the last is that figure's own."""
    unknown = [_unknown(tokens, index, text) for index in range(len(tokens))]
    last = max(
        (index for index, each in enumerate(tokens) if "metric" in each.roles or each.whens), default=0
    )
    start = 0
    for end, token in enumerate(tokens[:last], 1):
        if token.caption or token.roles.get("link") == "turn" or "introduces" in token.roles:
            yield Phrase(tokens[start:end], unknown[start:end], text)
            start = end
    own = [unknown[index] or (figure and _out_of_place(tokens, index)) for index in range(start, len(tokens))]
    yield Phrase(tokens[start:], own, text)


def names_subject(token: Token) -> bool:
    return bool(token.roles.get("company")) or token.roles.get("owner") == "self"


def _said(token: Token, text: str) -> str:
    return text[token.start : token.end].lower()


def _filler(token: Token) -> bool:
    return ("plain" in token.roles and "within" not in token.roles) or token.roles.get("link") == "by"


def _unknown(tokens: Sequence[Token], index: int, text: str) -> bool:
    """Some words are harmless apart, and narrow a metric or period that they touch: 核心营收, 2023年前期."""
    token = tokens[index]
    if token.kind == "unknown":
        return not _is_verb(tokens, index, text)
    narrows = token.roles.get("narrows")
    if narrows is None or token.caption:
        return False
    if narrows != "metric" and index and tokens[index - 1].whens and tokens[index - 1].end == token.start:
        return True
    after = [each for each in tokens[index + 1 : index + 3] if _said(each, text) != "的"]
    return narrows != "period" and bool(after) and not after[0].roles.keys().isdisjoint(("metric", "base"))


def _out_of_place(tokens: Sequence[Token], index: int) -> bool:
    """Whether a known word has no business in a figure's own phrase: 回款12亿元, 补贴贡献净利润1亿元."""
    token = tokens[index]
    if token.roles.get("metric") == "other" and not token.caption:
        after = (each for each in tokens[index + 1 : index + 5] if not (_filler(each) or each.whens))
        return next(after, token).roles.get("metric", "other") not in ("other", "view")
    return "heading" in token.roles and not token.caption


def _is_verb(tokens: Sequence[Token], index: int, text: str) -> bool:
    """Whether its place shows an unknown word to be only a verb: 毛利率压到30%, "Lanxiu eked a profit"."""
    word, after = _said(tokens[index], text), tokens[index + 1 : index + 6]
    before = next((each for each in reversed(tokens[max(0, index - 4) : index]) if not _filler(each)), None)
    if word.isascii() and word.endswith(("ed", "ing", "s")):
        if (after and _said(after[0], text) in _ARTICLES) or (before and names_subject(before)):
            return True
    elif not word.isascii() and (len(word) > _LONGEST_VERB or vocabulary().denials.search(word)):
        return False
    if before is None or before.roles.keys().isdisjoint(("metric", "base")) or len(after) > 4:
        return False
    return any("reaches" in each.roles for each in after) and all(
        _filler(each) or not each.roles.keys().isdisjoint(("reaches", "direction", "bound")) for each in after
    )
