"""Search by keywords, joined by meaning where there are vectors."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import sqlalchemy as sa

from storage.library import index
from storage.library.records import Passage
from storage.library.words import Query
from storage.tables.library import documents, passages

UNDATED = "（未注明日期 undated）"
CANDIDATES = 60
# The first round looks up only the rarest terms, as many as have this many passages between them.
POSTINGS = 20_000
MOST_TERMS = 64

PASSAGES = sa.select(
    passages, documents.c.title, documents.c.origin, documents.c.published, documents.c.undated
).join(documents)


def passage_from(row: sa.Row[Any]) -> Passage:
    # The label is in the title so that it reaches every prompt and report that cites the passage.
    return Passage.model_validate({**row._mapping, "title": row.title + UNDATED * row.undated})


def by_keywords(connection: sa.Connection, text: str, where: sa.ColumnElement[bool], limit: int) -> list[int]:
    query = Query(text)
    counts = index.counts_of(connection, query.terms)
    weights = query.weigh(counts, counts.pop(index.ALL, 0))
    known = sorted(counts, key=lambda term: (counts[term], term))
    rare = max(1, sum(total <= POSTINGS for total in accumulate(counts[term] for term in known[:MOST_TERMS])))
    ranks: dict[int, tuple[float, int]] = {}
    for start, end in ((0, rare), (rare, rare + MOST_TERMS)):
        if (
            len(ranks) >= limit
            or not known[start:end]
            or (start and not query.is_met(known[start:], weights))
        ):
            break
        sought = {term: weights[term] for term in known[start:end]}
        ids = index.candidates(connection, sought, where, CANDIDATES + 2 * limit)
        for row in connection.execute(PASSAGES.where(passages.c.id.in_(ids))):
            held = index.passage_terms(row.title, row.text)
            if query.is_met(held, weights, row.title):
                ranks[row.id] = (query.score(held, weights, len(row.text)), row.published.toordinal())
    return sorted(ranks, key=lambda id_: (ranks[id_], -id_), reverse=True)


def best_of(
    connection: sa.Connection, rankings: Sequence[Sequence[int]], where: sa.ColumnElement[bool], limit: int
) -> list[Passage]:
    """The rankings fused by reciprocal rank, which needs no common scale, without repeated texts."""
    scores: defaultdict[int, float] = defaultdict(float)
    for ranking in rankings:
        for place, id_ in enumerate(ranking):
            scores[id_] += 1 / (10 + place)
    if not scores:
        return []
    # The filter is applied again: an id may have passed to another document since it was ranked.
    rows = {row.id: row for row in connection.execute(PASSAGES.where(passages.c.id.in_(scores), where))}
    distinct: dict[str, Passage] = {}
    for id_ in sorted(scores, key=lambda id_: -scores[id_]):
        if id_ in rows and len(distinct) < limit:
            distinct.setdefault(rows[id_].text, passage_from(rows[id_]))
    return list(distinct.values())
