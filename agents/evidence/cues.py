"""What the words around one figure say about it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from agents.evidence.tokens import Token
from agents.evidence.when import When

# yoy, qoq, ytd, or a named period.
Base = str | When
# The `company` of a figure about anything that has no pack.
ELSEWHERE = ""
_LONGEST_NAME = 6
# How many tokens are searched, so that a clause of any length is read in linear time.
_REACH = 12
_Item = TypeVar("_Item")


@dataclass(slots=True)
class Cues:
    """Lists hold several items where the text lists them, as in 营收/净利润."""

    metrics: list[str] = field(default_factory=list)
    whens: list[When] = field(default_factory=list)
    bases: list[Base] = field(default_factory=list)
    companies: list[str] = field(default_factory=list)
    # The last value of every other role.
    said: dict[str, str] = field(default_factory=dict)
    aspects: str = ""
    # The metric and period named before the last one, which make the numerator of a ratio.
    numerator: str | None = None
    numerator_when: When | None = None
    # "versus", "from" or "share".
    relation: str | None = None
    # The figure is where a change ended, as in 增长至, or where it began.
    reached: bool = False
    earlier: bool = False
    # Words that the checker does not know stand between the metric and the figure, or before both.
    doubt: bool = False
    stranger: bool = False
    compared: bool = False


def _put(items: list[_Item], new: Sequence[_Item], listed: bool) -> None:
    if not listed:
        items.clear()
    items.extend(new)


def read_lead(tokens: Sequence[Token], text: str) -> Cues:
    """The words before a figure."""
    cues = Cues()
    said = cues.said
    # `listed` is the kind of the item before a list mark, and `measuring` holds from 较 to its period.
    last = listed = ""
    measuring = False
    for index, token in enumerate(tokens):
        roles, kind = token.roles, token.kind
        if kind == "unknown":
            cues.doubt = True
            said.pop("bound", None)
            if said.get("stance") == "not":
                del said["stance"]
            last = listed = ""
            continue
        link = roles.get("link")
        if link == "list":
            listed = last
            continue
        if "aspect" in roles:
            cues.aspects += " " + roles["aspect"]
        if kind == "period":
            said.pop("bound", None)
            if measuring:
                _put(cues.bases, token.whens, listed == "base")
                cues.earlier, last = True, "base"
            else:
                _put(cues.whens, token.whens, listed == "period")
                last = "period"
        elif "metric" in roles:
            _name_metric(cues, tokens, index, listed == "metric", text)
            last, measuring = "metric", False
        elif "company" in roles or "owner" in roles:
            _name_owner(cues, token, listed == "company", measuring)
            last = "company"
        elif base := roles.get("base") or roles.get("earlier"):
            # In 2019年同期 and 较上年同期, the period has been named already.
            _put(cues.bases, base.split(), listed == "base")
            cues.earlier, last = "earlier" in roles, "base"
        listed = ""
        if link == "turn" and not cues.whens and ELSEWHERE in cues.companies and said.get("owner") != "rival":
            # 海外业务带动营收增长 is about the company again.
            cues.companies = []
        if link in ("versus", "from", "share"):
            cues.relation = link
            measuring = link != "share"
        elif link == "to" or "direction" in roles:
            cues.reached, measuring = link == "to", False
        if "direction" in roles and "bound" in said:
            del said["bound"]
        if "rate" in roles:
            cues.reached = False
        said.update(roles)
    return cues


def _name_metric(cues: Cues, tokens: Sequence[Token], index: int, listed: bool, text: str) -> None:
    metric = tokens[index].roles["metric"]
    previous = cues.metrics[-1] if cues.metrics else None
    touching = index > 0 and _touches_metric(tokens, index)
    if previous and touching and not listed:
        # The second word of 扣非后净利润 or 归母净利润(net profit) adds nothing,
        # and 订单收入 is not revenue.
        if previous in ("other", "view") or previous == metric:
            return
        if metric in ("profit", "net_profit") and previous.endswith("net_profit"):
            return
    if previous and not touching and previous != metric:
        cues.numerator = previous
        cues.numerator_when = next((token.whens[0] for token in tokens[:_REACH] if token.whens), None)
    _put(cues.metrics, [metric], listed)
    if previous and not listed and not touching:
        for role in ("direction", "rate", "polarity"):
            cues.said.pop(role, None)
    cues.doubt = False
    cues.said.pop("bound", None)
    if not listed:
        _look_for_owner(cues, tokens[max(0, index - _REACH) : index], text)


def _touches_metric(tokens: Sequence[Token], index: int) -> bool:
    before = tokens[index - 1]
    if (
        before.roles.get("link") == "of"
        and index > 1
        and tokens[index - 2].roles.get("metric", "").endswith("profit")
    ):
        return True
    return "metric" in before.roles


def _look_for_owner(cues: Cues, before: Sequence[Token], text: str) -> None:
    """Unknown words just before a metric are its owner's name, as in 茅台酒收入, or may be."""
    close = True
    for token in reversed(before):
        roles = token.roles
        if token.kind == "unknown":
            word = text[token.start : token.end]
            # An English name for the subject is not in the pack, so a capital proves nothing.
            named = word.islower() if word.isascii() else 1 < len(word) <= _LONGEST_NAME
            # 茅台酒 is a product of 茅台.
            named = named or any(each.kind == "company" and each.end == token.start for each in before)
            # Before a colon they are more often a caption.
            if close and named and text[token.end : token.end + 3].lstrip("* ")[:1] not in (":", "："):
                cues.companies = [ELSEWHERE]
            cues.stranger = True
            return
        if token.kind != "period" and roles.get("link") != "of" and "aspect" not in roles:
            if "plain" not in roles or "owner" in roles:
                return
            close = close and text[token.start : token.end] in ("实现", "录得")
        elif text[token.start].isascii() and roles.get("link") == "of" and text[token.start] != "'":
            return


