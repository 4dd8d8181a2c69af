"""What the committee's cards hand to each other, and its minutes."""

from typing import Literal

from agents.findings import Reading, Said
from storage.frozen import Frozen
from storage.text import Text

Status = Literal["upheld", "disputed"]
# Why code holds a point disputed, whatever the chair says.
Bar = Literal["wrong_point", "unchallenged", "no_rebuttal", "wrong_rebuttal", "no_evidence", "no_ruling"]

STATUSES: dict[Status, Text] = {
    "upheld": Text(zh="成立", en="Upheld"),
    "disputed": Text(zh="存疑争议点", en="Disputed"),
}
BARS: dict[Bar, Text] = {
    "wrong_point": Text(
        zh="这条共识本身含有与已公布数据不符的数字。",
        en="The point itself holds a figure that the published data contradict.",
    ),
    "unchallenged": Text(
        zh="质询未能完成，这条共识没有经过检验。",
        en="It could not be challenged, so it has not been tested.",
    ),
    "no_rebuttal": Text(zh="质询没有得到答辩。", en="The challenge went unanswered."),
    "wrong_rebuttal": Text(
        zh="答辩依据的数字与已公布数据不符。",
        en="The rebuttal rests on a figure that the published data contradict.",
    ),
    "no_evidence": Text(
        zh="答辩没有经核实的数字，也没有查得到出处的引文。",
        en="The rebuttal has no verified figure, and no quotation found in a dated source.",
    ),
    "no_ruling": Text(zh="主席未能作出裁决。", en="The chair gave no ruling."),
}


class Point(Frozen):
    text: Said
    assumption: Said
    # Analysts' ids. The first is the lead speaker.
    supporters: tuple[str, ...]


class Consensus(Frozen):
    points: tuple[Point, ...]
    dissent: tuple[Said, ...] = ()
    # For each point's challenge.
    readings: tuple[Reading, ...] = ()


class Challenge(Frozen):
    text: Said
    # What would prove the point false.
    falsifier: Said
    # For the rebuttal.
    reading: Reading = Reading()


class Hearing(Frozen):
    """One point, and all that was said of it."""

    point: Point
    challenge: Said | None = None
    falsifier: Said | None = None
    rebuttal: Said | None = None
    bar: Bar | None = None
    # The chair's own ruling, which a bar overrides.
    chair: Status | None = None
    reason: Said | None = None

    @property
    def status(self) -> Status:
        return "upheld" if self.chair == "upheld" and self.bar is None else "disputed"


class Minutes(Frozen):
    hearings: tuple[Hearing, ...] = ()
    dissent: tuple[Said, ...] = ()
    # None where the chair wrote none, or one that leaned on a disputed point.
    conclusion: Said | None = None
    withheld: bool = False
    # Sentences taken out of the conclusion, for figures that could not be verified.
    struck: tuple[Said, ...] = ()

    @property
    def said(self) -> list[Said]:
        """In the order in which the committee spoke."""
        hearings = self.hearings
        parts = [
            *(text for h in hearings for text in (h.point.text, h.point.assumption)),
            *self.dissent,
            *(text for h in hearings for text in (h.challenge, h.falsifier)),
            *(h.rebuttal for h in hearings),
            *(h.reason for h in hearings),
            self.conclusion,
            *self.struck,
        ]
        return [part for part in parts if part]
