"""Quarter-hour slots, the record of who took each, and the operator's switch."""

from datetime import datetime
from typing import Literal

import sqlalchemy as sa

from scheduler.records import State, Tick
from storage.clock import SHANGHAI
from storage.db import insert_new
from storage.errors import BadInput
from storage.tables.schedule import slots, switch

Job = Literal["tick", "nightly"]
MINUTES = 15


def slot_of(moment: datetime) -> datetime:
    local = moment.astimezone(SHANGHAI)
    return local.replace(minute=local.minute - local.minute % MINUTES, second=0, microsecond=0)


def parse_slot(text: str) -> datetime:
    """The slot that an ISO time falls in. Without an offset, the time is Shanghai's."""
    try:
        moment = datetime.fromisoformat(text.strip())
        # A bare date would be read as midnight, and so open a session that no one asked for.
        if len(text.strip()) > len("2025-01-15") and 1992 <= moment.year < 9999:
            return slot_of(moment if moment.tzinfo else moment.replace(tzinfo=SHANGHAI))
    except ValueError:
        pass
    raise BadInput(
        f"无法确定“{text[:40]}”是什么时间，请写成 2025-01-15T09:30+08:00 的形式。",
        f"Cannot tell what time {text[:40]!r} is. Write it as 2025-01-15T09:30+08:00.",
    )


def take(connection: sa.Connection, job: Job, tick: Tick) -> bool:
    """Record what was done in a slot, unless someone already has. A slot that met an error stays open."""
    connection.execute(sa.delete(slots).where(_this(job, tick.slot), slots.c.reason == "error"))
    return insert_new(connection, slots, {"job": job, **dict(tick)})


def taken(connection: sa.Connection, job: Job, slot: datetime) -> bool:
    return bool(connection.scalar(sa.select(sa.exists().where(_this(job, slot), slots.c.reason != "error"))))


def history(connection: sa.Connection, job: Job, limit: int, offset: int = 0) -> list[Tick]:
    """Latest slot first."""
    query = sa.select(slots).where(slots.c.job == job).order_by(slots.c.slot.desc())
    rows = connection.execute(query.limit(limit).offset(offset)).mappings()
    return [Tick.model_validate({**row, "slot": slot_of(row["slot"])}) for row in rows]


def state(connection: sa.Connection) -> State:
    found: State | None = connection.scalar(sa.select(switch.c.state))
    return found or "unset"


def turn(connection: sa.Connection, to: State, *, only_if_unset: bool = False) -> None:
    if not insert_new(connection, switch, {"name": "schedule", "state": to}) and not only_if_unset:
        connection.execute(sa.update(switch).values(state=to))


def _this(job: Job, slot: datetime) -> sa.ColumnElement[bool]:
    return sa.and_(slots.c.job == job, slots.c.slot == slot)
