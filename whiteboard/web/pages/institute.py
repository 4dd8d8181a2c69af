"""Tickets, documents, and analysts with their memories and records."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request, Response

from storage.files import MB
from storage.library.documents import MAX_BYTES
from whiteboard.institute.records import TicketKind, TicketStatus
from whiteboard.operations import analysts, library, memory, tickets
from whiteboard.views import institute
from whiteboard.views.html.render import Exhibits, to_fragment
from whiteboard.web.context import Here
from whiteboard.web.pages.board import card_link
from whiteboard.web.pages.layout import PER_PAGE, PageNumber, Search, page, paged

router = APIRouter()


@router.get("/tickets")
def ticket_list(
    request: Request,
    app: Here,
    status: TicketStatus = "open",
    kind: TicketKind | Literal[""] = "",
    q: Search = "",
    p: PageNumber = 1,
) -> Response:
    found = paged(lambda *span: tickets.tickets(app, status, kind or None, q.strip(), *span).items, p)
    return page(request, app, "tickets", tickets=found, status=status, kind=kind, q=q)


@router.get("/documents")
def documents(request: Request, app: Here, q: Search = "", p: PageNumber = 1) -> Response:
    return page(
        request,
        app,
        "documents",
        entries=paged(app.library.list, p),
        passages=library.search(app, q, None, (), PER_PAGE) if q.strip() else None,
        most_mb=MAX_BYTES // MB,
        q=q,
    )


@router.get("/analysts")
def roster(request: Request, app: Here) -> Response:
    return page(request, app, "analysts", profiles=analysts.analysts(app))


@router.get("/analysts/{analyst}")
def profile(
    request: Request,
    app: Here,
    analyst: str,
    version: Annotated[int | None, Query(ge=1, le=10**9)] = None,
    p: PageNumber = 1,
    v: PageNumber = 1,
) -> Response:
    held, lang = memory.memory(app, analyst, number=version), app.settings.lang
    inbox = memory.inbox(app, held.analyst)
    notes = institute.memory(held, inbox.items, inbox.total, lang)
    return page(
        request,
        app,
        "analyst",
        profile=analysts.analysts(app, only=held.analyst)[0],
        shown=held.version,
        notes=to_fragment(notes.blocks, Exhibits(), lang).html,
        versions=paged(lambda *span: memory.history(app, held.analyst, *span).items, v),
        calls=paged(lambda *span: analysts.calls_of(app, held.analyst, *span).items, p),
        card_link=card_link,
    )
