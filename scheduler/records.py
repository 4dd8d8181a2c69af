"""What the scheduler is given and what it reports. Handlers may import this: it has no database code."""

from datetime import date, datetime
from typing import Literal

from pydantic import computed_field

from agents.plan import Filing
from storage.frozen import Frozen

Origin = Literal["operator", "lead", "disputed", "watchlist"]
TopicStatus = Literal["pending", "promoted", "merged", "expired", "removed"]
# "unset" until the operator first turns the schedule on or pauses it.
State = Literal["unset", "on", "paused"]
Reason = Literal[
    "promoted", "seeded", "nightly", "empty", "held", "paused", "budget", "open_sessions", "error", "taken"
]


class Pitch(Frozen):
    source: Origin
    # As it is shown, and what is asked beyond the stock itself.
    text: str
    question: str
    code: str | None = None
    name: str | None = None
    # From 0 to 100. Higher goes first.
    priority: int


class Pitches(Filing):
    """What a finished session would have researched next, best first."""

    KIND = "pitches"
    pitches: tuple[Pitch, ...]


class Topic(Pitch):
    id: str
    # How many sessions in a row led to it.
    generation: int
    status: TopicStatus
    # The session that pitched it, and the one that it became or was merged with.
    origin: str | None
    session: str | None
    merged_into: str | None
    # Why it could not be promoted when it was last tried.
    note: str
    created_at: datetime
    expires_at: datetime


class Tick(Frozen):
    slot: datetime
    reason: Reason
    detail: str = ""
    session: str | None = None
    topic: str | None = None
    at: datetime

    @computed_field  # type: ignore[prop-decorator]
    @property
    def action(self) -> Literal["promoted", "seeded", "none"]:
        return self.reason if self.reason == "promoted" or self.reason == "seeded" else "none"


class Allowance(Frozen):
    daily_tokens: int
    max_open_sessions: int
    # The budget of one session, all of which is set aside while it is open.
    max_tokens: int


class Spending(Frozen):
    """Unattended work, on today's date in Shanghai."""

    spent: int
    # What open sessions may still spend.
    reserved: int
    open_sessions: int


class Disclosure(Frozen):
    """A filing or an announcement."""

    published: date
    title: str


class Outdated(Disclosure):
    """A session's report, and the disclosure that it knows nothing of."""

    session: str
    code: str
    at: datetime


class Watch(Frozen):
    code: str
    name: str
    since: date
    checked_at: datetime | None
    # Why the latest check failed, if it did.
    error: str | None
