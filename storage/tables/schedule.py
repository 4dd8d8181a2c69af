"""The topic pool, the schedule's switch and slots, and the watchlist."""

from datetime import date, datetime

import sqlalchemy as sa
from sqlmodel import Field, SQLModel

from storage.tables.columns import Moment, table_of


class TopicRow(SQLModel, table=True):
    __tablename__ = "topics"
    __table_args__ = (sa.Index("topics_by_status", "status", "created_at"),)

    id: str = Field(primary_key=True)
    text: str
    # Empty where the topic is a stock as a whole.
    question: str
    code: str | None
    name: str | None
    source: str
    priority: int
    generation: int
    status: str
    # The session that pitched it, and the one that took it up.
    origin: str | None = Field(index=True)
    session: str | None = Field(index=True)
    merged_into: str | None
    note: str
    created_at: datetime = Field(sa_type=Moment, index=True)
    expires_at: datetime = Field(sa_type=Moment)


class SwitchRow(SQLModel, table=True):
    """One row, absent until the operator first turns the schedule on or pauses it."""

    __tablename__ = "schedule_switch"

    name: str = Field(primary_key=True)
    state: str


class SlotRow(SQLModel, table=True):
    """Whoever inserts a job's row for a slot has that slot, so schedulers need no leader."""

    __tablename__ = "slots"

    job: str = Field(primary_key=True)
    slot: datetime = Field(primary_key=True, sa_type=Moment)
    reason: str
    detail: str
    session: str | None
    topic: str | None
    at: datetime = Field(sa_type=Moment)


class WatchRow(SQLModel, table=True):
    """A stock whose disclosures are followed: because it is `watched`, or was researched lately."""

    __tablename__ = "watches"

    code: str = Field(primary_key=True)
    name: str
    watched: bool
    since: date
    checked_at: datetime | None = Field(sa_type=Moment)
    error: str | None


class DisclosureRow(SQLModel, table=True):
    """A filing or announcement that has been seen, and so is not news again."""

    __tablename__ = "disclosures"

    code: str = Field(primary_key=True)
    published: date = Field(primary_key=True)
    title: str = Field(primary_key=True)


class OutdatedRow(SQLModel, table=True):
    """The disclosure that a session's report knows nothing of."""

    __tablename__ = "outdated_reports"

    session: str = Field(primary_key=True)
    code: str
    title: str
    published: date
    at: datetime = Field(sa_type=Moment, index=True)


topics = table_of(TopicRow)
switch = table_of(SwitchRow)
slots = table_of(SlotRow)
watches = table_of(WatchRow)
disclosures = table_of(DisclosureRow)
outdated_reports = table_of(OutdatedRow)
