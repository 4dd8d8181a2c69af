"""Standing reports: sessions about the present that no later disclosure has outdated."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from storage.clock import day_of
from storage.tables.schedule import outdated_reports, topics
from storage.tables.sessions import sessions

Session = sa.Row[*tuple[Any, ...]]

# A running session counts, since it will end with a report on the pack that it has frozen.
_REPORTS = sa.select(
    *(sessions.c[name] for name in ("id", "kind", "code", "name", "as_of", "created_at"))
).where(
    sessions.c.kind.in_(("research", "debate", "committee")),
    sessions.c.status.in_(("running", "completed", "partial")),
)
_STANDING = (
    # A title is the stock and the question, but may be cut short.
    _REPORTS.add_columns(sa.func.coalesce(topics.c.question, sessions.c.title).label("question"))
    .outerjoin(topics, sa.and_(topics.c.session == sessions.c.id, topics.c.status == "promoted"))
    .where(~sa.exists().where(outdated_reports.c.session == sessions.c.id))
)


def standing(connection: sa.Connection, code: str | None, since: datetime | None = None) -> list[Session]:
    """Those on one stock, or on none, newest first."""
    query = _STANDING.where(sessions.c.code == code).order_by(sessions.c.created_at.desc())
    return _present(connection.execute(query.where(sessions.c.created_at >= since) if since else query))


def researched(connection: sa.Connection, since: datetime) -> dict[str, Session]:
    """By code, the first session on each stock since then, outdated or not."""
    query = _REPORTS.where(sessions.c.created_at >= since, sessions.c.code.is_not(None))
    found = _present(connection.execute(query.order_by(sessions.c.created_at.desc())))
    return {session.code: session for session in found}


def _present(found: Iterable[Session]) -> list[Session]:
    # A report on a past cut-off is meant to know nothing later.
    return [session for session in found if session.as_of == day_of(session.created_at)]
