"""Operator tickets. An id follows from the subject and the words, so raising one again adds no second."""

import logging
from collections.abc import Mapping
from contextlib import suppress

import sqlalchemy as sa
from pydantic import JsonValue, ValidationError

from storage.archive.store import Damaged, Store
from storage.db import Database, insert_new
from storage.tables.institute import resolutions, tickets
from storage.text import Text
from whiteboard.engine.change import Change
from whiteboard.engine.ids import session_of
from whiteboard.institute import mail
from whiteboard.institute.records import Page, Resolution, Ticket, Ticketed
from whiteboard.notify.outbox import enqueue
from whiteboard.notify.records import Message

log = logging.getLogger(__name__)

FOLDER = "tickets"
KINDS = {
    "disputed": Text(zh="存疑争议点", en="Disputed"),
    "undefended": Text(zh="未作辩护", en="Undefended"),
    "verify": Text(zh="待核实", en="To verify"),
}
_OPENED = Text(zh="{name}：{count} 张新工单", en="New tickets on {name}: {count}")

_other = tickets.alias()
_FIRST = ~sa.exists().where(
    _other.c.id == tickets.c.id,
    sa.tuple_(_other.c.created_at, _other.c.card) < sa.tuple_(tickets.c.created_at, tickets.c.card),
)
_TIMES = sa.select(sa.func.count()).where(_other.c.id == tickets.c.id).scalar_subquery().label("times")
_ALL = tickets.outerjoin(resolutions, resolutions.c.ticket_id == tickets.c.id)


def write(change: Change, card_id: str, data: Mapping[str, JsonValue]) -> None:
    raised, connection = Ticketed.model_validate(data).tickets, change.connection
    ids = [ticket.id for ticket in raised]
    known = set(connection.scalars(sa.select(tickets.c.id).where(tickets.c.id.in_(ids))))
    # A point that was disputed for want of a rebuttal may stand once that card has been retried.
    withdrawn = (tickets.c.id.not_in(ids), tickets.c.id.not_in(sa.select(resolutions.c.ticket_id)))
    connection.execute(sa.delete(tickets).where(tickets.c.card == card_id, *withdrawn))
    for ticket in raised:
        row = {"id": ticket.id, "card": card_id, "kind": ticket.kind, "ticket": ticket}
        about = {"fictional": ticket.subject.fictional, "subject": ticket.subject.key}
        insert_new(connection, tickets, row | about | {"created_at": change.session["created_at"]})
    new = list({t.id: t for t in raised if t.id not in known and not t.subject.fictional}.values())
    if new and not change.replay:
        lang = change.session["lang"]
        message = Message(
            id=f"tickets-{change.session_id}-{new[0].id}",
            event="ticket.opened",
            title=_OPENED[lang].format(name=new[0].subject.name, count=len(new)),
            lines=tuple(f"{ticket.id} {KINDS[ticket.kind][lang]}: {ticket.text}" for ticket in new),
            data={"session": change.session_id, "tickets": [ticket.id for ticket in new]},
        )
        enqueue(connection, message, change.at)


def find(
    connection: sa.Connection, *where: sa.ColumnElement[bool], limit: int, offset: int = 0
) -> Page[Ticket]:
    """Newest session first, and within it the gravest."""
    query = sa.select(tickets, resolutions, _TIMES).select_from(_ALL).where(_FIRST, *where)
    query = (
        query.order_by(tickets.c.created_at.desc(), tickets.c.kind, tickets.c.id).limit(limit).offset(offset)
    )
    found = tuple(
        Ticket(
            **row.ticket,
            status="resolved" if row.resolved_at else "open",
            session=session_of(row.card),
            times=row.times,
            opened_at=row.created_at,
            note=row.note,
            resolved_at=row.resolved_at,
        )
        for row in connection.execute(query)
    )
    total = connection.scalar(sa.select(sa.func.count(tickets.c.id.distinct())).where(*where))
    return Page[Ticket](items=found, total=total or 0, offset=offset)


def resolve(db: Database, store: Store, resolution: Resolution) -> bool:
    """False if someone else resolved it first. No card commits this, so it has its own archived copy."""
    # Each attempt has its own key, and a rebuild takes the earliest.
    key = f"{FOLDER}/{resolution.resolved_at:%Y%m%dT%H%M%S%f}-{resolution.ticket.id}.json"
    store.put(key, resolution.model_dump_json().encode())
    with db.write() as connection:
        first = _store(connection, resolution)
    if not first:
        store.delete(key)
    return first


def restore(db: Database, store: Store) -> None:
    """Run it before sessions are replayed, which withdraw only the tickets that are open."""
    for name in store.names(FOLDER):
        resolution = None
        with suppress(Damaged, ValidationError):
            resolution = Resolution.model_validate_json(store.get(f"{FOLDER}/{name}"))
        if resolution is None:
            log.warning("the archive's %s/%s is damaged, so its ticket may be open again", FOLDER, name)
            continue
        with db.write() as connection:
            _store(connection, resolution)


def _store(connection: sa.Connection, resolution: Resolution) -> bool:
    row = {"ticket_id": resolution.ticket.id, "note": resolution.note, "resolved_at": resolution.resolved_at}
    if first := insert_new(connection, resolutions, row):
        mail.post(connection, resolution.letters, None, resolution.resolved_at)
    return first
