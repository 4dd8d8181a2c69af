"""Which figures are governed by words that the checker does not know. Such a figure is never judged.

An unknown word may name an owner (苏州工厂), a time (旺季) or a basis (含税). Where it stands says which
questions it leaves open, and each stays open until the text answers it in known words.
"""

from collections.abc import Sequence

from agents.evidence.phrases import Phrase, names_subject, phrases
from agents.evidence.tokens import Token

Open = frozenset[str]
NOTHING: Open = frozenset()
WHO, WHEN, WHAT, HOW = "who", "when", "what", "how"
# WHOSE is WHO for one sentence. It leaves WHO_OR_WHEN, which either answer ends.
WHOSE, WHO_OR_WHEN = "whose", "who or when"
# These matter only to a change that names no base, and to a filed figure that names no period.
AGAINST, UNDATED = "against", "undated"
# Not a question: a remark brought in something that 其 or "its" may stand for.
_ANTECEDENT = "antecedent"
_PAST_SENTENCE = {each: each for each in (WHO, WHEN, WHAT, WHO_OR_WHEN, _ANTECEDENT)} | {WHOSE: WHO_OR_WHEN}
_WATCHED = frozenset(["narrows", "heading", "adjusted"])


def into_next_sentence(held: Open) -> Open:
    return frozenset(_PAST_SENTENCE[each] for each in held if each in _PAST_SENTENCE) if held else held


def unread(held: Open, unbased_change: bool, undated: bool) -> bool:
    """Whether a figure under these open questions cannot be judged."""
    matters = {_ANTECEDENT: False, AGAINST: unbased_change, UNDATED: undated}
    return any(matters.get(each, True) for each in held)


def qualifies(tokens: Sequence[Token]) -> bool:
    """Whether a sentence's last words put the figures before them on another basis: ", including VAT"."""
    return bool(tokens) and tokens[0].roles.get("opens") == HOW and "plain" not in tokens[0].roles


def under_line(tokens: Sequence[Token], text: str) -> Open:
    """What a line that is no heading leaves open for the lines below it."""
    return frozenset([WHO]) if Phrase(tokens, (), text).is_one_noun else NOTHING


def after_lead(held: Open, lead: Sequence[Token], text: str, figure: bool, heading: bool) -> Open:
    """The questions that are open after the words before a figure, or after a clause without one."""
    if not any(token.kind == "unknown" or _foreign(token) for token in lead):
        return _answered(held, lead)
    for phrase in phrases(lead, text, figure):
        held = _answered(held, phrase.tokens)
        last = phrase.tokens[-1] is lead[-1]
        if figure and last:
            held |= _governing(phrase) if any(phrase.unknown) else NOTHING
        else:
            caption = phrase.tokens[-1].caption or (heading and last)
            held |= _about_others(phrase, caption)
            held |= _preamble(phrase, caption) if any(phrase.unknown) else NOTHING
    return held


def after_trail(held: Open, trail: Sequence[Token], text: str) -> Open:
    """12亿元来自酱油 and "1.2bn at the Suzhou plant" are narrowed by what follows them."""
    for token in trail:
        roles = token.roles
        if token.kind == "unknown" or "division" in roles:
            return held | {WHAT}
        if token.whens:
            held -= {WHO_OR_WHEN}
        # In 25倍的市盈率并不便宜 the figure's phrase ends with its metric.
        named = "metric" in roles and not text[token.start - 1 : token.end + 1].isascii()
        if named or roles.get("link") == "turn" or "comment" in roles:
            break
    return held


def _foreign(token: Token) -> bool:
    roles = token.roles
    return not _WATCHED.isdisjoint(roles) or "other" in (roles.get("owner"), roles.get("metric"))


def _answered(held: Open, tokens: Sequence[Token]) -> Open:
    for token in tokens if held else ():
        roles = token.roles
        if names_subject(token):
            held -= {WHO, WHOSE, WHO_OR_WHEN, _ANTECEDENT}
        elif token.whens or "latest" in roles.get("aspect", ""):
            held -= {WHEN, WHO_OR_WHEN}
        elif "pronoun" in roles and _ANTECEDENT in held:
            held |= {WHOSE}
        if "metric" in roles:
            held -= {WHAT}
    return held


def _governing(phrase: Phrase) -> Open:
    """Unknown words in the figure's own phrase may be anything, unless known words after them say it all."""
    if phrase.has("metric", 0, phrase.unknown.index(True)):
        return frozenset([WHAT])
    found, rest = frozenset([WHOSE, WHEN, WHAT]), phrase.tokens[phrase.after_unknown :]
    if phrase.after_unknown == 1 and any(token.whens for token in rest[:2]):
        # 海天2024年营收
        found |= {WHO}
    elif rest and rest[0].roles.get("owner") == "self":
        # 苏州公司 is not the company.
        rest = rest[1:]
    return _answered(found, rest) | (_frames(phrase) & {HOW})


def _preamble(phrase: Phrase, caption: bool) -> Open:
    """Unknown words before the figure's own phrase. A remark is harmless, unlike a frame such as 在东南亚."""
    tokens, unknown = phrase.tokens, phrase.unknown
    found = _frames(phrase)
    # 恒立液压发布三季报
    reports = unknown[0] and phrase.has("verb", 1, 4) and not Phrase(tokens[:1], (), phrase.text).is_remark
    if reports or phrase.is_one_noun or (caption and phrase.is_name):
        found |= {WHO}
    # In 营收不错，研发也舍得花钱，达到12亿元 the talk has moved on from revenue.
    other_metric = unknown[0] and not phrase.gives_cause and not phrase.has("metric")
    for index, token in enumerate(tokens[1:], 1):
        if unknown[index - 1] and "metric" in token.roles:
            found, other_metric = found | {WHO_OR_WHEN}, True
        elif (
            unknown[index]
            and "within" in tokens[index - 1].roles
            and phrase.has("metric", max(0, index - 2), index)
        ):
            other_metric = True
    found = _answered(found, tokens[phrase.after_unknown :]) | {UNDATED}
    found |= {WHAT} if other_metric else NOTHING
    return found if any(map(names_subject, tokens)) else found | {_ANTECEDENT}


def _frames(phrase: Phrase) -> Open:
    """What the first and last words of a phrase, and a unit of time in it, say that it is."""
    if phrase.gives_cause:
        return NOTHING
    first, last = phrase.tokens[0].roles, phrase.tokens[-1].roles
    compares = "versus" in (first.get("link"), last.get("link"))
    found = [AGAINST] if compares else [first.get("opens", ""), last.get("closes", "")]
    return frozenset(filter(None, [*found, WHEN if phrase.names_time else ""]))


def _about_others(phrase: Phrase, caption: bool) -> Open:
    """A remark in known words, on something that no pack holds: 海外业务增长很快, 加上补贴."""
    tokens = phrase.tokens
    if tokens[0].roles.get("opens") == HOW and any(
        _foreign(token) and "narrows" not in token.roles for token in tokens[1:]
    ):
        return frozenset([HOW])
    if phrase.gives_cause:
        return NOTHING
    found = NOTHING
    for index, token in enumerate(tokens):
        if "division" in token.roles:
            found |= {WHO if caption else WHOSE}
        elif token.roles.get("owner") == "other" and phrase.has("metric", index, index + 8):
            found |= {WHAT, WHO_OR_WHEN}
        elif names_subject(token):
            found = NOTHING
    return found
