"""Spare threads for manual cards, used while other work fills the process.

A queue's priorities only decide who gets the next free thread, and that may be minutes away when every
thread is in a model call or waiting for a provider's slot.
"""

import logging
from threading import Event

import sqlalchemy as sa

from storage.errors import Problem
from storage.tables.sessions import cards, sessions
from whiteboard.engine.change import Ready
from whiteboard.engine.dispatch import Threads
from whiteboard.engine.ledger import Ledger
from whiteboard.engine.records import Priority
from whiteboard.engine.runner import Runner

log = logging.getLogger(__name__)

SPARE_THREADS = 16
LOOK_SECONDS = 0.05

_MANUAL = sa.select(sessions.c.id).where(
    sessions.c.status == "running", sessions.c.priority == int(Priority.MANUAL), ~sessions.c.paused
)
_READY = (
    sa.select(cards.c.priority, cards.c.position, cards.c.id)
    .where(cards.c.session_id.in_(_MANUAL), cards.c.status == "ready", cards.c.due_at <= sa.bindparam("now"))
    .limit(SPARE_THREADS)
)


def keep_open(ledger: Ledger, runner: Runner, closed: Event) -> None:
    spare = Threads(SPARE_THREADS)
    spare.start(runner.run_card)
    while not closed.wait(LOOK_SECONDS):
        if not runner.crowded:
            continue
        try:
            with ledger.db.read() as connection:
                found = connection.execute(_READY, {"now": ledger.clock()}).all()
        except Problem as error:
            log.debug("could not look for manual cards: %s", error)
            continue
        # Their ordinary announcements stand, and the claim decides.
        spare.announce([Ready(*row) for row in found])
    spare.stop()
