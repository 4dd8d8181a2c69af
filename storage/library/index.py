"""The word index: FTS5 on SQLite, a GIN index on PostgreSQL. It finds candidates; `words` ranks them.

Terms hold only letters and digits, so no query text reaches either engine's own syntax.
"""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence

import sqlalchemy as sa

from storage.library.words import terms_of
from storage.market.records import Cutoff
from storage.tables.library import documents, passages, subjects, terms

ALL = ""

_index = sa.table("library_index", sa.column("rowid"), sa.column("terms"))
_COUNT = (
    "INSERT INTO library_terms (term, passages) {} "
    "ON CONFLICT (term) DO UPDATE SET passages = library_terms.passages + excluded.passages"
)


class Words:
    """The terms of a document's passages, worked out before the transaction that writes them."""

    def __init__(self, title: str, texts: Sequence[str]) -> None:
        self._lines = []
        self._counts = Counter({ALL: len(texts)})
        for text in texts:
            held = passage_terms(title, text).keys()
            self._lines.append(" ".join(held))
            self._counts.update(held)

    def insert(self, connection: sa.Connection, ids: Sequence[int]) -> None:
        value = ":terms" if _is_sqlite(connection) else "array_to_tsvector(string_to_array(:terms, ' '))"
        self._write(connection, f"INSERT INTO library_index (rowid, terms) VALUES (:id, {value})", ids, 1)

    def delete(self, connection: sa.Connection, ids: Sequence[int]) -> None:
        # SQLite's index keeps no copy of the terms, so it must be told them again.
        forget = "INSERT INTO library_index (library_index, rowid, terms) VALUES ('delete', :id, :terms)"
        self._write(
            connection,
            forget if _is_sqlite(connection) else "DELETE FROM library_index WHERE rowid = :id",
            ids,
            -1,
        )

    def _write(self, connection: sa.Connection, statement: str, ids: Sequence[int], sign: int) -> None:
        if not ids:
            return
        rows = [{"id": id_, "terms": line} for id_, line in zip(ids, self._lines, strict=True)]
        connection.execute(sa.text(statement), rows)
        counts = [(term, sign * count) for term, count in sorted(self._counts.items())]
        if _is_sqlite(connection):
            connection.exec_driver_sql(_COUNT.format("VALUES (?, ?)"), counts)
        else:
            columns = tuple(list(column) for column in zip(*counts, strict=True))
            connection.exec_driver_sql(_COUNT.format("SELECT * FROM unnest(%s::text[], %s::int[])"), columns)


def passage_terms(title: str, text: str) -> Counter[str]:
    return terms_of(f"{title}。{text}")


def counts_of(connection: sa.Connection, wanted: Collection[str]) -> dict[str, int]:
    query = sa.select(terms).where(terms.c.term.in_([ALL, *wanted]), terms.c.passages > 0)
    return {row.term: row.passages for row in connection.execute(query)}


def visible(cutoff: Cutoff, codes: Sequence[str]) -> sa.ColumnElement[bool]:
    """The documents that a search may see."""
    dated = sa.true() if cutoff.present else documents.c.published <= cutoff.day
    about = sa.exists().where(subjects.c.document_id == documents.c.id, subjects.c.code.in_(codes))
    return sa.and_(dated, documents.c.general | about) if codes else dated


def candidates(
    connection: sa.Connection, weights: Mapping[str, float], where: sa.ColumnElement[bool], limit: int
) -> list[int]:
    """The visible passages that hold most of these terms, newest first among equals."""
    hits = _hits_sqlite(weights) if _is_sqlite(connection) else _hits_postgresql(weights)
    query = (
        sa.select(passages.c.id)
        .select_from(hits.join(passages, passages.c.id == hits.c.rowid).join(documents))
        .where(where)
        .order_by(hits.c.score.desc(), documents.c.published.desc(), passages.c.id)
    )
    return list(connection.scalars(query.limit(limit)))


def _hits_sqlite(weights: Mapping[str, float]) -> sa.Subquery:
    score = -sa.func.bm25(sa.literal_column("library_index"))
    matches = _index.c.terms.op("MATCH")(" OR ".join(f'"{term}"' for term in weights))
    return sa.select(_index.c.rowid, score.label("score")).where(matches).subquery()


def _hits_postgresql(weights: Mapping[str, float]) -> sa.Subquery:
    from sqlalchemy.dialects.postgresql import TSQUERY

    # ts_rank would weigh a common term like a rare one.
    lookups = (
        sa.select(_index.c.rowid, sa.literal(weight).label("weight")).where(
            _index.c.terms.bool_op("@@")(sa.cast(sa.literal(f"'{term}'"), TSQUERY))
        )
        for term, weight in weights.items()
    )
    each = sa.union_all(*lookups).subquery()
    return (
        sa.select(each.c.rowid, sa.func.sum(each.c.weight).label("score")).group_by(each.c.rowid).subquery()
    )


def _is_sqlite(connection: sa.Connection) -> bool:
    return connection.dialect.name == "sqlite"
