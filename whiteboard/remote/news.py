"""Word that a job has ended. It only wakes the card, which then asks the runner itself."""

from datetime import timedelta

import sqlalchemy as sa

from storage.db import insert_new
from storage.tables.remote import callback_deliveries, remote_jobs
from storage.tables.sessions import cards
from whiteboard.engine import transitions
from whiteboard.engine.change import Change
from whiteboard.engine.ledger import Ledger

# Far longer than any sender repeats a delivery. A later repeat would find its job gone.
DELIVERIES_KEPT = timedelta(days=7)


def tell(change: Change, job_id: str) -> None:
    mark = sa.update(remote_jobs).where(remote_jobs.c.id == job_id).values(news=True)
    if card_id := change.connection.scalar(mark.returning(remote_jobs.c.card_id)):
        transitions.wake(change, card_id)


def deliver(ledger: Ledger, delivery_id: str, job_id: str) -> bool:
    """Record a callback in the same transaction as its effect. False for a repeat, which has none."""
    now = ledger.clock()
    delivery = {"id": delivery_id, "job_id": job_id, "received_at": now}
    owner = sa.select(cards.c.session_id).join(remote_jobs, remote_jobs.c.card_id == cards.c.id)
    with ledger.db.write() as connection:
        old = callback_deliveries.c.received_at < now - DELIVERIES_KEPT
        connection.execute(sa.delete(callback_deliveries).where(old))
        if (session_id := connection.scalar(owner.where(remote_jobs.c.id == job_id))) is None:
            return insert_new(connection, callback_deliveries, delivery)
    with ledger.change(session_id) as change:
        if first := insert_new(change.connection, callback_deliveries, delivery):
            tell(change, job_id)
        return first
