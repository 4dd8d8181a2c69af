"""Mends what crashes and lost messages leave behind. Any number of processes may sweep at once."""

from datetime import timedelta

import sqlalchemy as sa

from agents.plan import Trace
from storage.errors import Problem
from storage.tables.sessions import cards, sessions
from whiteboard.engine import transitions
from whiteboard.engine.change import Ready
from whiteboard.engine.lease import known_dead
from whiteboard.engine.ledger import Ledger
from whiteboard.engine.records import Attempt

# A card that became ready this recently is most likely on its way to a worker already.
GRACE = timedelta(seconds=2)

_LOST = Problem(
    "运行这张卡片的进程已退出或失去响应。", "The process that ran this card died or stopped answering."
)


def rescue(ledger: Ledger, session_id: str | None = None, *, capped: bool = True) -> None:
    """Take back cards whose lease has run out, whose process is known to be dead, or parked too long."""
    running = (
        sa.select(*(cards.c[name] for name in ("id", "attempt", "retried_at", "started_at")), sessions.c.lang)
        .add_columns(cards.c.excused, cards.c.session_id, cards.c.owner, cards.c.due_at, cards.c.telemetry)
        .join(sessions)
        .where(cards.c.status == "running", _within(session_id))
    )
    now = ledger.clock()
    with ledger.db.read() as connection:
        rows = connection.execute(running).all()
    dead = {owner for owner in {row.owner for row in rows} if known_dead(owner)}
    for row in rows:
        if row.owner not in dead and row.due_at > now:
            continue
        if capped and row.owner:
            ledger.try_again(Attempt(*row[:6]), Trace(**row.telemetry), _LOST, crashed=True)
        else:
            with ledger.change(row.session_id) as change:
                transitions.hand_back(change, row.id, row.attempt)


def remind(ledger: Ledger, session_id: str | None = None, *, always: bool = False) -> None:
    """Announce cards that stay ready."""
    now = ledger.clock()
    ready = (
        sa.select(cards.c.priority, cards.c.position, cards.c.id)
        .join(sessions)
        .where(cards.c.status == "ready", ~sessions.c.paused, _within(session_id))
    )
    # While there are as many announcements as ready cards, none is missing, and more would only pile up.
    backlog = -1 if always else ledger.dispatcher.backlog()
    with ledger.db.read() as connection:
        count = ready.where(cards.c.due_at <= now).with_only_columns(
            sa.func.count(), maintain_column_froms=True
        )
        if connection.execute(count).scalar_one() <= backlog:
            return
        stayed = ready.where(cards.c.due_at <= (now if session_id else now - GRACE))
        found = sorted(Ready(*row) for row in connection.execute(stayed))
    if found:
        ledger.dispatcher.announce(found)


def _within(session_id: str | None) -> sa.ColumnElement[bool]:
    return sa.true() if session_id is None else cards.c.session_id == session_id
