"""What a handler asks of a model, and what any model gives back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, Literal, TypeVar

from pydantic import BaseModel

from storage.frozen import Frozen

R = TypeVar("R", bound=BaseModel)

RULES = "rules"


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


@dataclass(frozen=True)
class Answer(Generic[R]):
    value: R
    # The reply as written, with whatever surrounded its JSON.
    text: str
    model: str
