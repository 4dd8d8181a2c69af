"""A debate's cards: pack → bull ∥ bear, round by round → judge."""

from agents.dossier import completed
from agents.plan import OUTPUT, CardSpec, Job
from committee.debate.records import PHASES, SIDES, Phase, Speech
from storage.frozen import Frozen
from storage.text import Lang, Text

ROUNDS = 3
MOST_ROUNDS = 5

_ROUND = Text(zh="{side} · 第{number}轮{phase}", en="{side} · round {number}, {phase}")
_JUDGE = Text(zh="裁判", en="Judge")


class Turn(Frozen):
    """A speaking card's parameters."""

    round: int
    rounds: int
    # Which of several independent debates on one pack.
    run: int = 0


def phase_of(number: int, rounds: int) -> Phase:
    if number == 1:
        return "opening"
    return "closing" if number == rounds and rounds >= ROUNDS else "rebuttal"


def debate_cards(
    pack: str,
    lang: Lang,
    *,
    rounds: int = ROUNDS,
    judge: bool = True,
    run: int = 0,
    key: str = "",
    title: str = "",
) -> list[CardSpec]:
    """One debate on the pack card `pack`. `key` and `title` begin those of each card."""
    cards: list[CardSpec] = []
    for number in range(1, rounds + 1):
        earlier = (pack, *(card.key for card in cards))
        phase = PHASES[phase_of(number, rounds)][lang]
        cards += [
            CardSpec(
                key=f"{key}{side}-{number}",
                kind=side,
                title=title + _ROUND[lang].format(side=name[lang], number=number, phase=phase),
                params=Turn(round=number, rounds=rounds, run=run).model_dump(),
                needs=earlier,
            )
            for side, name in SIDES.items()
        ]
    if judge:
        needs = (pack, *(card.key for card in cards))
        cards.append(
            CardSpec(
                key=f"{key}judge", kind="judge", title=title + _JUDGE[lang], params={"run": run}, needs=needs
            )
        )
    return cards


def record_of(job: Job, run: int) -> list[Speech]:
    """The finished speeches among the card's parents, round by round."""
    parents = (parent for parent in completed(job, *SIDES) if parent.spec.params["run"] == run)
    return [Speech.model_validate_json(parent.read(OUTPUT)) for parent in parents]
