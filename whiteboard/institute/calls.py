"""Analysts' calls and their scores: the track record."""

from collections.abc import Mapping
from datetime import date

import sqlalchemy as sa
from pydantic import JsonValue

from agents.stances import DIRECTION
from storage.db import insert_new
from storage.frozen import Frozen
from storage.tables.institute import calls, scores
from whiteboard.engine.change import Change
from whiteboard.institute.records import Call, Called, Scored

WITH_SCORES = calls.outerjoin(scores, scores.c.call_id == calls.c.id)


class TrackRecord(Frozen):
    calls: int = 0
    scored: int = 0
    # Of the scored calls, those that took a side, and how many of them were made about a past date.
    directional: int = 0
    backdated: int = 0
    hits: int = 0
    hit_rate: float | None = None
    # The mean return over the benchmark's, on the side that was called.
    excess_return: float | None = None


def write(change: Change, _card: str, data: Mapping[str, JsonValue]) -> None:
    """The first call on a stock and day stands, so that running a session again cannot mend a record."""
    at = change.session["created_at"]
    for call in sorted(Called.model_validate(data).calls, key=lambda call: call.id):
        row = call.model_dump(include={"id", "analyst", "stance", "backdated", "dated"})
        row |= {"fictional": call.subject.fictional, "call": call, "created_at": at}
        if not insert_new(change.connection, calls, row):
            later = sa.and_(calls.c.id == call.id, calls.c.created_at > at)
            change.connection.execute(sa.update(calls).where(later).values(row))


def write_scores(change: Change, _card: str, data: Mapping[str, JsonValue]) -> None:
    for score in sorted(Scored.model_validate(data).scores, key=lambda score: score.call_id):
        insert_new(change.connection, scores, score.model_dump())


def unscored(connection: sa.Connection, fictional: bool, until: date) -> list[Call]:
    due = (calls.c.fictional == fictional, calls.c.dated <= until, scores.c.call_id.is_(None))
    query = sa.select(calls.c.call).select_from(WITH_SCORES).where(*due).order_by(calls.c.dated, calls.c.id)
    return [Call.model_validate(call) for call in connection.scalars(query)]


def records(connection: sa.Connection, fictional: bool, only: str | None = None) -> dict[str, TrackRecord]:
    side = sa.case({stance: sign for stance, sign in DIRECTION.items() if sign}, value=calls.c.stance)
    # Null unless the call took a side and has been scored.
    gain = side * (scores.c.stock_return - scores.c.benchmark_return)
    count = sa.func.count
    query = sa.select(
        calls.c.analyst,
        count().label("calls"),
        count(scores.c.call_id).label("scored"),
        count(gain).label("directional"),
        count(gain).filter(calls.c.backdated).label("backdated"),
        count().filter(gain > 0).label("hits"),
        sa.func.avg(gain).label("excess_return"),
    )
    query = query.select_from(WITH_SCORES).where(calls.c.fictional == fictional).group_by(calls.c.analyst)
    if only:
        query = query.where(calls.c.analyst == only)
    return {
        row.analyst: TrackRecord(
            **row._asdict(), hit_rate=row.hits / row.directional if row.directional else None
        )
        for row in connection.execute(query)
    }
