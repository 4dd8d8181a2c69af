"""Requests in plain sentences. Only clear ones are read; a doubtful one is left for a model."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from agents.followups import wording
from agents.followups.fields import Asked
from agents.followups.wording import ACT_EN, ACT_ZH, POLITE_ZH
from agents.roster import TITLES_EN, TITLES_ZH, Roster

# 风控 and "quant" are people even without a title; 政策 and "credit" may be only a topic.
_PERSON = re.compile(
    rf"(?:{TITLES_ZH}|风控|量化|会计|金工|信评|esg|经济学家|(?:{TITLES_EN})s?"
    r"|strategist|economist|accountant|quants?|risk control|risk management|compliance)$",
    re.IGNORECASE,
)
_OUTSIDER = re.compile(r"(?:监管|政策|财务|审计)部门|财务总监|^行业$")
_CLAUSE = re.compile(r"(?<=[，,])(?!\d)|(?=但是?请|\bbut\b)")

_FIRM_BEFORE = re.compile(
    r"(?:(?<![申聘邀])请|麻烦|劳烦|劳驾|辛苦|拜托|有劳|请教|请问|问问|问一下"
    r"|交给|转给|转交给?|交由|移交给?|@"
    r"|\b(?:ask|asking|request|please have|(?:hand|pass|refer|send)(?:ing)? (?:\w+ ){1,4}to))"
    r"(?:一下)? ?(?:the |our |an? )?$",
    re.IGNORECASE,
)
_SOFT_BEFORE = re.compile(
    r"(?:需要?|希望|建议|让|找|(?:[需应可得]|最好|建议)由|想听听?|还得"
    r"|\b(?:like|need|needs|want|suggest|recommend|can|could|would|let's have|get"
    r"|(?<!\w )have|(?:great|help|helpful|useful|appreciate it) if))"
    r" ?(?:that )?(?:someone (?:on|from|in) )?(?:the |our |an? )?$",
    re.IGNORECASE,
)
_ACTS = re.compile(
    rf"^(?:[^，,]{{0,24}}?(?:{ACT_ZH})|\W{{0,3}}(?:(?:to|please|could|also|kindly) ){{0,3}}(?:{ACT_EN})\b)",
    re.IGNORECASE,
)
_ACTS_AT_ONCE = re.compile(
    rf"^(?:[再来也先]|进一步)?(?:{ACT_ZH})|^ (?:to (?:{ACT_EN})|about|whether)\b", re.IGNORECASE
)
_ADDRESSED = re.compile(
    rf"^[，,：: ]{{0,2}}(?:[能也还再]?(?:{POLITE_ZH}|需要?)[^，,]{{0,6}}?(?:{ACT_ZH})"
    rf"|(?:please|can you|could you|should|needs to) (?:please |also )?(?:{ACT_EN})\b)",
    re.IGNORECASE,
)
_REPORTED = re.compile(
    rf"^\W{{0,2}}(?:上周|此前|之前)?(?:已|曾|认为|指出|提到|表示|(?:{ACT_ZH}).?过(?![去往])|的(?:结论|报告|数据|意见)"
    r"|(?:has|have|had|already|said|found|confirmed|checked|reviewed|noted)\b)",
    re.IGNORECASE,
)
_EXCUSED = re.compile(
    r"^\W{0,2}(?:这次|本次|就|暂时)?(?:不用|不必|无需|不需|暂不"
    r"|no need|need not|(?:is|does) not|doesn't|don't)"
    r"|^谢|^\W{0,2}(?:感谢|多谢|thank)|(?:算了|不必了|不用了|没必要)\W*$"
    r"|\b(?:only if|if needed|if necessary)",
    re.IGNORECASE,
)
_THANKS = re.compile(r"[，, ]{0,2}(?:谢谢|多谢|thanks|thank you)?[。.!！；;，, ]{0,3}$", re.IGNORECASE)
_ANYONE = re.compile(
    rf"^@|同事|有人|谁能|哪位|专人|分析师|研究员|顾问|专家|法务|律师|团队|\b(?:someone|somebody|anyone|(?:{TITLES_EN})s?)\b",
    re.IGNORECASE,
)
_WISH = re.compile(
    r"@|(?<![申聘邀])请|麻烦|拜托|能否|能不能|希望|帮|最好|值得|不妨|有待|需要|建议|交给|留给|想知道|想听|谁能|哪位|得有人"
    r"|\b(?:please|ask|could|should|would|worth|needs?|wish|wonder|question for|over to|leave)\b",
    re.IGNORECASE,
)


class Reading(NamedTuple):
    asked: list[Asked]
    # It seems to ask for something more.
    doubtful: bool


def read_sentence(sentence: str, before: str, roster: Roster) -> Reading:
    """`before` is the sentence before, which says what "please check this" is about."""
    clauses = _CLAUSE.split(sentence)
    asked: list[Asked] = []
    context = ""
    doubtful = following = False
    for index, clause in enumerate(clauses):
        later = "".join(clauses[index + 1 : index + 4])
        wished = index > 0 and bool(wording.CONDITIONAL.search(clauses[index - 1]))
        mentions = list(mentions_in(clause, roster))
        found = [] if wished else list(_requests(clause, later, mentions, bool(asked)))
        if found:
            for number, (names, start) in enumerate(found):
                end = found[number + 1][1] if number + 1 < len(found) else len(clause)
                words = context + clause[start if number else 0 : end]
                asked += (Asked(name, words) for name in names)
            context, following = "", True
            continue
        people = [m for m in mentions if _PERSON.search(m[0])] or list(_ANYONE.finditer(clause))
        named = next(iter(people or mentions), None)
        if named and (wished or _ruled_out(clause[: named.start()], clause[named.end() :])):
            context, following = "", False
        elif following:
            asked[-1] = Asked(asked[-1].name, asked[-1].question + clause)
        else:
            context += clause
        if context and _WISH.search(clause + later):
            # Without a title, these words are more often the subject than a colleague.
            doubtful |= any(person[0] not in ("量化", "会计") for person in people)
    return Reading([_finished(each, before) for each in asked], doubtful)


def mentions_in(text: str, roster: Roster) -> Iterator[re.Match[str]]:
    return (match for match in _names(roster).finditer(text) if not _OUTSIDER.search(match[0]))


def is_person(name: str) -> bool:
    return bool(_PERSON.search(name))


@lru_cache(maxsize=4)
def _names(roster: Roster) -> re.Pattern[str]:
    title = rf"的?(?:{TITLES_ZH})|(?a:\b(?:{TITLES_EN})s?\b)"
    name = f"(?:{roster.spellings})"
    # Further words belong to the name only if a title follows: in 请风控质押… they do not.
    known = rf"{name}(?:(?: ?{name}){{0,2}}(?: ?(?:{title})){{1,3}})?"
    return re.compile(rf"{known}|(?<=[请@])\w{{2}}(?:顾问|大师|专家)", re.IGNORECASE)


def _requests(
    clause: str, later: str, mentions: list[re.Match[str]], asking: bool
) -> Iterator[tuple[list[str], int]]:
    """The names that each request in a clause addresses, and where its words begin."""
    groups: list[list[re.Match[str]]] = []
    for mention in mentions:
        gap = clause[groups[-1][-1].end() : mention.start()].strip() if groups else None
        if gap in ("和", "与", "及", "、", "@", "and", "and the") and (
            gap == "@" or is_person(groups[-1][-1][0])
        ):
            groups[-1].append(mention)
        else:
            groups.append([mention])
    for group in groups:
        start = group[0].start()
        lead, rest = clause[max(0, start - 60) : start], (clause[group[-1].end() :] + later)[:200]
        person = is_person(group[-1][0])
        if cue := _FIRM_BEFORE.search(lead):
            clear = person or lead.endswith("@") or bool(_ACTS_AT_ONCE.search(rest))
        elif cue := _SOFT_BEFORE.search(lead):
            clear = bool(_ACTS.search(rest)) and (person or (rest[:1] == " " and "the" not in cue[0]))
            # 需要量化分析 asks for numbers, not for the desk.
            clear &= not (group[-1][0] == "量化" and rest.startswith(("分析", "评估", "测算")))
        else:
            # 请风控查担保，量化组算相关性: the second request leans on the first one's 请.
            clear = person and bool(_ADDRESSED.search(rest) or (asking and _ACTS_AT_ONCE.search(rest)))
        if clear and not _ruled_out(lead, rest):
            asking = True
            yield [mention[0] for mention in group], start - len(cue[0]) if cue else start


def _ruled_out(lead: str, rest: str) -> bool:
    # Only the nearest words can negate: "I cannot judge this so please ask…" still asks.
    near = re.split(r"所以|因此|\b(?:so|and)\b", lead.lower())[-1]
    near = re.sub(
        r"[能要可]不[能要可]|不妨|(?:great|help|helpful|useful|appreciate it) if|\bmay [iw]e?\b", "", near
    )
    return bool(
        wording.DECLINED.search(re.sub(r"(?:请|麻烦|让|找)$", "", near))
        or wording.PAST.search(near)
        or wording.CONDITIONAL.search(near)
        or _REPORTED.search(rest)
        or _EXCUSED.search(_THANKS.sub("", rest))
    )


def _finished(asked: Asked, before: str) -> Asked:
    question = re.sub(r"^\W{0,3}(?:但是?|不过|另外|同时|but |also |and )[，,]?", "", asked.question.strip())
    question = _THANKS.sub("", question.replace(f"@{asked.name}", "")).strip(" ，,：:")
    topic = re.sub(rf"{POLITE_ZH}|{ACT_ZH}|一下|这一?[点个块]|此事", "", question.replace(asked.name, ""))
    bare = len(topic) < 3 or re.search(r"\b(?:it|this|that)\W?$", question)
    return Asked(asked.name, f"{before.strip()} {question}".strip() if bare else question)
