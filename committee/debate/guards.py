"""What code decides about a debate, whatever the models say."""

from collections.abc import Iterable, Iterator, Sequence

from agents.evidence.marks import evidence
from agents.findings import Said
from committee.debate.records import CONFIDENCES, OPPONENT, SIDES, Cap, Confidence, Speech, Standing
from storage.market.records import ESSENTIAL, Pack
from storage.text import Text

_LOWER: dict[Confidence, Confidence] = {"high": "medium", "medium": "low", "low": "low"}


def standings(speeches: Sequence[Speech]) -> tuple[Standing, ...]:
    counts = {side: _evidenced(speech for speech in speeches if speech.side == side) for side in SIDES}
    found = []
    for side in SIDES:
        own = [speech for speech in speeches if speech.side == side]
        stated = next((speech.confidence for speech in reversed(own) if speech.confidence), None)
        lowered = not counts[side] or _clearly_fewer(counts[side], counts[OPPONENT[side]])
        found.append(
            Standing(
                side=side,
                evidenced=counts[side],
                inadmissible=sum(not argument.admissible for speech in own for argument in speech.arguments),
                stated_confidence=stated,
                confidence=_LOWER[stated] if stated and lowered else stated,
            )
        )
    return tuple(found)


def debate_caps(speeches: Sequence[Speech]) -> Iterator[Cap]:
    weak, strong = sorted(standings(speeches), key=lambda standing: standing.evidenced)
    if not strong.evidenced:
        text = Text(
            zh="双方都没有一条论据建立在核实过的证据上。",
            en="Neither side made an argument that rests on checked evidence.",
        )
        yield Cap(reason="no_evidence", most="low", text=text)
    elif _clearly_fewer(weak.evidenced, strong.evidenced):
        few, many = SIDES[weak.side], SIDES[strong.side]
        text = Text(
            zh=f"辩论一边倒：有独立且核实过的证据的论据，{few.zh} {weak.evidenced} 条，"
            f"{many.zh} {strong.evidenced} 条，结论没有经过充分检验。",
            en=f"The debate was one-sided, so it tested little. Arguments on distinct checked evidence: "
            f"{few.en} {weak.evidenced}, {many.en} {strong.evidenced}.",
        )
        yield Cap(reason="one_sided", most="medium" if weak.evidenced else "low", text=text)


def data_caps(pack: Pack) -> Iterator[Cap]:
    for gap in pack.missing:
        if gap.reason == "stale":
            text = Text(zh=f"数据过时：{gap.text.zh}。", en=f"The data are stale. {gap.text.en}.")
            yield Cap(reason="stale", most="low", text=text)
        elif gap.item in ESSENTIAL:
            text = Text(zh=f"{gap.text.zh}。", en=f"{gap.text.en}.")
            yield Cap(reason="no_data", most="low", text=text)


def capped(confidence: Confidence, caps: Iterable[Cap]) -> Confidence:
    return max((confidence, *(cap.most for cap in caps)), key=list(CONFIDENCES).index)


def thesis_caps(thesis: Said, struck: Sequence[Said]) -> Iterator[Cap]:
    for name in thesis.wrong_names[:1]:
        text = Text(
            zh=f"裁判把研究对象写成了“{name}”，说的可能是另一家公司。",
            en=f"The judge calls the subject “{name}”, and may be ruling on another company.",
        )
        yield Cap(reason="wrong_company", most="low", text=text)
    if struck or not thesis.text:
        text = (
            Text(
                zh=f"裁判的核心观点有 {len(struck)} 句用了有误或未核实的数字，已被删去。",
                en=f"Sentences struck from the thesis for wrong or unverified figures: {len(struck)}.",
            )
            if struck
            else Text(zh="裁判没有给出核心观点。", en="The judge gave no thesis.")
        )
        yield Cap(reason="thesis_cut", most="medium" if thesis.text else "low", text=text)


def _evidenced(speeches: Iterable[Speech]) -> int:
    """Saying one fact four times is one argument."""
    used: set[str] = set()
    count = 0
    for argument in (argument for speech in speeches for argument in speech.arguments):
        if argument.admissible and (fresh := evidence(argument.said) - used):
            used |= fresh
            count += 1
    return count


def _clearly_fewer(own: int, other: int) -> bool:
    """Nothing against something, or at most half as many and at least two fewer."""
    return own < other and (own == 0 or (2 * own <= other and other - own >= 2))
