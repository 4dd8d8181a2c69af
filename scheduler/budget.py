"""The daily budget and the cap on open sessions.

An open session counts for its whole budget, which the engine never lets it pass. So the day's total
holds whatever the models do, and no session is cut short by another's spending.
"""

from datetime import datetime, time
from typing import Literal

import sqlalchemy as sa

from scheduler.records import Allowance, Spending
from storage.clock import SHANGHAI
from storage.tables.sessions import sessions

# The priority of unattended sessions.
SCHEDULED = 1

Limit = Literal["budget", "open_sessions"]

_USED = sessions.c.prompt_tokens + sessions.c.completion_tokens
_OPEN = sessions.c.status == "running"


def spending(connection: sa.Connection, at: datetime) -> Spending:
    """A session that runs over midnight counts in full on both days."""
    midnight = datetime.combine(at.astimezone(SHANGHAI), time(), SHANGHAI)
    left = sa.case((sa.and_(_OPEN, sessions.c.max_tokens > _USED), sessions.c.max_tokens - _USED), else_=0)
    totals = sa.select(sa.func.sum(_USED), sa.func.sum(left), sa.func.count().filter(_OPEN)).where(
        sessions.c.priority == SCHEDULED, sa.or_(_OPEN, sessions.c.finished_at >= midnight)
    )
    spent, reserved, count = connection.execute(totals).one()
    return Spending(spent=spent or 0, reserved=reserved or 0, open_sessions=count)


def exceeded(now: Spending, allowance: Allowance, *, more: int) -> Limit | None:
    """The limit that would be passed with so many more sessions open."""
    if now.open_sessions + more > allowance.max_open_sessions:
        return "open_sessions"
    if now.spent + now.reserved + more * allowance.max_tokens > allowance.daily_tokens:
        return "budget"
    return None
