"""The contract between the engine and the handlers that do a card's work."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from threading import Event
from typing import ClassVar, Literal, Protocol

from pydantic import JsonValue

from storage.errors import Problem
from storage.frozen import Frozen
from storage.text import Lang

CardStatus = Literal["waiting", "ready", "running", "completed", "failed", "cancelled"]
# Why an optional card did not run. "merged": the session already has one like it. One that the
# budget cannot spare is added all the same, as a failed card.
Refusal = Literal["merged", "depth", "count", "budget"]

# The file in which a card leaves its typed result.
OUTPUT = "output.json"
# What a card said aloud, a line for each text, which the terminal prints when the card completes.
SPEECH = "speech.txt"


class CardSpec(Frozen):
    """A card to be. Its id will be `SESSION.key`; a key is lower-case letters, digits, `-` and `_`."""

    key: str
    kind: str
    title: str
    analyst: str | None = None
    # Small values only, since they live in the card's row. Large ones come from parents' files.
    params: dict[str, JsonValue] = {}
    # Keys of parents that must succeed, and of parents that need only have ended somehow.
    needs: tuple[str, ...] = ()
    after: tuple[str, ...] = ()
    # A closing card has a stage above 0, and also waits for every spawned card of a lower stage.
    stage: int = 0
    # A spawned card that the engine may refuse: it counts against the session's depth and count.
    optional: bool = False
    # About how many tokens an optional card will spend, and how many it must leave for the closing cards.
    tokens: int = 0
    leaves: int = 0


class Plan(Frozen):
    cards: tuple[CardSpec, ...]
    # The key of the card whose output is the session's result.
    result: str


class Record(Frozen):
    """A row that commits with the card. The application supplies a writer for each kind."""

    kind: str
    data: dict[str, JsonValue]


class Filing(Frozen):
    """A typed record."""

    KIND: ClassVar[str]

    @property
    def record(self) -> Record:
        return Record(kind=self.KIND, data=self.model_dump(mode="json"))


@dataclass(frozen=True)
class Outcome:
    summary: str
    files: Mapping[str, str] = field(default_factory=dict)
    cards: Sequence[CardSpec] = ()
    records: Sequence[Record] = ()


class Usage(Frozen):
    calls: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cached_tokens: int = 0
    # US dollars; None once any call had no known price.
    cost: float | None = 0.0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            calls=self.calls + other.calls,
            prompt_tokens=self.prompt_tokens + other.prompt_tokens,
            completion_tokens=self.completion_tokens + other.completion_tokens,
            cached_tokens=self.cached_tokens + other.cached_tokens,
            cost=None if self.cost is None or other.cost is None else self.cost + other.cost,
        )


class Trace(Frozen):
    """What a card's row keeps about its calls."""

    # Everything the card has paid for, over all its attempts.
    usage: Usage = Usage()
    model: str | None = None
    prompt_chars: int = 0
    # The engine keeps the first 240 characters.
    prompt_preview: str = ""
    status_code: int | None = None


class BudgetSpent(Problem):
    """The session may not spend what this call could cost."""


class Stopped(Exception):
    """The attempt was cancelled, ran out of time or lost its lease. Its result would be refused."""


class Parked(Exception):
    """The card waits for a remote job. It gives up its thread, and runs again when there is news."""


class Meter(Protocol):
    def reserve(self, provider: str, tokens: int, cost: float | None) -> AbstractContextManager[None]:
        """Hold one of the provider's slots, and the most that a call can spend, for the block.

        Waits while other calls hold them. Raises `BudgetSpent` or `Stopped`.
        """

    def record(self, trace: Trace) -> None:
        """Replace the card's trace. Call it inside `reserve`, so that spending is never uncounted."""

    def save(self) -> None:
        """Charge the session now for what was recorded outside `reserve`."""


class CallLog(Protocol):
    """The card's archived calls, over all its attempts."""

    def append(self, call: str) -> None:
        """Archive one call's JSON. It is durable on return."""

    def earlier(self) -> Iterator[tuple[int, str]]:
        """The attempt and JSON of each call that earlier attempts archived, oldest first."""


@dataclass(frozen=True)
class Parent:
    id: str
    spec: CardSpec
    # Anything but "completed" means that there are no files: "waiting" is a blocked card.
    status: CardStatus
    read: Callable[[str], str]
    error: str | None = None
    over_budget: bool = False
    spawned_by: str | None = None
    # Keys of the optional cards it asked for that were not added.
    refused: Mapping[str, Refusal] = field(default_factory=dict)


@dataclass(frozen=True)
class Job:
    """One attempt at one card."""

    session_id: str
    # The session's own settings, fixed when it opened.
    session_params: Mapping[str, JsonValue]
    lang: Lang
    card_id: str
    spec: CardSpec
    attempt: int
    # The first attempt after the operator's latest retry, or 0. Replies that earlier attempts
    # could not use are asked for again.
    retried_at: int
    # By key, oldest card first.
    parents: Mapping[str, Parent]
    calls: CallLog
    meter: Meter
    # Show progress, or the next piece of a streamed reply, to whoever is watching.
    note: Callable[[str], None]
    stream: Callable[[str], None]
    # Set when the attempt should end. Wait on it instead of sleeping.
    stop: Event


# A handler fails its card by raising `Problem`. `Unavailable` is tried again, up to the attempt cap.
Handler = Callable[[Job], Outcome]
