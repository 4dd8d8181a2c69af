"""Letters. One is unread at a cut-off unless a memory version dated by then has taken it in."""

from collections.abc import Iterable, Mapping
from datetime import date, datetime

import sqlalchemy as sa
from pydantic import JsonValue

from agents.memory.records import Letter
from storage.db import insert_new
from storage.tables.institute import intake, mail, versions
from whiteboard.engine.change import Change
from whiteboard.institute.records import Posted

NEWEST_FIRST = (mail.c.dated.desc(), mail.c.created_at.desc(), mail.c.id)


def write(change: Change, card_id: str, data: Mapping[str, JsonValue]) -> None:
    letters = Posted.model_validate(data).letters
    stale = sa.and_(mail.c.card == card_id, mail.c.id.not_in([letter.id for letter in letters]))
    change.connection.execute(sa.delete(mail).where(stale))
    post(change.connection, letters, card_id, change.session["created_at"])


def post(connection: sa.Connection, letters: Iterable[Letter], card_id: str | None, at: datetime) -> None:
    # In one order, so that two transactions with the same letters cannot deadlock.
    for letter in sorted(letters, key=lambda letter: letter.id):
        row = letter.model_dump(include={"id", "analyst", "kind", "dated"}) | {
            "fictional": letter.subject.fictional,
            "subject": letter.subject.key,
            "card": card_id,
            "letter": letter,
            "created_at": at,
        }
        insert_new(connection, mail, row)


def unread(fictional: bool, day: date = date.max) -> sa.ColumnElement[bool]:
    taken = sa.exists().where(
        intake.c.letter_id == mail.c.id,
        versions.c.id == intake.c.version_id,
        versions.c.kept,
        versions.c.dated <= day,
    )
    return sa.and_(mail.c.fictional == fictional, mail.c.dated <= day, ~taken)


def read(
    connection: sa.Connection, *where: sa.ColumnElement[bool], limit: int, offset: int = 0
) -> list[Letter]:
    query = sa.select(mail.c.letter).where(*where).order_by(*NEWEST_FIRST).limit(limit).offset(offset)
    return [Letter.model_validate(letter) for letter in connection.scalars(query)]