def _name_owner(cues: Cues, token: Token, listed: bool, measuring: bool) -> None:
    owner = token.roles.get("owner")
    if owner is None:
        company = token.roles["company"]
        if cues.companies[-1:] != [company]:
            _put(cues.companies, [company], listed)
        cues.said.pop("owner", None)
    elif owner == "self":
        if cues.companies == [ELSEWHERE]:
            cues.companies = []
    else:
        cues.companies = [ELSEWHERE]
    cues.compared = measuring
    cues.doubt = cues.doubt and bool(cues.metrics)


def read_trail(cues: Cues, tokens: Sequence[Token], text: str) -> None:
    """Add the words after a figure, as in 45%的资产负债率 or "up 5% year on year in Q3"."""
    said = cues.said
    adjacent, measuring = True, False
    for index, token in enumerate(tokens):
        roles = token.roles
        link = roles.get("link")
        if token.kind == "unknown":
            if index == 0 or (adjacent and text[token.start].isascii() is False):
                said["followed"] = ""
            if not text[token.start].isascii():
                return
            adjacent = False
            continue
        if index == 0 and "after" in roles:
            said["bound"] = roles["after"]
        if link in ("versus", "from"):
            measuring, adjacent = True, False
        elif "bound" in roles or (link == "to" and text[token.start] > "z"):
            adjacent = False
        elif link in ("turn", "share") or (link == "list" and index):
            return
        if token.kind == "period":
            if measuring:
                cues.bases = cues.bases or list(token.whens)
            elif not cues.whens or cues.whens[0].joined(token.whens[0]):
                cues.whens = (
                    [cues.whens[0].joined(token.whens[0]) or cues.whens[0]]
                    if cues.whens
                    else list(token.whens)
                )
                said["trailing"] = ""
        elif base := roles.get("base") or roles.get("earlier"):
            if not cues.bases and not (measuring and "direction" not in said and "rate" not in said):
                cues.bases, cues.earlier = list(base.split()), "earlier" in roles and not measuring
        elif "metric" in roles:
            if not adjacent:
                return
            _trailing_metric(cues, roles["metric"], text[token.start].isascii())
        elif roles.get("owner", "self") != "self" or "company" in roles:
            if measuring:
                return
            cues.companies = [roles.get("company", ELSEWHERE)]
        if "aspect" in roles and not measuring:
            cues.aspects += " " + roles["aspect"]
        for role in ("rate", "polarity", "implies", "owner", "window"):
            if role in roles and adjacent:
                said.setdefault(role, roles[role])
        # "A 5% drop" and 5%的增长 are changes, but in 较上季度的31%下降 the figure is a level.
        if "direction" in roles and not link and not cues.earlier and _names_the_figure(tokens, index, text):
            said.setdefault("direction", roles["direction"])
        if roles.get("stance") == "forecast" and adjacent:
            said["stance"] = "forecast"


def _names_the_figure(tokens: Sequence[Token], index: int, text: str) -> bool:
    before = [token for token in tokens[max(0, index - 3) : index] if "base" not in token.roles]
    if text[tokens[index].start].isalpha() and not text[tokens[index].start].isascii():
        closes = index == len(tokens) - 1 and all("after" in token.roles for token in tokens[:index])
        return closes or (bool(before) and before[0].roles.get("link") == "of")
    return not before


def _trailing_metric(cues: Cues, metric: str, english: bool) -> None:
    if cues.metrics and cues.metrics[-1] != metric and metric not in ("other", "view", "pb", "pe_ttm"):
        cues.numerator, cues.relation = cues.metrics[-1], "share"
    elif not cues.metrics and english:
        cues.said["trailing_metric"] = ""
    cues.metrics = [metric]
    cues.doubt = False
