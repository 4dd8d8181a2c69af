"""What the rules model says in a debate. Each side argues from the signals of its own tone.

Nothing here minds the bounds of a reply, which is trimmed as it is read, like any model's.
"""

from collections.abc import Sequence
from typing import Any

from agents.by_rules import Noticed, noticed, sentences
from agents.stances import Stance
from committee.debate.records import Angle, Confidence, Phase, Side, Speech
from committee.debate.replies import MOST_POINTS
from storage.market.records import Pack
from storage.text import Lang, Text

_TOPICS: dict[Angle, tuple[str, ...]] = {
    "industry_cycle": ("growth",),
    "earnings_quality": ("earnings_quality", "balance_sheet"),
    "valuation": ("valuation",),
    "catalysts": ("events", "price"),
}
_NOTHING = Text(zh="资料中没有支持看多的证据。", en="The pack has nothing here for the bull.")
_NO_INDUSTRY = Text(
    zh="资料中没有行业数据，只能看公司自身。", en="The pack has no industry data, only the company's own. "
)
_GAPS = Text(zh="资料本身有缺口：{}", en="The pack itself has gaps: {}")
_OPEN = Text(zh="对方的说法未经检验。{}", en="They have not tested this. {}")
_FRAGILE = Text(
    zh="数据没有给出不利信号，但过去的数字不保证持续：{}",
    en="The data give no warning, but past figures need not last: {}",
)
_ADMIT = Text(zh="对方这些依据属实：{}", en="These points of theirs stand: {}")
_TALLIES = {
    1: Text(zh="有利信号多于不利信号", en="Favourable signals outnumber warnings"),
    0: Text(zh="有利信号与不利信号一样多", en="Favourable signals and warnings are even"),
    -1: Text(zh="不利信号多于有利信号", en="Warnings outnumber favourable signals"),
}


def stance(pack: Pack) -> tuple[Stance, Confidence]:
    """Every signal has one vote. These thresholds were set before any backtest, and are fitted to none."""
    net = _net(pack)
    confidence: Confidence = "high" if abs(net) >= 4 else "medium" if abs(net) >= 2 else "low"
    if net > 0:
        return "bullish" if net >= 3 else "lean_bullish", confidence
    if net < 0:
        return "bearish" if net <= -3 else "lean_bearish", confidence
    return "neutral", confidence


def speech(pack: Pack, side: Side, phase: Phase, record: Sequence[Speech], lang: Lang) -> dict[str, Any]:
    own, other = _signals(pack, side, lang), _signals(pack, "bear" if side == "bull" else "bull", lang)
    heard = " ".join(argument.said.text for earlier in record for argument in earlier.arguments)
    fresh = [n.stated for n in own if n.text not in heard]
    raised = [n for n in other if n.text in heard]
    fields: dict[str, Any]
    if (side, phase) == ("bull", "opening"):
        fields = {angle: _angle(own, angle, lang) for angle in _TOPICS}
    elif phase == "opening":
        gaps = [gap.text[lang] for gap in pack.missing if gap.reason != "not_applicable"][:3]
        audit = [sentences([_GAPS[lang].format(_listed(gaps, lang))], lang)] if gaps else []
        fields = {"points": fresh[: MOST_POINTS - len(audit)] + audit}
    elif phase == "rebuttal":
        doubts = [sentences([_OPEN[lang].format(n.test)], lang) for n in raised]
        fields = {"points": (doubts[: max(2, MOST_POINTS - len(fresh))] + fresh)[:MOST_POINTS]}
    else:
        conceded = _listed([n.claim for n in raised[:3]], lang)
        fields = {
            "points": (fresh or [n.stated for n in own[:1]])[:MOST_POINTS],
            "admission": sentences([_ADMIT[lang].format(conceded)], lang) if raised else "",
        }
    lead = len(own) - len(other)
    confidence = "high" if lead >= 3 else "medium" if lead > 0 else "low"
    return fields | {"conclusion": sentences([n.claim for n in own[:2]], lang), "confidence": confidence}


def decision(pack: Pack, lang: Lang) -> dict[str, Any]:
    good, bad = _signals(pack, "bull", lang), _signals(pack, "bear", lang)
    net = _net(pack)
    deciding = good[:2] + bad[:1] if net > 0 else bad[:2] + good[:1]
    tally = _TALLIES[(net > 0) - (net < 0)][lang]
    called, confidence = stance(pack)
    return {
        "thesis": sentences([tally, *(n.stated for n in deciding)], lang),
        "risks": [n.stated for n in bad]
        or [sentences([_FRAGILE[lang].format(n.claim)], lang) for n in good[:1]],
        "to_verify": [n.test for n in bad[:3] + good[:1]],
        "stance": called,
        "confidence": confidence,
    }


def _net(pack: Pack) -> int:
    return sum(1 if signal.tone == "positive" else -1 for signal in pack.signals)


def _signals(pack: Pack, side: Side, lang: Lang) -> list[Noticed]:
    return [n for n in noticed([pack], lang) if (n.signal.tone == "positive") == (side == "bull")]


def _angle(own: Sequence[Noticed], angle: Angle, lang: Lang) -> str:
    best = next((n for n in own if n.signal.topic in _TOPICS[angle]), None)
    if best is None:
        return _NOTHING[lang]
    return (_NO_INDUSTRY[lang] if angle == "industry_cycle" else "") + best.stated


def _listed(parts: Sequence[str], lang: Lang) -> str:
    return ("；" if lang == "zh" else "; ").join(parts)
