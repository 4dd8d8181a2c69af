"""Letters. One is unread at a cut-off unless a memory version dated by then has taken it in."""

from collections.abc import Mapping, Sequence
from datetime import date, datetime

import sqlalchemy as sa
from pydantic import JsonValue

from agents.memory.records import Letter
from storage.db import insert_new
from storage.tables.institute import intake, mail, versions
from whiteboard.engine.change import Change
from whiteboard.institute.records import Posted

NEWEST_FIRST = (mail.c.dated.desc(), mail.c.created_at.desc(), mail.c.id)
_FIRST_READ = (
    sa.select(sa.func.min(versions.c.dated))
    .where(intake.c.letter_id == mail.c.id, versions.c.id == intake.c.version_id, versions.c.kept)
    .scalar_subquery()
)


def write(change: Change, card_id: str, data: Mapping[str, JsonValue]) -> None:
    letters = Posted.model_validate(data).letters
    stale = sa.and_(mail.c.card == card_id, mail.c.id.not_in([letter.id for letter in letters]))
    change.connection.execute(sa.delete(mail).where(stale))
    post(change.connection, letters, card_id, change.session["created_at"])


def post(connection: sa.Connection, letters: Sequence[Letter], card_id: str | None, at: datetime) -> None:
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
    # `rebuild` may restore a version before the letters that it took in.
    date_readings(connection, mail.c.id.in_([letter.id for letter in letters]))


def date_readings(connection: sa.Connection, which: sa.ColumnElement[bool]) -> None:
    connection.execute(sa.update(mail).where(which).values(read_on=_FIRST_READ))


def unread(fictional: bool, day: date = date.max) -> sa.ColumnElement[bool]:
    ours, never = mail.c.fictional == fictional, mail.c.read_on.is_(None)
    if day == date.max:
        return ours & never
    return ours & (mail.c.dated <= day) & (never | (mail.c.read_on > day))


def read(
    connection: sa.Connection, *where: sa.ColumnElement[bool], limit: int, offset: int = 0
) -> list[Letter]:
    query = sa.select(mail.c.letter).where(*where).order_by(*NEWEST_FIRST).limit(limit).offset(offset)
    return [Letter.model_validate(letter) for letter in connection.scalars(query)]
