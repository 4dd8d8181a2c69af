"""Calls and tickets, and the records in which cards commit them. No database code."""

from datetime import date, datetime
from typing import Generic, Literal, TypeVar

from agents.memory.records import Letter, Subject, Version
from agents.plan import Filing
from agents.stances import Stance, is_hit
from storage.frozen import Frozen
from storage.text import Text

T = TypeVar("T")
TicketKind = Literal["disputed", "undefended", "verify"]
TicketStatus = Literal["open", "resolved"]

VERDICTS = {
    True: Text(zh="判断正确", en="right"),
    False: Text(zh="判断错误", en="wrong"),
    None: Text(zh="不计对错", en="no side taken"),
}


class Page(Frozen, Generic[T]):
    items: tuple[T, ...]
    total: int
    offset: int


class Call(Frozen):
    """An analyst's stance on one stock: how it will do against the benchmark."""

    id: str
    analyst: str
    subject: Subject
    dated: date
    stance: Stance
    view: str
    card: str
    model: str
    # The market data that it was made on, and is scored on.
    data: str
    # Made about a past date, whose sequel a language model may have been trained on.
    backdated: bool


class Score(Frozen):
    """Returns are fractions, from the close of `entry` to the close of `exit`."""

    call_id: str
    entry: date
    exit: date
    stock_return: float
    benchmark_return: float


def hit(call: Call, score: Score) -> bool | None:
    return is_hit(call.stance, score.stock_return - score.benchmark_return)


class Raised(Frozen):
    """A ticket as one card raises it."""

    id: str
    kind: TicketKind
    subject: Subject
    as_of: date
    text: str
    reason: str = ""
    # Who is told when it is resolved.
    analysts: tuple[str, ...] = ()


class Resolution(Frozen):
    ticket: Raised
    note: str
    resolved_at: datetime
    letters: tuple[Letter, ...]


class Ticket(Raised):
    status: TicketStatus
    # The session that first raised it, and how many have.
    session: str
    times: int
    opened_at: datetime
    note: str | None
    resolved_at: datetime | None


class Posted(Filing):
    """All of a card's letters. They replace those of its earlier attempts."""

    KIND = "mail"
    letters: tuple[Letter, ...]


class Called(Filing):
    KIND = "calls"
    calls: tuple[Call, ...]


class Scored(Filing):
    KIND = "scores"
    scores: tuple[Score, ...]


class Ticketed(Filing):
    """All of a card's tickets. They replace the open ones of its earlier attempts."""

    KIND = "tickets"
    tickets: tuple[Raised, ...]


class Compacted(Filing):
    KIND = "memory"
    version: Version
    # The ids of the letters that it took in.
    letters: tuple[str, ...]
