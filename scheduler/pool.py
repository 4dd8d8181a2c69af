"""The topic pool. Every function works in the caller's transaction."""

import secrets
from collections.abc import Sequence
from datetime import datetime, timedelta

import sqlalchemy as sa

from scheduler.likeness import alike, gist
from scheduler.records import Origin, Pitch, Topic
from scheduler.standing import standing
from storage.db import lock
from storage.errors import BadInput, NotFound
from storage.tables.schedule import topics

MOST_PENDING = 1000
LIFE: dict[Origin, timedelta] = {
    "operator": timedelta(days=7),
    "watchlist": timedelta(days=3),
    "disputed": timedelta(days=2),
    "lead": timedelta(days=2),
}
# A session this recent has answered a topic like its own.
RECENT = timedelta(hours=24)
# How many topics one session may pitch into the first generation, and into the second. There is no third,
# so one seed leads to six sessions at most.
PITCHES = (3, 1)


def add(
    connection: sa.Connection,
    pitch: Pitch,
    at: datetime,
    *,
    life: timedelta | None = None,
    origin: str | None = None,
    generation: int = 0,
) -> Topic:
    """Store a pitch, as pending or as merged with a topic or a recent session that is like it."""
    lock(connection, "topics")
    topic = Topic(
        **dict(pitch),
        id="t" + secrets.token_hex(5),
        generation=generation,
        status="pending",
        origin=origin,
        session=None,
        merged_into=None,
        note="",
        created_at=at,
        expires_at=at + (life or LIFE[pitch.source]),
    )
    if twin := _twin(connection, topic):
        # A lead must not keep its twin alive, or make it young again.
        if generation == 0:
            stronger = {
                "priority": max(twin.priority, topic.priority),
                "expires_at": max(twin.expires_at, topic.expires_at),
                "generation": 0,
            }
            if topic.source == "watchlist" and topic.priority >= twin.priority:
                stronger |= {"text": topic.text, "question": topic.question, "created_at": at}
            change(connection, twin.id, **stronger)
        topic = topic.model_copy(update={"status": "merged", "merged_into": twin.id})
    elif session := answered_by(connection, topic, at):
        topic = topic.model_copy(update={"status": "merged", "session": session})
    elif pitch.source == "operator" and size(connection, at) >= MOST_PENDING:
        raise BadInput(
            f"选题池已有 {MOST_PENDING} 个选题。请先用 whiteboard topics remove 移除一些。",
            f"The pool already holds {MOST_PENDING} topics. Take some out with `whiteboard topics remove`.",
        )
    connection.execute(sa.insert(topics), topic.model_dump())
    return topic


def add_leads(connection: sa.Connection, session_id: str, pitches: Sequence[Pitch], at: datetime) -> None:
    """Store what a session pitched, faded by its generation. A session pitches once."""
    if connection.scalar(sa.select(sa.exists().where(topics.c.origin == session_id))):
        return
    parent = sa.select(topics.c.generation).where(
        topics.c.session == session_id, topics.c.status == "promoted"
    )
    generation = connection.scalar(parent) or 0
    room = PITCHES[generation] if generation < len(PITCHES) else 0
    for pitch in pitches:
        if not room:
            return
        faded = pitch.model_copy(update={"priority": pitch.priority // 2**generation})
        topic = add(connection, faded, at, origin=session_id, generation=generation + 1)
        room -= topic.status == "pending"


def answered_by(connection: sa.Connection, topic: Topic, at: datetime) -> str | None:
    """A recent session that makes the topic needless."""
    if topic.source == "watchlist":
        # Whatever it asked, a session opened since has read the disclosure.
        later = standing(connection, topic.code, topic.created_at + timedelta(microseconds=1))
        return next((session.id for session in later if session.kind == "research"), None)
    asked = _gist(topic)
    for session in standing(connection, topic.code, at - RECENT):
        if session.kind == "research" and alike(asked, gist(session.question, topic.code, topic.name)):
            return str(session.id)
    return None


def pending(connection: sa.Connection, at: datetime, limit: int, offset: int = 0) -> list[Topic]:
    """In the order in which they will be tried. Those that could not be opened go behind the rest."""
    order = (topics.c.note != "", topics.c.priority.desc(), topics.c.created_at, topics.c.id)
    query = sa.select(topics).where(_pending(at)).order_by(*order)
    return _read(connection, query.limit(limit).offset(offset), at)


def history(connection: sa.Connection, at: datetime, limit: int, offset: int = 0) -> list[Topic]:
    """Topics in every state, newest first."""
    query = sa.select(topics).order_by(topics.c.created_at.desc(), topics.c.id)
    return _read(connection, query.limit(limit).offset(offset), at)


def size(connection: sa.Connection, at: datetime) -> int:
    return connection.execute(sa.select(sa.func.count()).where(_pending(at))).scalar_one()


def change(connection: sa.Connection, topic_id: str, **values: object) -> bool:
    """Change a topic unless it has left the pool, and say whether it had not."""
    update = sa.update(topics).where(topics.c.id == topic_id, topics.c.status == "pending")
    return bool(connection.execute(update.values(**values)).rowcount)


def remove(connection: sa.Connection, topic_id: str, at: datetime) -> Topic:
    if not (topic_id.isalnum() and change(connection, topic_id, status="removed")):
        raise NotFound(
            f"选题池里没有 {topic_id[:40]!r}。whiteboard topics list 可列出全部选题。",
            f"The pool has no topic {topic_id[:40]!r}. `whiteboard topics list` lists them.",
        )
    return _read(connection, sa.select(topics).where(topics.c.id == topic_id), at)[0]


def expire(connection: sa.Connection, at: datetime) -> None:
    """Readers go by `expires_at`. This only keeps the index of pending topics short."""
    over = sa.update(topics).where(topics.c.status == "pending", topics.c.expires_at <= at)
    connection.execute(over.values(status="expired"))


def _pending(at: datetime) -> sa.ColumnElement[bool]:
    return sa.and_(topics.c.status == "pending", topics.c.expires_at > at)


def _gist(topic: Topic) -> tuple[str, ...]:
    return gist(topic.question, topic.code, topic.name)


def _twin(connection: sa.Connection, topic: Topic) -> Topic | None:
    at, asked = topic.created_at, _gist(topic)
    for other in _read(connection, sa.select(topics).where(_pending(at), topics.c.code == topic.code), at):
        # One session reads all of a stock's new disclosures.
        if topic.source == other.source == "watchlist" or alike(asked, _gist(other)):
            return other
    return None


def _read(connection: sa.Connection, query: sa.Executable, at: datetime) -> list[Topic]:
    found = (Topic.model_validate(dict(row)) for row in connection.execute(query).mappings())
    return [
        t.model_copy(update={"status": "expired"}) if t.status == "pending" and t.expires_at <= at else t
        for t in found
    ]
