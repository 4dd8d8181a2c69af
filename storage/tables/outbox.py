"""Notifications, and their delivery to each channel. A row names a channel, never its address."""

from datetime import datetime
from typing import Any

import sqlalchemy as sa
from sqlmodel import Field, SQLModel

from storage.tables.columns import Moment, table_of


class MessageRow(SQLModel, table=True):
    __tablename__ = "outbox"
    __table_args__ = (sa.Index("outbox_unrouted", "routed", "created_at"),)

    id: str = Field(primary_key=True)
    event: str
    message: dict[str, Any] = Field(sa_type=sa.JSON)
    # Whether it has its deliveries. A worker that writes a message need not know the channels.
    routed: bool
    created_at: datetime = Field(sa_type=Moment, index=True)


class DeliveryRow(SQLModel, table=True):
    __tablename__ = "outbox_deliveries"
    __table_args__ = (sa.Index("outbox_deliveries_due", "channel", "status", "due_at"),)

    message_id: str = Field(primary_key=True, foreign_key="outbox.id", ondelete="CASCADE")
    channel: str = Field(primary_key=True)
    status: str
    attempts: int
    # When it is next tried, or when the attempt in flight is given up for dead.
    due_at: datetime = Field(sa_type=Moment)
    error: str | None


outbox = table_of(MessageRow)
deliveries = table_of(DeliveryRow)
