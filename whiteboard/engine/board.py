"""Reads sessions, cards and events. It changes nothing."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import sqlalchemy as sa
from pydantic import JsonValue
from pydantic_core import from_json

from agents.plan import OUTPUT, Usage
from storage.db import Database
from storage.errors import Problem
from storage.tables.sessions import cards, edges, events, sessions
from whiteboard.engine import ids
from whiteboard.engine.archive import Archive
from whiteboard.engine.change import unknown
from whiteboard.engine.records import CardView, Event, SessionSummary, SessionView, Subject

_STOPPED = (
    sa.select(cards.c.id)
    .where(cards.c.session_id == sa.bindparam("session"), ~cards.c.superseded)
    .where(cards.c.status.in_(("failed", "cancelled")))
    .cte(recursive=True)
)
# Those cards, and every card that needs one of them to succeed.
_BLOCKED = sa.select(
    _STOPPED.union(
        sa.select(edges.c.child_id).where(edges.c.parent_id == _STOPPED.c.id, edges.c.needs_success)
    )
)


@contextmanager
def _sound() -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise Problem(
            "数据库中有一条记录已损坏。请运行 whiteboard rebuild，从归档恢复。",
            "A row of the database is damaged. Run `whiteboard rebuild` to restore it from the archive.",
        ) from error


class Board:
    def __init__(self, db: Database, archive: Archive) -> None:
        self._db = db
        self.archive = archive

    @_sound()
    def sessions(
        self, limit: int = 20, offset: int = 0, status: str | None = None, search: str | None = None
    ) -> list[SessionSummary]:
        """Newest first."""
        query = sa.select(sessions).order_by(sessions.c.created_at.desc()).limit(limit).offset(offset)
        if status:
            query = query.where(sessions.c.status == status)
        if search:
            fields = (sessions.c.id, sessions.c.code, sessions.c.name, sessions.c.title)
            query = query.where(sa.or_(*(field.icontains(search, autoescape=True) for field in fields)))
        with self._db.read() as connection:
            return [SessionSummary(**summary_of(row)) for row in connection.execute(query).mappings()]

    @_sound()
    def summary(self, session_id: str) -> SessionSummary:
        return SessionSummary(**summary_of(self._row(session_id)))

    @_sound()
    def session(self, session_id: str, *, with_result: bool = True) -> SessionView:
        # The session is read first, so the cards are at least as new as `last_event`.
        row = self._row(session_id)
        found = self.cards(session_id)
        result: JsonValue = None
        for card in found:
            if with_result and card.id == row["result_card"] and card.status == "completed":
                result = from_json(self.files(card).get(OUTPUT, "null"))
        return SessionView(**summary_of(row), cards=found, result=result, last_event=row["last_event"])

    @_sound()
    def cards(self, session_id: str, only: Collection[str] | None = None) -> tuple[CardView, ...]:
        """`only` gives ids of the session's cards, for a board too large to read whole."""
        ours = sa.and_(
            cards.c.session_id == session_id if only is None else cards.c.id.in_(only), ~cards.c.superseded
        )
        shown = [cards.c[name] for name in CardView.model_fields if name in cards.c]
        links = sa.select(edges.c.parent_id, edges.c.child_id)
        with self._db.read() as connection:
            rows = (
                connection.execute(sa.select(*shown).where(ours).order_by(cards.c.position)).mappings().all()
            )
            found = connection.execute(links.join(cards, cards.c.id == edges.c.child_id).where(ours)).all()
            waiting = any(row["status"] == "waiting" for row in rows)
            blocked = set(connection.scalars(_BLOCKED, {"session": session_id})) if waiting else set()
        parents = defaultdict(list)
        for parent, child in found:
            parents[child].append(parent)
        return tuple(
            CardView(
                **{str(name): value for name, value in row.items()},
                depends_on=tuple(sorted(parents[row["id"]])),
                blocked=row["status"] == "waiting" and row["id"] in blocked,
            )
            for row in rows
        )

    def card(self, card_id: str) -> CardView:
        found = self.cards(ids.session_of(card_id), [card_id]) if ids.well_formed(card_id) else ()
        if card := next((card for card in found if card.id == card_id), None):
            return card
        raise unknown(card_id)

    def files(self, card: CardView) -> Mapping[str, str]:
        if card.status != "completed" or not card.telemetry.files:
            return {}
        return self.archive.files(card.id, card.attempt)

    def events(self, session_id: str, after: int = 0, limit: int = 1000) -> list[Event]:
        query = sa.select(events).where(events.c.session_id == session_id, events.c.number > after)
        with self._db.read() as connection:
            rows = connection.execute(query.order_by(events.c.number).limit(limit)).mappings()
            return [Event.model_validate(row) for row in rows]

    def counts(self, session_id: str) -> dict[str, int]:
        """How many of a session's cards are in each state."""
        query = sa.select(cards.c.status, sa.func.count()).group_by(cards.c.status)
        with self._db.read() as connection:
            rows = connection.execute(query.where(cards.c.session_id == session_id, ~cards.c.superseded))
            return {status: count for status, count in rows}  # noqa: C416 - dict() would take it for a mapping

    def _row(self, session_id: str) -> sa.RowMapping:
        if ids.well_formed(session_id):
            with self._db.read() as connection:
                query = sa.select(sessions).where(sessions.c.id == session_id)
                if row := connection.execute(query).mappings().first():
                    return row
        raise unknown(session_id)


def summary_of(row: sa.RowMapping) -> dict[str, Any]:
    usage = Usage.model_validate({**row, "cost": None if row["unpriced"] else round(row["cost"], 9)})
    plain = {name: row[name] for name in SessionSummary.model_fields if name in row}
    return plain | {"subject": Subject(code=row["code"], name=row["name"]), "usage": usage}
