"""The roster, with each analyst's record."""

import sqlalchemy as sa

from agents.memory.records import INBOX, Version
from agents.roster import Analyst
from storage.frozen import Frozen
from storage.tables import institute as tables
from storage.text import Text
from whiteboard.app import App
from whiteboard.institute import calls, mail, versions
from whiteboard.institute.past import showing_sample
from whiteboard.institute.records import Call, Page, Score, hit


class Profile(Frozen):
    id: str
    name: Text
    desk: str
    method: Text
    model: str | None
    # Whether the rest is about the sample's fictional companies.
    sample: bool
    memory: Version | None
    unread: int
    record: calls.TrackRecord


class ScoredCall(Call):
    # None until a compaction has scored it. A neutral call is neither a hit nor a miss.
    score: Score | None
    hit: bool | None


def analyst_named(app: App, name: str) -> Analyst:
    """By id, name or alias."""
    name = name.strip()
    exact = (
        each for each in app.roster if name.casefold() in (each.id, each.name.zh, each.name.en.casefold())
    )
    return next(exact, None) or app.roster.match(name) or app.roster[name[:80]]


def analysts(app: App, sample: bool | None = None, only: str | None = None) -> list[Profile]:
    """The whole roster, in its own order, or `only` the analyst with that id."""
    with app.db.read() as connection:
        sample = showing_sample(connection, sample)
        heads, records = versions.heads(connection, sample), calls.records(connection, sample, only)
        inbox = sa.select(tables.mail.c.analyst, sa.func.count().label("letters")).group_by(
            tables.mail.c.analyst
        )
        rows = connection.execute(inbox.where(mail.unread(sample), tables.mail.c.kind.in_(INBOX)))
        unread = {row.analyst: row.letters for row in rows}
    return [
        Profile(
            **analyst.model_dump(include={"id", "name", "desk", "method", "model"}),
            sample=sample,
            memory=heads.get(analyst.id),
            unread=unread.get(analyst.id, 0),
            record=records.get(analyst.id, calls.TrackRecord()),
        )
        for analyst in app.roster
        if only in (None, analyst.id)
    ]


def calls_of(
    app: App, analyst: str, limit: int = 20, offset: int = 0, sample: bool | None = None
) -> Page[ScoredCall]:
    """An analyst's calls, newest first."""
    who, table, found = analyst_named(app, analyst), tables.calls, []
    with app.db.read() as connection:
        ours = (table.c.analyst == who.id, table.c.fictional == showing_sample(connection, sample))
        query = sa.select(table.c.call, tables.scores).select_from(calls.WITH_SCORES).where(*ours)
        query = query.order_by(table.c.dated.desc(), table.c.id.desc()).limit(limit).offset(offset)
        for row in connection.execute(query).mappings():
            call = Call.model_validate(row["call"])
            score = Score.model_validate(row) if row["call_id"] else None
            found.append(ScoredCall(**dict(call), score=score, hit=hit(call, score) if score else None))
        total = connection.scalar(sa.select(sa.func.count()).where(*ours))
    return Page[ScoredCall](items=tuple(found), total=total or 0, offset=offset)
