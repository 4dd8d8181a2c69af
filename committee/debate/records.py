"""What a debate's cards leave behind."""

from datetime import date
from typing import Literal

from agents.findings import Said
from agents.stances import Stance
from storage.frozen import Frozen
from storage.text import Text

Side = Literal["bull", "bear"]
Confidence = Literal["high", "medium", "low"]
Phase = Literal["opening", "rebuttal", "closing"]
Angle = Literal["industry_cycle", "earnings_quality", "valuation", "catalysts"]

OPPONENT: dict[Side, Side] = {"bull": "bear", "bear": "bull"}
SIDES: dict[Side, Text] = {"bull": Text(zh="多方", en="Bull"), "bear": Text(zh="空方", en="Bear")}
PHASES: dict[Phase, Text] = {
    "opening": Text(zh="立论", en="opening"),
    "rebuttal": Text(zh="反驳", en="rebuttal"),
    "closing": Text(zh="结辩", en="closing"),
}
ANGLES: dict[Angle, Text] = {
    "industry_cycle": Text(zh="行业周期", en="Industry cycle"),
    "earnings_quality": Text(zh="盈利质量", en="Earnings quality"),
    "valuation": Text(zh="估值分位", en="Valuation percentile"),
    "catalysts": Text(zh="催化剂", en="Catalysts"),
}
CONFIDENCES: dict[Confidence, Text] = {
    "high": Text(zh="高", en="high"),
    "medium": Text(zh="中", en="medium"),
    "low": Text(zh="低", en="low"),
}


class Argument(Frozen):
    said: Said
    # Only in the bull's opening.
    angle: Angle | None = None
    # False when it holds a figure that is wrong or could not be verified.
    admissible: bool


class Speech(Frozen):
    card: str
    side: Side
    round: int
    phase: Phase
    model: str
    # At most four. They are also the speech's digest.
    arguments: tuple[Argument, ...]
    # A speech that came without structure. Its arguments are then a summariser's.
    prose: Argument | None = None
    admission: Said | None = None
    # Neither the opponent nor the judge sees these two.
    conclusion: Said | None = None
    confidence: Confidence | None = None

    @property
    def public(self) -> tuple[Argument, ...]:
        """The arguments in the speaker's own words."""
        return (self.prose,) if self.prose else self.arguments

    @property
    def said(self) -> list[Said]:
        return [
            *(argument.said for argument in self.public),
            *filter(None, (self.admission, self.conclusion)),
        ]


class Round(Frozen):
    number: int
    phase: Phase
    # None where the card did not finish.
    bull: Speech | None
    bear: Speech | None


class Standing(Frozen):
    """How much one side brought."""

    side: Side
    # Arguments that each rest on checked evidence which the side had not yet used.
    evidenced: int
    inadmissible: int
    stated_confidence: Confidence | None
    confidence: Confidence | None


class Cap(Frozen):
    """A limit that code puts on the verdict's confidence."""

    reason: Literal["one_sided", "no_evidence", "stale", "no_data", "thesis_cut", "wrong_company", "flipped"]
    most: Confidence
    text: Text


class Verdict(Frozen):
    card: str
    model: str
    code: str
    name: str
    as_of: date
    stance: Stance
    stated_confidence: Confidence
    confidence: Confidence
    caps: tuple[Cap, ...]
    # Without the sentences that rested on wrong or unverified figures, which are in `struck`.
    thesis: Said
    struck: tuple[Said, ...]
    risks: tuple[Said, ...]
    to_verify: tuple[Said, ...]
    # Whose opening the judge read first. None for a call made without a debate.
    read_first: Side | None
