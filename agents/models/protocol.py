"""What a handler asks of a model, and what any model gives back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, Literal, Protocol, TypeVar

from pydantic import BaseModel

from agents.plan import Usage
from storage.frozen import Frozen

R = TypeVar("R", bound=BaseModel)

RULES = "rules"
# A model named runner/NAME is whatever that remote runner has.
RUNNER = "runner/"

Schema = dict[str, Any]
# Why a call gave no reply. `failures.py` says what each means to an operator.
Fault = Literal[
    "key",
    "balance",
    "filter",
    "too_long",
    "prompt_cut",
    "no_model",
    "rejected",
    "busy",
    "unreachable",
    "garbled",
    "timeout",
    "agent",
]


class Message(Frozen):
    role: Literal["system", "user", "assistant"]
    content: str


@dataclass(frozen=True)
class Request(Generic[R]):
    # Common rules, then the pack: byte-identical in every call of a session, so providers cache it.
    prefix: str
    # The role and the task, and any later turns.
    turns: Sequence[Message]
    reply: type[R]
    # What the rules model answers.
    by_rules: Callable[[], R]
    temperature: float = 0.3
    max_tokens: int = 2000
    # Send the reply's text fields to `Job.stream` as they arrive.
    stream: bool = False
    # The schema's name, where it is not the card's kind.
    kind: str | None = None


@dataclass(frozen=True)
class Answer(Generic[R]):
    value: R
    # The reply as written, with whatever surrounded its JSON.
    text: str
    model: str


@dataclass(frozen=True)
class Prompt:
    """One call, as it is sent."""

    messages: tuple[Message, ...]
    # The card's kind, which names the schema.
    kind: str
    schema: Schema
    temperature: float
    max_tokens: int
    by_rules: Callable[[], BaseModel]


class Reply(Frozen):
    """What came back from one call."""

    text: str = ""
    reasoning: str = ""
    # "length" means that the text was cut off at the token limit.
    finish: str | None = None
    # The HTTP status, where a server answered.
    status: int | None = None
    usage: Usage = Usage()
    fault: Fault | None = None
    # The provider's own words, without keys.
    error: str = ""
    retry_after: float = 0


@dataclass(frozen=True)
class Ceiling:
    """The most that a call can spend."""

    provider: str
    tokens: int
    cost: float | None
    # Of those tokens, the reply's.
    written: int = 0


class Model(Protocol):
    def ceiling(self, prompt: Prompt) -> Ceiling | None:
        """None if the model runs in this process and spends nothing."""

    def complete(self, prompt: Prompt, on_text: Callable[[str], None] | None) -> Reply:
        """Make one call, with no retry. A provider's failure is a `Reply` with a fault."""
