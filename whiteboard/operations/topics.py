"""The operator's side of the topic pool."""

from datetime import timedelta

from scheduler import pool
from scheduler.records import Pitch, Topic
from storage.clock import now
from storage.errors import BadInput
from storage.library.documents import clean
from storage.market.names import is_stock, mentioned, resolve, tidy
from storage.tables.schedule import topics
from whiteboard.app import App
from whiteboard.operations.idempotency import Claim

LONGEST = 1000
PRIORITY = 50
MOST_DAYS = 365


def add(
    app: App, text: str, priority: int = PRIORITY, days: float | None = None, claim: Claim | None = None
) -> Topic:
    """Pitch a stock or a question. The topic returned says if it was merged instead."""
    if len(text) > LONGEST or not (text := clean(text)):
        raise BadInput(
            f"选题应是一只股票或一个问题，不超过 {LONGEST} 字。",
            f"A topic is a stock or a question of at most {LONGEST} characters.",
        )
    if not 0 <= priority <= 100:
        raise BadInput("优先级须在 0 到 100 之间。", "A priority is from 0 to 100.")
    if days is not None and not 0 < days <= MOST_DAYS:
        raise BadInput(
            f"有效期须大于 0，且不超过 {MOST_DAYS} 天。", f"A topic lasts over 0 and up to {MOST_DAYS} days."
        )
    whole = is_stock(app.source(), text)
    named = [resolve(app.source(), text)] if whole else mentioned(app.source(), text)
    company = named[0] if len(named) == 1 else None
    pitch = Pitch(
        source="operator",
        text=text,
        question="" if whole else text,
        code=company.code if company else None,
        name=tidy(company.name) if company else None,
        priority=priority,
    )
    with app.db.write() as connection:
        topic = pool.add(connection, pitch, now(), life=timedelta(days=days) if days else None)
        if claim:
            claim(connection, topic.id)
    return topic


def find(app: App, topic_id: str) -> Topic:
    with app.db.read() as connection:
        row = connection.execute(topics.select().where(topics.c.id == topic_id)).mappings().one()
    return Topic.model_validate(row)


def pending(app: App, limit: int = 100, offset: int = 0) -> list[Topic]:
    """The pool, best first."""
    with app.db.read() as connection:
        return pool.pending(connection, now(), limit, offset)


def history(app: App, limit: int = 100, offset: int = 0) -> list[Topic]:
    """Topics in every state, newest first."""
    with app.db.read() as connection:
        return pool.history(connection, now(), limit, offset)


def remove(app: App, topic_id: str) -> Topic:
    with app.db.write() as connection:
        return pool.remove(connection, topic_id.strip(), now())
