"""One short transaction on one session, which it locks first.

Without that lock, two parents finishing together on PostgreSQL each see the other unfinished, and
their child waits for ever. It also numbers the session's events.
"""

from collections.abc import Callable, Mapping
from datetime import datetime
from typing import Any, NamedTuple

import sqlalchemy as sa
from pydantic import JsonValue

from storage.errors import NotFound
from storage.tables.sessions import events, sessions

_LOCK = sa.select(sessions).where(sessions.c.id == sa.bindparam("session")).with_for_update(key_share=True)
_SAVE = sa.update(sessions).where(sessions.c.id == sa.bindparam("session"))
_APPEND = sa.insert(events)


class Ready(NamedTuple):
    """A card that may start. These sort in the order in which they should."""

    priority: int
    position: int
    card_id: str


class Change:
    def __init__(
        self, connection: sa.Connection, session_id: str, at: datetime, replay: bool = False
    ) -> None:
        row = connection.execute(_LOCK, {"session": session_id}).mappings().first()
        if row is None:
            raise unknown(session_id)
        self.connection = connection
        self.session_id = session_id
        self.session: dict[str, Any] = dict(row)
        self.at = at
        # True while `rebuild` repeats what has already happened once.
        self.replay = replay
        # To announce after the commit.
        self.ready: list[Ready] = []
        self._changed: dict[str, Any] = {}
        self._events: list[dict[str, Any]] = []

    def set(self, **values: object) -> None:
        """Change columns of the session's row."""
        self.session |= values
        self._changed |= values

    def emit(self, type: str, card_id: str | None = None, text: str = "") -> None:
        self.set(last_event=(number := self.session["last_event"] + 1))
        event = {"number": number, "type": type, "card_id": card_id, "text": text, "at": self.at}
        self._events.append({"session_id": self.session_id, **event})

    def save(self) -> None:
        if self._changed:
            self.connection.execute(_SAVE, {"session": self.session_id, **self._changed})
        if self._events:
            self.connection.execute(_APPEND, self._events)


# Writes one kind of record in the transaction that completes its card, whose id it is given.
# `rebuild` calls it again, so writing the same record twice must change nothing.
Writer = Callable[[Change, str, Mapping[str, JsonValue]], None]
# The writer of this kind, if any, is called as a session ends, with its result card. `rebuild` skips it.
ENDED = "ended"


def unknown(some_id: str) -> NotFound:
    return NotFound(
        f"没有 {some_id!r} 这个会话或卡片。whiteboard sessions 可列出全部会话。",
        f"There is no session or card {some_id!r}. `whiteboard sessions` lists the sessions.",
    )
