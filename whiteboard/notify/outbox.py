"""The outbox. A message commits with what it reports, and is sent at least once to each channel."""

import re
from collections.abc import Mapping
from datetime import datetime, timedelta

import sqlalchemy as sa

from storage.db import insert_new
from storage.tables.outbox import deliveries, outbox
from whiteboard.engine.telemetry import clip
from whiteboard.notify.records import Channel, Delivery, Message

MOST_LINES = 12
LINE_BYTES = 450
# The wait after each failed attempt: about 28 hours in all.
BACKOFF = tuple(timedelta(seconds=s) for s in (5, 30, 300, 1800, 7200, 18000, 36000, 36000))
LEASE = timedelta(minutes=2)
# A channel that has never been used is not sent all that happened before it was set up.
BACKLOG = timedelta(hours=1)
KEPT = timedelta(days=30)

_DELIVERIES = sa.select(deliveries, outbox.c.message, outbox.c.created_at).join(outbox)


def enqueue(connection: sa.Connection, message: Message, at: datetime) -> bool:
    """Add a message in the caller's transaction, unless its id is known. Not for `Change.replay`."""
    lines = [clip(line, LINE_BYTES) for line in message.lines[:MOST_LINES]]
    if more := len(message.lines) - len(lines):
        lines.append(f"… (+{more})")
    short = {
        "id": re.sub(r"[^\w-]", "_", message.id),
        "title": clip(message.title, 240),
        "lines": tuple(lines),
    }
    message = message.model_copy(update=short)
    row = {"id": message.id, "event": message.event, "message": message, "routed": False, "created_at": at}
    return insert_new(connection, outbox, row)


def route(connection: sa.Connection, channels: Mapping[str, Channel], at: datetime) -> None:
    """Give each new message a delivery for every channel that takes its event."""
    take = sa.update(outbox).where(outbox.c.routed == sa.false()).values(routed=True)
    fresh = connection.execute(take.returning(outbox.c.id, outbox.c.event, outbox.c.created_at)).all()
    for name, channel in channels.items() if fresh else ():
        used = connection.scalar(sa.select(sa.exists().where(deliveries.c.channel == name)))
        rows = [
            {"message_id": m.id, "channel": name, "status": "pending", "attempts": 0, "due_at": m.created_at}
            for m in fresh
            if m.event in (*channel.events, "test") and (used or m.created_at > at - BACKLOG)
        ]
        if rows:
            connection.execute(sa.insert(deliveries), rows)


def claim(connection: sa.Connection, channel: str, at: datetime) -> Delivery | None:
    """Take the channel's most overdue delivery. If this process dies, it comes due again."""
    due = _DELIVERIES.where(
        deliveries.c.channel == channel, deliveries.c.status == "pending", deliveries.c.due_at <= at
    )
    first = due.order_by(deliveries.c.due_at).limit(1).with_for_update(skip_locked=True, of=deliveries)
    if (row := connection.execute(first).mappings().first()) is None:
        return None
    delivery = Delivery.model_validate(dict(row))
    claimed = {"attempts": delivery.attempts + 1, "due_at": at + LEASE}
    connection.execute(_update(delivery).values(claimed))
    return delivery.model_copy(update=claimed)


def settle(connection: sa.Connection, delivery: Delivery, error: str | None, at: datetime) -> None:
    if error and delivery.attempts <= len(BACKOFF):
        status, at = "pending", at + BACKOFF[delivery.attempts - 1]
    else:
        status = "failed" if error else "sent"
    connection.execute(_update(delivery).values(status=status, due_at=at, error=error))


def retry(connection: sa.Connection, at: datetime) -> int:
    """Make every delivery that has met an error due now, with all its attempts."""
    troubled = sa.update(deliveries).where(deliveries.c.status != "sent", deliveries.c.error.is_not(None))
    return connection.execute(troubled.values(status="pending", attempts=0, due_at=at)).rowcount


def prune(connection: sa.Connection, at: datetime) -> None:
    connection.execute(sa.delete(outbox).where(outbox.c.created_at < at - KEPT))


def history(
    connection: sa.Connection, limit: int, offset: int = 0, message_id: str | None = None
) -> list[Delivery]:
    query = _DELIVERIES.where(outbox.c.id == message_id) if message_id else _DELIVERIES
    page = query.order_by(outbox.c.created_at.desc(), deliveries.c.channel).limit(limit).offset(offset)
    return [Delivery.model_validate(dict(row)) for row in connection.execute(page).mappings()]


def _update(delivery: Delivery) -> sa.Update:
    """Names the attempt, so that a sender which outlived its lease changes nothing."""
    return sa.update(deliveries).where(
        deliveries.c.message_id == delivery.message.id,
        deliveries.c.channel == delivery.channel,
        deliveries.c.attempts == delivery.attempts,
    )
