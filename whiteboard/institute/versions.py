"""Memory versions. Each analyst's form one line, whose dates never fall.

Two compactions that start from the same version fork the line. One fork is kept, and the letters that only
the other took in count as unread again. The choice depends on the rows alone, so `rebuild` repeats it.
"""

from collections.abc import Mapping
from datetime import date

import sqlalchemy as sa
from pydantic import JsonValue

from agents.memory.records import Version
from storage.db import insert_new, lock
from storage.errors import Problem
from storage.tables.institute import intake, mail, versions
from whiteboard.engine.change import Change
from whiteboard.institute.mail import date_readings
from whiteboard.institute.records import Compacted


def write(change: Change, card_id: str, data: Mapping[str, JsonValue]) -> None:
    if change.session["kind"] != "compaction":
        if change.replay:
            return
        raise Problem(
            f"只有记忆整理会话可以写入记忆，卡片 {card_id} 不属于这样的会话。",
            f"Only a compaction session may write memory, and card {card_id} is not in one.",
        )
    compacted, connection = Compacted.model_validate(data), change.connection
    version = compacted.version
    lock(connection, f"memory {version.analyst}")
    row = version.model_dump() | {"kept": True, "created_at": change.session["created_at"]}
    if insert_new(connection, versions, row):
        taken = [{"letter_id": letter, "version_id": version.id} for letter in compacted.letters]
        connection.execute(sa.insert(intake), taken)
        date_readings(connection, mail.c.id.in_(compacted.letters))
        _settle_forks(connection, version)


def heads(connection: sa.Connection, fictional: bool, day: date = date.max) -> dict[str, Version]:
    """Each analyst's memory as it stood at the end of `day`."""
    ours = sa.and_(versions.c.fictional == fictional, versions.c.kept, versions.c.dated <= day)
    latest = sa.select(versions.c.analyst, sa.func.max(versions.c.number)).where(ours)
    newest = sa.tuple_(versions.c.analyst, versions.c.number).in_(latest.group_by(versions.c.analyst))
    rows = connection.execute(sa.select(versions).where(ours, newest)).mappings()
    return {row["analyst"]: Version.model_validate(row) for row in rows}


def line(analyst: str, fictional: bool) -> sa.ColumnElement[bool]:
    return sa.and_(versions.c.analyst == analyst, versions.c.fictional == fictional)


def _settle_forks(connection: sa.Connection, version: Version) -> None:
    ours = line(version.analyst, version.fictional)
    counts = sa.select(sa.func.count() - sa.func.count(versions.c.number.distinct())).where(ours)
    if not connection.scalar(counts):
        return
    # Of two that are equally far along, the one opened later started with everything that the other did.
    order = (versions.c.number, versions.c.created_at, versions.c.id)
    rows = connection.execute(sa.select(versions.c.id, versions.c.base).where(ours).order_by(*order))
    bases = {row.id: row.base for row in rows}
    at = next(reversed(bases))
    while at in bases:
        at = bases.pop(at)
    connection.execute(sa.update(versions).where(ours).values(kept=versions.c.id.not_in(list(bases))))
    date_readings(connection, mail.c.analyst == version.analyst)
