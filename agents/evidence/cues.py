"""What the words before a figure say about it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from agents.evidence.tokens import Token
from agents.evidence.when import When

# yoy, qoq, ytd, or a named period.
Base = str | When
# The `company` of a figure about anything that has no pack.
ELSEWHERE = ""
# How many tokens are searched, so that a clause of any length is read in linear time.
_REACH = 12
_SIGNS = ("rate", "polarity", "implies")
_HEADINGS = frozenset(["base", "rate", "earlier"])
_EXPECTED_VALUE = re.compile(r" ?(?:[的值(\d]|of |rmb)")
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
    starting: bool = False
    earlier: bool = False
    lead: Sequence[Token] = ()
    trail: Sequence[Token] = ()
    # Words that the checker does not know stand between the metric and the figure.
    doubt: bool = False
    # The words are known, but do not say what the figure is of: 应收票据及应收账款.
    blind: bool = False
    compared: bool = False
    # A list mark joins the figure to the one before.
    continues: bool = False


def _put(items: list[_Item], new: Sequence[_Item], listed: bool) -> None:
    if not listed:
        items.clear()
    items.extend(new)


def read_lead(tokens: Sequence[Token], text: str) -> Cues:
    """The words before a figure."""
    cues = Cues(lead=tokens)
    said = cues.said
    # `listed` is the kind of the item before a list mark, and `measuring` holds from 较 to its period.
    last = listed = ""
    measuring = hinge = False
    for index, token in enumerate(tokens):
        roles, kind = token.roles, token.kind
        if hinge:
            ahead = tokens[index : index + _REACH]
            metric = any("metric" in each.roles for each in ahead)
            if metric or any(each.kind in ("period", "window") for each in ahead):
                _start_afresh(cues, metric)
                measuring = False
        link = roles.get("link")
        # After 同比增速： a metric's figure is still that rate.
        hinge = _HEADINGS.isdisjoint(roles) if token.caption else link == "turn"
        if kind == "unknown":
            cues.doubt = True
            said.pop("bound", None)
            if said.get("stance") == "not":
                del said["stance"]
            last = listed = ""
            continue
        if link == "list" and _compares(tokens[index + 1 : index + 4]):
            link = "versus"
        elif link == "list":
            listed = last
            continue
        if measuring and "expectation" in roles and not _EXPECTED_VALUE.match(text, token.end):
            _start_afresh(cues, False)
            measuring = False
            continue
        if "aspect" in roles:
            cues.aspects += " " + roles["aspect"]
        if measuring and "bound" in said and (kind == "period" or "earlier" in roles):
            # 低于去年同期14% is a fall, if it is a change at all.
            said["sense"] = "down" if said.pop("bound") == "under" else "up"
        if kind == "period":
            said.pop("bound", None)
            if measuring:
                _put(cues.bases, token.whens, listed == "base")
                cues.earlier, last = True, "base"
            elif not (token.whens[0].part == "?" and cues.whens and cues.whens[-1].day):
                # The weekday after a date adds nothing.
                _put(cues.whens, token.whens, listed == "period")
                last = "period"
        elif "metric" in roles:
            _name_metric(cues, tokens, index, listed == "metric")
            last, measuring = "metric", False
        elif "company" in roles or "owner" in roles:
            _name_owner(cues, token, listed == "company", measuring)
            last = "company"
        elif base := roles.get("base") or roles.get("earlier"):
            # In 2019年同期 and 较上年同期, the period has been named already.
            _put(cues.bases, base.split(), listed == "base")
            cues.earlier, last = "earlier" in roles, "base"
            if (
                cues.metrics
                and "base" in roles
                and any(each.whens and each.start == token.end for each in tokens[index + 1 : index + 2])
            ):
                # 环比2018Q4的44亿元 names the base.
                cues.relation, measuring = "versus", True
        listed = ""
        if measuring and cues.earlier and text[token.start] in "'的":
            # In "lower than Q2's 31%" the figure is a level.
            said.pop("direction", None)
            said.pop("sense", None)
        if link or "direction" in roles:
            measuring = _link(cues, link, measuring)
        if "direction" in roles:
            said.pop("bound", None)
            rate, direction = said.get("rate"), roles["direction"]
            if (rate == "up" and direction != "up") or (
                rate == "down" and direction in ("wider", "narrower")
            ):
                said["paced"] = ""
        if "rate" in roles:
            cues.reached = False
        if "unit" in roles and "unit" in said and (roles["unit"] == "money 1" or "foreign" in said["unit"]):
            # The second word of "billion yuan" or "USD million" adds nothing.
            continue
        said.update(roles)
    if tokens and "aim" in tokens[-1].roles:
        said["stance"] = "forecast"
    return cues


def _compares(after: Sequence[Token]) -> bool:
    """Whether the 与 before these is that of 与二季度相比."""
    return (
        len(after) > 1
        and after[1].roles.get("link") == "versus"
        and not any(token.whens or "earlier" in token.roles or token.number for token in after[2:])
        and (bool(after[0].whens) or "company" in after[0].roles or "owner" in after[0].roles)
    )


def _link(cues: Cues, link: str | None, measuring: bool) -> bool:
    """Take in a linking word, or a direction for None. Says whether a period after it is a base."""
    if link in ("versus", "from", "share"):
        cues.relation, cues.starting = link, link == "from"
        return link != "share"
    if link in ("to", "by", None):
        cues.reached, cues.starting = link == "to", False
        return False
    if link == "seen" and cues.relation == "from":
        # 从上半年看 names the figure's own period.
        cues.whens = [base for base in cues.bases if isinstance(base, When)] or cues.whens
        _start_afresh(cues, False)
        return False
    if link == "turn" and not cues.whens and cues.said.get("owner") not in (None, "rival", "self"):
        # 海外业务带动营收增长 is about the company again.
        cues.companies = []
    return measuring


def _start_afresh(cues: Cues, metric: bool) -> None:
    """Forget the remark before a colon or a "but": in 盈利改善：毛利率30% nothing has risen by 30%."""
    for role in ("direction", "sense", "link", "bound", *(_SIGNS if metric else ())):
        cues.said.pop(role, None)
    if cues.compared:
        cues.companies, cues.compared = [], False
        cues.said.pop("owner", None)
    if metric or cues.earlier:
        cues.bases = []
    cues.relation = None
    cues.reached = cues.starting = cues.earlier = False


def _name_metric(cues: Cues, tokens: Sequence[Token], index: int, listed: bool) -> None:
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


def _touches_metric(tokens: Sequence[Token], index: int) -> bool:
    before = tokens[index - 1]
    if (
        before.roles.get("link") == "of"
        and index > 1
        and tokens[index - 2].roles.get("metric", "").endswith("profit")
    ):
        return True
    return "metric" in before.roles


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
    if (
        owner == "rival"
        or token.roles.get("company") == ELSEWHERE
        or ("suffix" in token.roles and cues.doubt)
    ):
        cues.said["named"] = ""
    cues.compared = measuring
    cues.doubt = cues.doubt and bool(cues.metrics)
    cues.said.pop("bound", None)
