"""What the committee's models answer. Each card bounds these fields for its language."""

from pydantic import ConfigDict

from committee.records import Status
from storage.frozen import Frozen


class Proposal(Frozen):
    text: str
    supporters: list[str]
    assumption: str = ""


class Listing(Frozen):
    points: list[Proposal]
    dissent: list[str] = []


class Objection(Frozen):
    challenge: str
    falsifier: str = ""


class Defence(Frozen):
    rebuttal: str


class Decision(Frozen):
    # The reason comes first, so that a model decides after it has reasoned.
    reason: str
    status: Status


class Decisions(Frozen):
    """Has one `Decision` field for each point, so that none can be skipped or ruled on twice."""

    model_config = ConfigDict(extra="allow")


class Ruling(Frozen):
    rulings: Decisions
    conclusion: str = ""
    relies_on: list[str] = []
