"""Listing and resolving the operator's tickets."""

import sqlalchemy as sa

from agents.memory.records import Letter, digest, shorten
from storage.clock import day_of, now
from storage.errors import BadInput, NotFound
from storage.tables import institute as tables
from whiteboard.app import App
from whiteboard.engine.telemetry import clip
from whiteboard.institute import tickets as store
from whiteboard.institute.past import showing_sample
from whiteboard.institute.records import Page, Raised, Resolution, Ticket, TicketKind, TicketStatus

NOTE_BYTES = 1500


def tickets(
    app: App,
    status: TicketStatus | None = "open",
    kind: TicketKind | None = None,
    code: str | None = None,
    limit: int = 20,
    offset: int = 0,
    sample: bool | None = None,
) -> Page[Ticket]:
    """Newest first. None for `status`, `kind` or `code` means any."""
    resolved = tables.tickets.c.id.in_(sa.select(tables.resolutions.c.ticket_id))
    where: list[sa.ColumnElement[bool]] = []
    if status:
        where.append(resolved if status == "resolved" else ~resolved)
    if kind:
        where.append(tables.tickets.c.kind == kind)
    if code:
        where.append(tables.tickets.c.subject.contains(clip(code, 80), autoescape=True))
    with app.db.read() as connection:
        ours = tables.tickets.c.fictional == showing_sample(connection, sample)
        return store.find(connection, ours, *where, limit=limit, offset=offset)


def ticket(app: App, ticket_id: str) -> Ticket:
    ticket_id = clip(ticket_id.strip().lower(), 80)
    with app.db.read() as connection:
        if found := store.find(connection, tables.tickets.c.id == ticket_id, limit=1).items:
            return found[0]
    raise NotFound(
        f"没有工单 {ticket_id!r}。whiteboard tickets 可列出工单。",
        f"There is no ticket {ticket_id!r}. `whiteboard tickets` lists them.",
    )


def resolve(app: App, ticket_id: str, note: str) -> Ticket:
    """Close a ticket. The note goes to the inbox of each analyst concerned."""
    from agents.dossier import Dossier

    found, at = ticket(app, ticket_id), now()
    note = clip(note.strip(), 2 * NOTE_BYTES)
    if not note:
        raise BadInput("请写明查到了什么：--note。", "Say what you found, with --note.")
    if len(note.encode()) > NOTE_BYTES:
        raise BadInput(
            f"备注最多约 {NOTE_BYTES // 3} 字。更长的材料请用 whiteboard docs add 存入资料库。",
            f"A note holds at most {NOTE_BYTES:,} bytes. Add longer material with `whiteboard docs add`.",
        )
    # Code has checked none of its figures, and the analyst is told so.
    marked = Dossier(lang=app.settings.lang).check(note, "").marked
    letters = tuple(
        Letter(
            id=digest("reply", found.id, analyst),
            analyst=analyst,
            kind="reply",
            subject=found.subject,
            # The operator knows everything up to today, whatever the ticket's cut-off.
            dated=max(day_of(at), found.as_of),
            text=shorten(found.text, 240),
            reason=shorten(marked, NOTE_BYTES),
        )
        for analyst in found.analysts
    )
    resolution = Resolution(ticket=Raised(**dict(found)), note=note, resolved_at=at, letters=letters)
    if found.status == "resolved" or not store.resolve(app.db, app.store, resolution):
        earlier = ticket(app, found.id).note
        raise BadInput(
            f"工单 {found.id} 已经解决：{earlier}", f"Ticket {found.id} is already resolved: {earlier}"
        )
    return ticket(app, found.id)
