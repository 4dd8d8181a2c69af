"""Stocks, their packs, and the figure checker."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import Field

from agents.evidence.records import Checked
from storage.market.records import Company, Pack
from whiteboard.operations import check, market
from whiteboard.operations.orders import Order, Words
from whiteboard.web.context import Here

router = APIRouter(tags=["market"])


class Note(Order):
    text: str = Field(max_length=check.LONGEST_NOTE)
    stock: Words
    as_of: Words | None = None


@router.get("/stocks")
def search_stocks(app: Here, q: Words, limit: Annotated[int, Query(ge=1, le=50)] = 10) -> list[Company]:
    """By part of a code or a name, best first."""
    return market.stocks(app, q, limit)


@router.get("/stocks/{stock}/pack")
def read_pack(app: Here, stock: Words, as_of: Words | None = None) -> Pack:
    """What the analysts would be given."""
    return market.pack(app, stock, as_of)


@router.post("/check")
def check_figures(app: Here, note: Note) -> Checked:
    """Check each figure of a text against what was public at the cut-off. A read-only token may call this."""
    return check.check_text(app, note.text, note.stock, note.as_of)
