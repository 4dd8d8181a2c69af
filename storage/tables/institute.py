"""Memory versions, mail, calls and tickets.

`rebuild` fills these session by session, in any order, so no row has a foreign key into another session's.
"""

from datetime import date, datetime
from typing import Any

import sqlalchemy as sa
from sqlmodel import Field, SQLModel

from storage.tables.columns import Moment, table_of


class VersionRow(SQLModel, table=True):
    __tablename__ = "memory_versions"
    __table_args__ = (sa.Index("memory_versions_by_analyst", "fictional", "analyst", "number"),)

    id: str = Field(primary_key=True)
    analyst: str
    fictional: bool
    number: int
    base: str | None
    dated: date
    # Its text is in this attempt's files.
    card: str
    attempt: int
    # False once a compaction that started from the same base has overtaken it.
    kept: bool
    created_at: datetime = Field(sa_type=Moment)


class IntakeRow(SQLModel, table=True):
    """A letter that a version took in."""

    __tablename__ = "memory_intake"

    letter_id: str = Field(primary_key=True)
    version_id: str = Field(primary_key=True, foreign_key="memory_versions.id")


class LetterRow(SQLModel, table=True):
    __tablename__ = "mail"
    __table_args__ = (
        sa.Index("mail_by_subject", "subject", "dated"),
        sa.Index("mail_by_analyst", "analyst", "dated"),
        sa.Index("mail_unread", "fictional", "read_on", "analyst", "dated"),
    )

    id: str = Field(primary_key=True)
    analyst: str
    fictional: bool
    subject: str
    kind: str
    dated: date
    # The date of the first kept version that took it in. It follows from `memory_intake`.
    read_on: date | None
    # None for an operator's reply.
    card: str | None = Field(index=True)
    letter: dict[str, Any] = Field(sa_type=sa.JSON)
    created_at: datetime = Field(sa_type=Moment)


class CallRow(SQLModel, table=True):
    __tablename__ = "calls"
    __table_args__ = (
        sa.Index("calls_by_analyst", "analyst", "fictional", "dated", "id"),
        sa.Index("calls_to_count", "fictional", "analyst", "id", "stance", "backdated"),
    )

    id: str = Field(primary_key=True)
    analyst: str
    fictional: bool
    stance: str
    backdated: bool = Field(sa_column_kwargs={"server_default": sa.false()})
    dated: date
    call: dict[str, Any] = Field(sa_type=sa.JSON)
    created_at: datetime = Field(sa_type=Moment)


class ScoreRow(SQLModel, table=True):
    __tablename__ = "call_scores"

    call_id: str = Field(primary_key=True)
    entry: date
    exit: date
    stock_return: float
    benchmark_return: float


class TicketRow(SQLModel, table=True):
    """One card's raising of a ticket. Rows that share an id are one ticket."""

    __tablename__ = "tickets"
    __table_args__ = (
        sa.Index("tickets_to_count", "fictional", "id", "kind", "subject"),
        sa.Index("tickets_by_age", "fictional", "created_at", "kind", "id", "card", "subject"),
    )

    id: str = Field(primary_key=True)
    card: str = Field(primary_key=True, index=True)
    kind: str
    fictional: bool
    subject: str = Field(index=True)
    ticket: dict[str, Any] = Field(sa_type=sa.JSON)
    created_at: datetime = Field(sa_type=Moment, index=True)


class ResolutionRow(SQLModel, table=True):
    __tablename__ = "ticket_resolutions"

    ticket_id: str = Field(primary_key=True)
    note: str
    resolved_at: datetime = Field(sa_type=Moment)


versions = table_of(VersionRow)
intake = table_of(IntakeRow)
mail = table_of(LetterRow)
calls = table_of(CallRow)
scores = table_of(ScoreRow)
tickets = table_of(TicketRow)
resolutions = table_of(ResolutionRow)
