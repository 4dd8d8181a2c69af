"""A document's rows. Writers hold the library's lock."""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from storage.library.index import Words
from storage.library.records import Entry
from storage.tables.library import documents, passages, subjects

# A passage's page, if it has one, and its text.
Piece = tuple[int | None, str]


def entries(connection: sa.Connection, query: sa.Select[Any]) -> list[Entry]:
    rows = connection.execute(query).all()
    codes: dict[str, list[str]] = {row.id: [] for row in rows}
    about = sa.select(subjects).where(subjects.c.document_id.in_(codes)).order_by(subjects.c.code)
    for subject in connection.execute(about):
        codes[subject.document_id].append(subject.code)
    return [Entry.model_validate({**row._mapping, "codes": codes[row.id]}) for row in rows]


def find(connection: sa.Connection, document_id: str) -> Entry | None:
    return next(iter(entries(connection, sa.select(documents).where(documents.c.id == document_id))), None)


def pieces_of(connection: sa.Connection, document_id: str) -> dict[int, Piece]:
    query = sa.select(passages).where(passages.c.document_id == document_id).order_by(passages.c.id)
    return {row.id: (row.page, row.text) for row in connection.execute(query)}


def insert(connection: sa.Connection, entry: Entry, pieces: Sequence[Piece], words: Words) -> None:
    connection.execute(
        documents.insert(), {**entry.model_dump(exclude={"codes"}), "general": not entry.codes}
    )
    _insert_subjects(connection, entry)
    first = (connection.scalar(sa.select(sa.func.max(passages.c.id))) or 0) + 1
    rows = [
        {"id": id_, "document_id": entry.id, "page": page, "text": text}
        for id_, (page, text) in enumerate(pieces, first)
    ]
    connection.execute(passages.insert(), rows)
    words.insert(connection, range(first, first + len(pieces)))


def amend(connection: sa.Connection, entry: Entry) -> None:
    row = documents.update().where(documents.c.id == entry.id)
    connection.execute(row.values(published=entry.published, undated=entry.undated, general=not entry.codes))
    connection.execute(subjects.delete().where(subjects.c.document_id == entry.id))
    _insert_subjects(connection, entry)


def delete(connection: sa.Connection, document_id: str) -> None:
    if entry := find(connection, document_id):
        pieces = pieces_of(connection, document_id)
        Words(entry.title, [text for _, text in pieces.values()]).delete(connection, list(pieces))
        connection.execute(documents.delete().where(documents.c.id == document_id))


def _insert_subjects(connection: sa.Connection, entry: Entry) -> None:
    if entry.codes:
        connection.execute(
            subjects.insert(), [{"document_id": entry.id, "code": code} for code in entry.codes]
        )
