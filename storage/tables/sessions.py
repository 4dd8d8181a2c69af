"""Sessions, cards, edges and events. No column holds large text: that is in the archive."""

from datetime import date, datetime
from typing import Any

import sqlalchemy as sa
from sqlmodel import Field, SQLModel

from storage.tables.columns import Moment, table_of


class SessionRow(SQLModel, table=True):
    __tablename__ = "sessions"
    __table_args__ = (
        sa.Index("sessions_by_age", "created_at"),
        sa.Index("sessions_by_end", "finished_at"),
        sa.Index("sessions_by_status", "status", "created_at"),
        sa.Index("sessions_by_code", "code", "created_at"),
    )

    id: str = Field(primary_key=True)
    kind: str
    status: str
    title: str
    code: str | None
    name: str | None
    as_of: date
    lang: str
    model: str
    # Lower goes first: manual, scheduled, backtest.
    priority: int
    result_card: str
    # Stopped by Ctrl-C: no process starts its cards until an operator resumes it.
    paused: bool
    # Raised whenever the session's manifest is rewritten, so that workers drop their copy.
    revision: int
    max_depth: int
    max_optional: int
    max_tokens: int = Field(sa_type=sa.BigInteger)
    max_cost: float | None
    calls: int
    prompt_tokens: int = Field(sa_type=sa.BigInteger)
    completion_tokens: int = Field(sa_type=sa.BigInteger)
    cached_tokens: int = Field(sa_type=sa.BigInteger)
    # The cost of the calls whose price is known, and whether any had none.
    cost: float
    unpriced: bool
    last_event: int
    created_at: datetime = Field(sa_type=Moment)
    finished_at: datetime | None = Field(sa_type=Moment)


class CardRow(SQLModel, table=True):
    __tablename__ = "cards"
    __table_args__ = (
        sa.Index("cards_by_session", "session_id", "status"),
        sa.Index("cards_by_status", "status", "due_at"),
    )

    id: str = Field(primary_key=True)
    session_id: str = Field(foreign_key="sessions.id")
    position: int
    kind: str
    title: str
    analyst: str | None
    spec: dict[str, Any] = Field(sa_type=sa.JSON)
    stage: int
    # Generations of optional cards between this card and the plan.
    depth: int
    # Whether it joined after the session opened, and which card asked for it, if one did.
    added: bool
    spawned_by: str | None
    # Its spawner is being redone, so it is off the board unless it is asked for again.
    superseded: bool
    priority: int
    status: str
    attempt: int
    retried_at: int
    # Since that retry: attempts that were parked or handed back, and attempts whose process was lost.
    excused: int = Field(sa_column_kwargs={"server_default": "0"})
    crashes: int = Field(sa_column_kwargs={"server_default": "0"})
    # When a ready card may start, or when a running card's lease ends.
    due_at: datetime | None = Field(sa_type=Moment)
    # A running card with no owner is parked: its work is away, and `due_at` is that work's deadline.
    owner: str | None
    # The provider slot and the share of the budget that its call in flight holds.
    provider: str | None
    reserved_tokens: int
    reserved_cost: float
    telemetry: dict[str, Any] = Field(sa_type=sa.JSON)
    started_at: datetime | None = Field(sa_type=Moment)
    finished_at: datetime | None = Field(sa_type=Moment)


class EdgeRow(SQLModel, table=True):
    __tablename__ = "edges"
    __table_args__ = (sa.Index("edges_by_child", "child_id", "met"),)

    parent_id: str = Field(primary_key=True, foreign_key="cards.id", ondelete="CASCADE")
    child_id: str = Field(primary_key=True, foreign_key="cards.id", ondelete="CASCADE")
    needs_success: bool
    # Kept on the edge so that releasing a card costs the same however many parents it has.
    met: bool


class EventRow(SQLModel, table=True):
    __tablename__ = "events"

    session_id: str = Field(primary_key=True, foreign_key="sessions.id")
    number: int = Field(primary_key=True)
    # A card's or session's new status, or "note" or "text" from a running card.
    type: str
    card_id: str | None = Field(index=True)
    text: str
    at: datetime = Field(sa_type=Moment)


sessions = table_of(SessionRow)
cards = table_of(CardRow)
edges = table_of(EdgeRow)
events = table_of(EventRow)
