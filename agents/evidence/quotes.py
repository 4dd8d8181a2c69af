"""Looks for quoted words and unverified figures in dated documents and announcements."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from agents.evidence.claims import Claim, read_claims
from agents.evidence.layout import unwrap
from agents.evidence.records import Citation, Quotation
from agents.evidence.tokens import Scanner, fold
from storage.library.records import Passage
from storage.market.records import Pack

_QUOTED = re.compile(r'“([^“”\n]{1,600})”|「([^「」\n]{1,600})」|"([^"\n]{1,600})"')
# Spacing and punctuation may differ, but not a number's point or sign.
_NOISE = re.compile(r"(?:(?!(?<=\d)\.\d|-\d|%)[\W_])+")
# In Chinese characters. Shorter words are found in any filing, and prove nothing.
_SHORTEST = 6
_NEARBY = 24

Source = tuple[Citation, str]


def sources(packs: Sequence[Pack], passages: Sequence[Passage]) -> list[Source]:
    """The texts that count as evidence. Past research and news never do."""
    found = [
        (
            Citation(
                document_id=each.document_id, title=each.title, published=each.published, page=each.page
            ),
            each.text,
        )
        for each in passages
        if each.origin != "research"
    ]
    for pack in packs:
        for notice in pack.announcements:
            identity = notice.url or f"{pack.code}/{notice.published}/{notice.title}"
            citation = Citation(document_id=identity, title=notice.title, published=notice.published)
            found.append((citation, f"{notice.title}\n\n{notice.body}"))
    return found


@lru_cache(maxsize=1024)
def _bare(text: str) -> str:
    return _NOISE.sub("", fold(text))


def quoted(text: str) -> list[re.Match[str]]:
    matches = _QUOTED.finditer(text)
    return [match for match in matches if len(_bare(match.group()).encode()) >= 3 * _SHORTEST]


def quotation(match: re.Match[str], found: Sequence[Source]) -> Quotation:
    words = _bare(match.group())
    citation = next((citation for citation, text in found if words in _bare(text)), None)
    return Quotation(
        text=match.group()[1:-1], start=match.start() + 1, end=match.end() - 1, citation=citation
    )


@lru_cache(maxsize=1024)
def _stated(text: str) -> dict[float, list[Claim]]:
    """A source's own claims, by the size of their number."""
    claims: dict[float, list[Claim]] = {}
    for claim in read_claims(Scanner(unwrap(fold(text)), {}), text):
        claims.setdefault(_size(claim), []).append(claim)
    return claims


def _size(claim: Claim) -> float:
    """Two digits of the value, under which a figure and its rounded forms meet."""
    return float(f"{abs(claim.number.low * claim.number.factor):.1e}")


def cite(claim: Claim, text: str, found: Sequence[Source]) -> Citation | None:
    """Where a source gives the same number for the same thing."""
    size = _size(claim)
    for citation, source in found:
        for other in _stated(source).get(size, ()):
            if _same_number(claim, other) and _same_thing(claim, text, other, source):
                return citation
    return None


def _same_number(claim: Claim, other: Claim) -> bool:
    ours, theirs = claim.number, other.number
    kinds = {ours.kind, theirs.kind} - {"bare"}
    if len(kinds) > 1 and not kinds <= {"money", "amount"}:
        return False
    half = ours.step * ours.factor * 0.5001
    pairs = ((ours.low, theirs.low), (ours.high, theirs.high))
    same = all(abs(abs(a) * ours.factor - abs(b) * theirs.factor) <= half for a, b in pairs)
    return same and _negative(claim) == _negative(other)


def _negative(claim: Claim) -> bool:
    falling = claim.direction == "down" and not claim.cues.reached
    return falling or claim.number.low < 0 or claim.cues.said.get("polarity") == "negative"


def _same_thing(claim: Claim, text: str, other: Claim, source: str) -> bool:
    if claim.base and other.base and claim.base != other.base:
        return False
    if claim.when and other.when and max(claim.distance, other.distance) < 2:
        pairs = zip(claim.when[:3], other.when[:3], strict=True)
        if any(ours and theirs and ours != theirs for ours, theirs in pairs):
            return False
    metrics = {(each.metric or "other").replace("net_profit", "profit") for each in (claim, other)}
    if len(metrics) > 1:
        return False
    if "other" not in metrics and not any(each.company == "" or each.unread for each in (claim, other)):
        return True
    # Neither names a metric of the company's own, so the words before the two numbers must agree.
    ours, theirs = set(_words(claim, text)), set(_words(other, source))
    return bool(ours) and len(ours & theirs) >= 0.6 * min(len(ours), len(theirs) or 1)


def _words(claim: Claim, text: str) -> Iterator[str]:
    """The English words and pairs of Chinese characters that name what the figure is of."""
    start = claim.number.start
    nearby = fold(text[max(0, start - 3 * _NEARBY) : start])
    nearby = re.split(r"[。;\n]", nearby)[-1]
    clauses = re.split(r"[，,]", nearby)
    words = "".join(clauses[-1:] if claim.cues.metrics or claim.cues.doubt else clauses[-2:])
    for token in Scanner(words, {}).line(0, len(words)):
        if token.kind == "unknown" or "metric" in token.roles or token.roles.get("owner", "self") != "self":
            word = words[token.start : token.end]
            yield from [word] if word.isascii() else (word[at : at + 2] for at in range(len(word) - 1))
