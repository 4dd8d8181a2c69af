"""What the engine is given, and what it says of sessions and cards."""

from datetime import date, datetime
from enum import IntEnum
from typing import Literal, NamedTuple

from pydantic import JsonValue

from agents.plan import CardStatus, Plan, Refusal, Trace, Usage
from storage.frozen import Frozen
from storage.text import Lang

SessionStatus = Literal["running", "completed", "partial", "failed", "cancelled"]


class Priority(IntEnum):
    MANUAL = 0
    SCHEDULED = 1
    BACKTEST = 2


class Limits(Frozen):
    max_depth: int = 1
    max_optional: int = 6
    max_tokens: int = 300_000
    max_cost: float | None = None


class Policy(Frozen):
    """How one process runs cards."""

    threads: int = 64
    lease_seconds: float = 30
    card_seconds: float = 1800
    max_attempts: int = 5
    # How long to hold a result while the database or the archive is down.
    outage_seconds: float = 120
    provider_calls: int = 32
    provider_limits: dict[str, int] = {}


class Attempt(NamedTuple):
    """A claim on a card. Every write that follows names it."""

    id: str
    attempt: int
    retried_at: int
    started_at: datetime
    lang: Lang
    excused: int

    @property
    def tries(self) -> int:
        """How many attempts count towards the cap, this one included."""
        return self.attempt - max(self.retried_at - 1, 0) - self.excused


class Subject(Frozen):
    # None for a question about several companies, or about none.
    code: str | None = None
    name: str | None = None


class NewSession(Frozen):
    kind: str
    title: str
    subject: Subject = Subject()
    as_of: date
    lang: Lang = "zh"
    model: str = ""
    priority: Priority = Priority.MANUAL
    limits: Limits = Limits()
    # Handed to every handler. Kept in the archive, so it may be large.
    params: dict[str, JsonValue] = {}
    plan: Plan


class Telemetry(Trace):
    """All that a card's row keeps of its work."""

    duration: float | None = None
    files: tuple[str, ...] = ()
    summary: str = ""
    error: str | None = None
    over_budget: bool = False
    refused: dict[str, Refusal] = {}


class CardView(Frozen):
    id: str
    session_id: str
    kind: str
    title: str
    analyst: str | None
    status: CardStatus
    # Waiting behind a parent that failed or was cancelled.
    blocked: bool
    attempt: int
    depends_on: tuple[str, ...]
    spawned_by: str | None
    telemetry: Telemetry
    started_at: datetime | None
    finished_at: datetime | None


class SessionSummary(Frozen):
    id: str
    kind: str
    status: SessionStatus
    title: str
    subject: Subject
    as_of: date
    model: str
    usage: Usage
    created_at: datetime
    finished_at: datetime | None


class SessionView(SessionSummary):
    cards: tuple[CardView, ...]
    # The result card's output, once it has completed.
    result: JsonValue
    # The number of the latest event that this view reflects.
    last_event: int


class Event(Frozen):
    number: int
    # A status, of the card or else of the session; or "note" or "text" from a running card.
    type: str
    card_id: str | None
    text: str
    at: datetime
