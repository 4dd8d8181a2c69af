"""Documents, announcements and past research, and search over them."""

import hashlib
import logging
import time
from collections.abc import Callable, Sequence
from datetime import date
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

import sqlalchemy as sa

from storage.archive.store import Damaged, Store
from storage.clock import Clock, day_of, now
from storage.db import Database, lock
from storage.errors import BadInput, NotFound, Problem
from storage.library import catalogue, index, originals, search
from storage.library.documents import LONGEST_TITLE, Document, clean
from storage.library.records import Embedder, Entry, Origin, Passage
from storage.market.records import Cutoff
from storage.tables.library import documents, passages

if TYPE_CHECKING:
    from storage.library.vectors import Vectors

# A failing embedder retries for a long time, which each card must not wait through again.
REST_SECONDS = 300

_T = TypeVar("_T")
_log = logging.getLogger(__name__)


class Library:
    def __init__(
        self, db: Database, store: Store, embedder: Embedder | None = None, clock: Clock = now
    ) -> None:
        self._db = db
        self._store = store
        self._embedder = embedder
        self._clock = clock
        self._resting_until = 0.0

    def search(
        self,
        query: str,
        cutoff: Cutoff,
        codes: Sequence[str] = (),
        limit: int = 4,
        origins: Sequence[Origin] = (),
    ) -> list[Passage]:
        where = index.visible(cutoff, codes)
        if origins:
            where &= documents.c.origin.in_(origins)
        query = clean(query)
        by_meaning = self._if_it_works(lambda vectors: vectors.nearest(query, where)) if query else None
        with self._db.read() as connection:
            by_words = search.by_keywords(connection, query, where, limit)
            return search.best_of(connection, [by_words, by_meaning or []], where, limit)

    def read(self, document_id: str, cutoff: Cutoff) -> list[Passage]:
        """An undated document is read at any cut-off: only a session that pinned it has its id."""
        query = search.PASSAGES.where(
            documents.c.id == document_id, documents.c.undated | index.visible(cutoff, ())
        ).order_by(passages.c.id)
        with self._db.read() as connection:
            found = [search.passage_from(row) for row in connection.execute(query)]
        return [
            p if cutoff.admits(p.published) else p.model_copy(update={"published": cutoff.day}) for p in found
        ]

    def add_text(self, title: str, text: str, origin: Origin, published: date, codes: Sequence[str]) -> str:
        return self.add(Document(title=title, pages=[text], published=published), codes, origin=origin).id

    def add(
        self,
        document: Document,
        codes: Sequence[str] = (),
        *,
        origin: Origin = "document",
        redate: bool = False,
    ) -> Entry:
        """Keep a document. A text already here keeps its date, unless it had none or `redate` is set."""
        pages = [clean(page) for page in document.pages]
        pieces = originals.pieces(pages, document.paged)
        title = " ".join(clean(document.title).split())[:LONGEST_TITLE]
        if not pieces:
            raise BadInput(f"“{title}”没有文字。", f"{title!r} holds no text.")
        added = self._clock()
        given = Entry(
            id=hashlib.sha256("\f".join([origin, *pages]).encode()).hexdigest()[:16],
            title=title,
            origin=origin,
            published=document.published or day_of(added),
            undated=document.published is None,
            codes=tuple(sorted(set(codes))),
            added_at=added,
            passages=len(pieces),
        )
        original = originals.Original(entry=given, pages=pages, paged=document.paged)
        entry = self._find(given.id)
        if entry is None or _merged(entry, given, redate) != entry:
            entry = self._write(original, pieces, entry, redate)
        if self._if_it_works(lambda vectors: vectors.missing(given.id)):
            self._if_it_works(lambda vectors: vectors.embed(given.id))
        return entry

    def entry(self, document_id: str) -> Entry:
        entry = self._find(clean(document_id))
        if entry is None:
            raise NotFound(
                f"资料库中没有文档 {document_id}。运行 whiteboard docs list 查看。",
                f"The library has no document {document_id}. `whiteboard docs list` shows them.",
            )
        return entry

    def remove(self, document_id: str) -> Entry:
        entry = self.entry(document_id)
        # The archive goes first, or a crash here would let `rebuild` bring the document back.
        self._store.delete(originals.key_of(entry.id))
        with self._db.write() as connection:
            lock(connection, "library")
            catalogue.delete(connection, entry.id)
        return entry

    def rebuild(self) -> int:
        """Restore missing or altered documents from the archive, and count them. Calls no model."""
        restored = 0
        for document_id in originals.archived(self._store):
            try:
                original = originals.load(self._store, document_id)
            except Damaged as damaged:
                _log.warning("%s", damaged)
                continue
            pieces = originals.pieces(original.pages, original.paged)
            with self._db.read() as connection:
                held = list(catalogue.pieces_of(connection, document_id).values())
            if held == pieces and self._find(document_id) == original.entry:
                continue
            words = index.Words(original.entry.title, [text for _, text in pieces])
            with self._db.write() as connection:
                lock(connection, "library")
                catalogue.delete(connection, document_id)
                catalogue.insert(connection, original.entry, pieces, words)
            restored += 1
        return restored

    def embed_missing(self) -> int:
        """Embed the documents that the current model has not, and count them."""
        if self._vectors is None:
            raise BadInput(
                "尚未设置嵌入模型。请设置 WHITEBOARD_EMBEDDING_MODEL。",
                "No embedding model is set. Set WHITEBOARD_EMBEDDING_MODEL.",
            )
        missing = self._vectors.missing()
        for document_id in missing:
            self._vectors.embed(document_id)
        return len(missing)

    def _find(self, document_id: str) -> Entry | None:
        with self._db.read() as connection:
            return catalogue.find(connection, document_id)

    def _write(
        self,
        original: originals.Original,
        pieces: Sequence[catalogue.Piece],
        seen: Entry | None,
        redate: bool,
    ) -> Entry:
        given = original.entry
        words = index.Words(given.title, [text for _, text in pieces])
        expected = _merged(seen, given, redate) if seen else given
        originals.save(self._store, original.model_copy(update={"entry": expected}))
        with self._db.write() as connection:
            lock(connection, "library")
            if held := catalogue.find(connection, given.id):
                catalogue.amend(connection, _merged(held, given, redate))
            else:
                catalogue.insert(connection, expected, pieces, words)
        # Another writer may have added the same text meanwhile. The rows decide, and the archive follows.
        while (entry := self._find(given.id)) and entry != expected:
            originals.save(self._store, original.model_copy(update={"entry": entry}))
            expected = entry
        return expected

    @cached_property
    def _vectors(self) -> "Vectors | None":
        if self._embedder is None:
            return None
        from storage.library.vectors import Vectors

        return Vectors(self._db, self._embedder)

    def _if_it_works(self, work: Callable[["Vectors"], _T]) -> _T | None:
        if self._vectors is None or time.monotonic() < self._resting_until:
            return None
        try:
            return work(self._vectors)
        except (Problem, OSError, RuntimeError, ValueError) as error:
            self._resting_until = time.monotonic() + REST_SECONDS
            _log.warning("Search is by keywords only for now. Run `whiteboard docs embed` later. %s", error)
            return None

    def list(self, limit: int = 50, offset: int = 0) -> Sequence[Entry]:
        """The latest added first."""
        query = sa.select(documents).order_by(documents.c.added_at.desc(), documents.c.id)
        with self._db.read() as connection:
            return catalogue.entries(connection, query.limit(limit).offset(offset))


def _merged(held: Entry, given: Entry, redate: bool) -> Entry:
    dated = given if not given.undated and (redate or held.undated) else held
    # A document about no one company is already found for every company.
    codes = tuple(sorted({*held.codes, *given.codes})) if held.codes else ()
    return held.model_copy(update={"published": dated.published, "undated": dated.undated, "codes": codes})
