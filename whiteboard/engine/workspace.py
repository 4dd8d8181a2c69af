"""What a running card reads and writes: its parents' files, its calls, and its progress."""

import time
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, partial
from threading import Lock

import sqlalchemy as sa

from agents.plan import CardSpec, Parent
from storage.errors import Unavailable
from storage.tables.sessions import cards, edges
from whiteboard.engine.ids import key_of, session_of
from whiteboard.engine.ledger import Ledger
from whiteboard.engine.records import Attempt
from whiteboard.engine.telemetry import clip
from whiteboard.engine.transitions import Card

PARENTS = (
    sa.select(
        cards.c.id, cards.c.spec, cards.c.status, cards.c.attempt, cards.c.spawned_by, cards.c.telemetry
    )
    .join(edges, edges.c.parent_id == cards.c.id)
    .where(edges.c.child_id == sa.bindparam("card"))
    .order_by(cards.c.position)
)
_HELD = sa.select(cards.c.id).where(
    cards.c.id == sa.bindparam("card"), cards.c.attempt == sa.bindparam("held"), cards.c.status == "running"
)
# Streamed text is gathered for this long, so that a reply costs a few transactions and not hundreds.
GATHER_SECONDS = 0.2
EVENT_CHARS = 1000


def parents_from(rows: list[Card], ledger: Ledger) -> dict[str, Parent]:
    def read(card_id: str, attempt: int, name: str) -> str:
        return ledger.patiently(ledger.archive.files)(card_id, attempt)[name]

    return {
        key_of(row.id): Parent(
            id=row.id,
            spec=CardSpec.model_validate(row.spec),
            status=row.status,
            read=partial(read, row.id, row.attempt),
            error=row.telemetry.get("error"),
            over_budget=row.telemetry.get("over_budget", False),
            spawned_by=row.spawned_by,
            refused=row.telemetry.get("refused", {}),
        )
        for row in rows
    }


class Calls:
    def __init__(self, ledger: Ledger, card: Attempt) -> None:
        self._ledger = ledger
        self._card = card
        self._made = 0

    @cached_property
    def _earlier(self) -> list[tuple[int, str]]:
        # Read even on attempt 1: the database may have been restored from before these calls.
        return self._ledger.patiently(lambda: list(self._ledger.archive.calls(self._card.id)))()

    def earlier(self) -> Iterator[tuple[int, str]]:
        return iter(self._earlier)

    def append(self, call: str) -> None:
        self._made += 1
        put = self._ledger.patiently(self._ledger.archive.put_call)
        put(self._card.id, self._card.attempt, len(self._earlier) + self._made, call)


class Progress:
    def __init__(self, ledger: Ledger, card: Attempt) -> None:
        self._ledger = ledger
        self._card = card
        self._lock = Lock()
        self._gathered = ""
        self._sent_at = 0.0
        self.used = False

    def note(self, text: str) -> None:
        self._send("note", [clip(text, 300)])

    def stream(self, text: str) -> None:
        with self._lock:
            self._gathered += text
            if time.monotonic() - self._sent_at < GATHER_SECONDS:
                return
            text, self._gathered, self._sent_at = self._gathered, "", time.monotonic()
        starts = range(0, len(text), EVENT_CHARS)
        self._send("text", [clip(text[start : start + EVENT_CHARS], 4 * EVENT_CHARS) for start in starts])

    def _send(self, type: str, pieces: list[str]) -> None:
        self.used = True
        card = self._card
        # No card fails for want of an audience.
        with suppress(Unavailable), self._ledger.change(session_of(card.id)) as change:
            if change.connection.execute(_HELD, {"card": card.id, "held": card.attempt}).first():
                for piece in pieces:
                    change.emit(type, card.id, piece)
