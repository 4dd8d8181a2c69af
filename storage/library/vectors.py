"""Search by meaning. Only a library with an embedder imports this, and numpy with it."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import sqlalchemy as sa
from numpy.typing import NDArray

from storage.db import Database, lock
from storage.errors import Problem
from storage.library.records import Embedder
from storage.library.words import LONGEST_QUERY
from storage.tables.library import documents, passages, vectors

BATCH = 64
NEAREST = 20
# Models differ in how alike they find unrelated texts, so no fixed similarity means "relevant".
# A passage must close this share of the gap from routine wording's likeness to a perfect match.
MARGIN = 0.4
ROUTINE = (
    "本公司董事会及全体董事保证本公告内容真实、准确、完整。",
    "报告期内，公司各项经营工作按计划有序开展。",
    "会议的召集和召开程序符合有关法律法规及公司章程的规定。",
    "The company continued to carry out its business during the reporting period.",
)


class Vectors:
    def __init__(self, db: Database, embedder: Embedder) -> None:
        self._db = db
        self._embedder = embedder

    def missing(self, only: str | None = None) -> list[str]:
        """The documents that this model has not embedded."""
        query = sa.select(documents.c.id).where(documents.c.embedded_by.is_distinct_from(self._embedder.name))
        with self._db.read() as connection:
            return list(connection.scalars(query.where(documents.c.id == only) if only else query))

    def embed(self, document_id: str) -> None:
        own = sa.select(passages.c.id, passages.c.text).where(passages.c.document_id == document_id)
        own = own.order_by(passages.c.id)
        with self._db.read() as connection:
            rows = connection.execute(own).all()
        packed: list[bytes] = []
        for start in range(0, len(rows), BATCH):
            batch = self._unit([row.text for row in rows[start : start + BATCH]])
            scaled = batch * 127 / np.abs(batch).max(axis=1, keepdims=True)
            packed += (vector.tobytes() for vector in scaled.round().astype(np.int8))
        with self._db.write() as connection:
            lock(connection, "library")
            # It may have been removed while the model worked.
            if rows and connection.execute(own).all() == rows:
                connection.execute(
                    vectors.delete().where(vectors.c.passage_id.between(rows[0].id, rows[-1].id))
                )
                values = [{"passage_id": r.id, "vector": v} for r, v in zip(rows, packed, strict=True)]
                connection.execute(vectors.insert(), values)
                mark = documents.update().where(documents.c.id == document_id)
                connection.execute(mark.values(embedded_by=self._embedder.name))

    def nearest(self, text: str, where: sa.ColumnElement[bool]) -> list[int]:
        embedded = sa.select(documents.c.id).where(where, documents.c.embedded_by == self._embedder.name)
        with self._db.read() as connection:
            if connection.scalar(embedded.limit(1)) is None:
                return []
        target = self._unit([text[:LONGEST_QUERY]])[0]
        routine = float((self._routine @ target).mean())
        floor = routine + MARGIN * (1 - routine)
        query = sa.select(vectors).join(passages).where(passages.c.document_id.in_(embedded))
        best: list[tuple[float, int]] = []
        with self._db.read() as connection:
            for rows in connection.execute(query.execution_options(yield_per=2000)).partitions():
                ids, packed = zip(*rows, strict=True)
                block = (
                    np.frombuffer(b"".join(packed), np.int8).reshape(len(ids), len(target)).astype(np.float32)
                )
                likeness = block @ target / np.sqrt(np.einsum("ij,ij->i", block, block))
                best += ((float(likeness[at]), ids[at]) for at in np.flatnonzero(likeness >= floor))
                best = sorted(best, reverse=True)[:NEAREST]
        return [id_ for _, id_ in best]

    @cached_property
    def _routine(self) -> NDArray[np.float32]:
        return self._unit(ROUTINE)

    def _unit(self, texts: Sequence[str]) -> NDArray[np.float32]:
        block = np.array(self._embedder.embed(texts), dtype=np.float32, ndmin=2)
        lengths = np.linalg.norm(block, axis=1, keepdims=True)
        if len(block) != len(texts) or not np.all(np.isfinite(lengths) & (lengths > 0)):
            name = self._embedder.name
            raise Problem(
                f"嵌入模型 {name} 返回的向量不可用。", f"The embedding model {name} gave unusable vectors."
            )
        unit: NDArray[np.float32] = block / lengths
        return unit
