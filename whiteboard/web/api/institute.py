"""Analysts, their memories and records, and the operator's tickets."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query

from agents.memory.records import Letter, Version
from whiteboard.institute.records import Ticket, TicketKind
from whiteboard.operations import analysts, memory, tickets
from whiteboard.operations.orders import Order, Prose, Words
from whiteboard.web.api.conventions import Page
from whiteboard.web.context import Here
from whiteboard.web.veil import veiled_field

router = APIRouter(tags=["institute"])

Sample = Annotated[bool | None, Query(description="The sample's fictional companies instead of real ones.")]


class Resolution(Order):
    note: Prose


@router.get("/analysts")
def list_analysts(app: Here, sample: Sample = None) -> list[analysts.Profile]:
    return analysts.analysts(app, sample)


@router.get("/analysts/{analyst}/memory")
def read_memory(
    app: Here,
    analyst: Words,
    as_of: Words | None = None,
    version: Annotated[int | None, Query(ge=1, le=10**9)] = None,
    sample: Sample = None,
) -> memory.MemoryView:
    """The latest, or as it stood on a day, or one version."""
    return memory.memory(app, analyst, as_of, version, sample)


@router.get("/analysts/{analyst}/versions")
def list_versions(app: Here, analyst: Words, page: Page, sample: Sample = None) -> list[Version]:
    return page.of(lambda limit, offset: memory.history(app, analyst, limit, offset, sample).items)


@router.get("/analysts/{analyst}/inbox")
def list_inbox(app: Here, analyst: Words, page: Page, sample: Sample = None) -> list[Letter]:
    return page.of(lambda limit, offset: memory.inbox(app, analyst, None, limit, offset, sample).items)


@router.get("/analysts/{analyst}/calls")
def list_calls(app: Here, analyst: Words, page: Page, sample: Sample = None) -> list[analysts.ScoredCall]:
    """The analyst's stances, and how each turned out."""
    calls = page.of(lambda limit, offset: analysts.calls_of(app, analyst, limit, offset, sample).items)
    # `data` may be a folder of the server's.
    return [veiled_field(app, call, "data") for call in calls]


@router.get("/tickets")
def list_tickets(
    app: Here,
    page: Page,
    status: Literal["open", "resolved", "all"] = "open",
    kind: TicketKind | None = None,
    code: Words | None = None,
    sample: Sample = None,
) -> list[Ticket]:
    chosen = None if status == "all" else status
    return page.of(
        lambda limit, offset: tickets.tickets(app, chosen, kind, code, limit, offset, sample).items
    )


@router.get("/tickets/{ticket_id}")
def read_ticket(app: Here, ticket_id: Words) -> Ticket:
    return tickets.ticket(app, ticket_id)


@router.post("/tickets/{ticket_id}/resolve")
def resolve_ticket(app: Here, ticket_id: Words, resolution: Resolution) -> Ticket:
    """The note goes to the inbox of each analyst concerned."""
    return tickets.resolve(app, ticket_id, resolution.note)
