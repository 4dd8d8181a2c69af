"""What has happened since a watcher last looked. The number of queries does not grow with the watchers."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection
from datetime import datetime
from operator import attrgetter
from typing import NamedTuple

import sqlalchemy as sa

from storage.tables.sessions import events, sessions
from whiteboard.app import App
from whiteboard.engine.board import summary_of
from whiteboard.engine.records import Event, SessionSummary

# Read at one look for one place, so that a long history does not hold up the other watchers.
MOST_EVENTS = 1000
MOST_SESSIONS = 1000
# SQLite limits the depth of an expression.
RANGES_PER_QUERY = 250

_HEADS = sa.select(sessions.c.id, sessions.c.last_event, sessions.c.status).where(
    sessions.c.id.in_(sa.bindparam("ids", expanding=True))
)


class Place(NamedTuple):
    session_id: str
    # The number of the last event that the watcher has.
    after: int


class News(NamedTuple):
    events: list[Event]
    place: Place
    # The session has ended, and there is no later event.
    ended: bool


def events_since(app: App, places: Collection[Place]) -> dict[Place, News]:
    found: defaultdict[str, list[Event]] = defaultdict(list)
    with app.db.read() as connection:
        # Read first: every event up to a session's `last_event` was committed with it.
        rows = connection.execute(_HEADS, {"ids": list({place.session_id for place in places})})
        heads = defaultdict(lambda: (0, "gone"), {row.id: (row.last_event, row.status) for row in rows})
        until = {place: min(heads[place.session_id][0], place.after + MOST_EVENTS) for place in places}
        ranges = [
            sa.and_(events.c.session_id == place.session_id, events.c.number.between(place.after + 1, last))
            for place, last in until.items()
            if last > place.after
        ]
        unread: dict[tuple[str, int], sa.RowMapping] = {}
        for start in range(0, len(ranges), RANGES_PER_QUERY):
            query = sa.select(events).where(sa.or_(*ranges[start : start + RANGES_PER_QUERY]))
            unread |= {
                (row["session_id"], row["number"]): row for row in connection.execute(query).mappings()
            }
    for key in sorted(unread):
        found[key[0]].append(Event.model_validate(unread[key]))
    news = {}
    for place, last in until.items():
        ours, (head, status) = found[place.session_id], heads[place.session_id]
        start, end = (bisect_right(ours, n, key=attrgetter("number")) for n in (place.after, last))
        news[place] = News(
            ours[start:end], Place(place.session_id, last), status != "running" and last == head
        )
    return news


def active_since(app: App, start: datetime) -> list[SessionSummary]:
    """Sessions that are running, or that ended after `start`."""
    running = sa.select(sessions).where(sessions.c.status == "running").order_by(sessions.c.created_at.desc())
    ended = sa.select(sessions).where(sessions.c.finished_at >= start).order_by(sessions.c.finished_at.desc())
    with app.db.read() as connection:
        # In this order, a session that ends between the two is still found.
        rows = [
            row for q in (running, ended) for row in connection.execute(q.limit(MOST_SESSIONS)).mappings()
        ]
    return list({row["id"]: SessionSummary(**summary_of(row)) for row in rows}.values())
