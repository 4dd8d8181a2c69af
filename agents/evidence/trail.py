"""What the words after a figure add to its cues."""

from collections.abc import Sequence

from agents.evidence.cues import ELSEWHERE, Cues
from agents.evidence.tokens import Token


def read_trail(cues: Cues, tokens: Sequence[Token], text: str) -> None:
    """Add the words after a figure, as in 45%的资产负债率 or "up 5% year on year in Q3"."""
    said, cues.trail = cues.said, tokens
    adjacent, measuring = True, False
    for index, token in enumerate(tokens):
        roles = token.roles
        link = roles.get("link")
        if token.kind == "unknown":
            if index == 0 or "base" in tokens[index - 1].roles or (adjacent and text[token.start] > "z"):
                said["followed"] = ""
            if not text[token.start].isascii():
                return
            adjacent = False
            continue
        if "comment" in roles and not text[token.start].isascii():
            return
        if index == 0 and "after" in roles:
            said["bound"] = roles["after"]
        if index == 0 and link == "versus" and text[token.start].isascii() and "bound" in roles:
            # "13% below a year ago" is a fall.
            said.setdefault("direction", "up" if roles["bound"] == "over" else "down")
        # "Over 9M24" dates a level, and is the base only of a change.
        if link == "from" or (link == "versus" and ("bound" not in roles or "direction" in said)):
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
            cues.companies, cues.compared = [roles.get("company", ELSEWHERE)], cues.relation == "versus"
        if "aspect" in roles and not measuring:
            cues.aspects += " " + roles["aspect"]
        for role in ("rate", "polarity", "implies", "owner", "window", "adjusted"):
            if role in roles and adjacent:
                said.setdefault(role, roles[role])
        # "A 5% drop" and 5%的增长 are changes, but in 较上季度的31%下降 the figure is a level.
        if "direction" in roles and not link and not cues.earlier and _names_the_figure(tokens, index, text):
            said.setdefault("direction", roles["direction"])
        if roles.get("stance") == "forecast":
            said.update({"stance": "forecast"} if adjacent else {"suppose": "words"})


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
