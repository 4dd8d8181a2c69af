"""What is sent, and where."""

from datetime import datetime
from typing import Literal, get_args

from pydantic import ConfigDict, JsonValue, SecretStr

from storage.frozen import Frozen

Event = Literal["session.finished", "session.failed", "ticket.opened", "digest", "test"]


class Channel(Frozen):
    model_config = ConfigDict(extra="forbid")

    url: SecretStr
    # A webhook's signing key.
    secret: SecretStr | None = None
    events: tuple[Event, ...] = get_args(Event)


class Message(Frozen):
    # Names the occurrence, such as `tickets-SESSION`: a second message with this id is dropped.
    # It is also the `webhook-id`, which may hold only letters, digits, `-` and `_`.
    id: str
    event: Event
    title: str
    lines: tuple[str, ...] = ()
    # A few small values for webhooks, such as ids.
    data: dict[str, JsonValue] = {}


class Delivery(Frozen):
    message: Message
    channel: str
    status: Literal["pending", "sent", "failed"]
    attempts: int
    due_at: datetime
    error: str | None
    created_at: datetime
