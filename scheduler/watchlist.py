"""Watched and recently researched stocks. A new disclosure outdates their reports and pitches a topic."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import NamedTuple, Protocol

import sqlalchemy as sa

from scheduler import pool
from scheduler.records import Disclosure, Outdated, Pitch, Topic, Watch
from scheduler.standing import researched, standing
from storage.clock import Clock, day_of
from storage.db import Database, insert_new, lock
from storage.errors import BadInput, Problem
from storage.frozen import Frozen
from storage.market.events import event_of
from storage.market.records import Company, Notice
from storage.tables.schedule import disclosures, outdated_reports, watches
from storage.text import Lang, Text

MOST_WATCHED = 500
RESEARCHED = timedelta(days=14)
# A source may list a disclosure after one of a later date. Anything older than this is history, filled in.
LATE = timedelta(days=14)

_QUESTION = Text(
    zh="{day} 披露的《{title}》对{name}的基本面有什么影响？",
    en="What does “{title}”, published on {day}, change for {name}?",
)


class Feed(Protocol):
    def published(self, code: str) -> Collection[Disclosure]:
        """The stock's recent filings and announcements. Raises `Problem` if they cannot be had."""

    def read_by(self, session_id: str, code: str) -> Collection[Disclosure] | None:
        """Those in the session's pack, or None while it has no pack."""


class News(Frozen):
    """What a check found for one stock."""

    code: str
    name: str
    disclosures: tuple[Disclosure, ...] = ()
    outdated: tuple[str, ...] = ()
    topic: Topic | None = None
    error: str | None = None


class _Followed(NamedTuple):
    code: str
    name: str
    since: date


def add(connection: sa.Connection, company: Company, at: datetime) -> None:
    lock(connection, "topics")
    others = sa.select(sa.func.count()).where(watches.c.watched, watches.c.code != company.code)
    if connection.execute(others).scalar_one() >= MOST_WATCHED:
        raise BadInput(
            f"自选股最多 {MOST_WATCHED} 只，请先移除一些。",
            f"The watchlist holds at most {MOST_WATCHED} stocks. Remove some first.",
        )
    _follow(connection, _Followed(company.code, company.name, day_of(at)))
    connection.execute(sa.update(watches).where(watches.c.code == company.code).values(watched=True))


def remove(connection: sa.Connection, code: str) -> None:
    connection.execute(sa.update(watches).where(watches.c.code == code).values(watched=False))


def watched(connection: sa.Connection, limit: int = MOST_WATCHED, offset: int = 0) -> list[Watch]:
    query = sa.select(watches).where(watches.c.watched).order_by(watches.c.code).limit(limit).offset(offset)
    return [Watch.model_validate(dict(row)) for row in connection.execute(query).mappings()]


def outdated(connection: sa.Connection, session_ids: Sequence[str]) -> Iterator[Outdated]:
    # Databases limit a statement's parameters.
    for start in range(0, len(session_ids), 5000):
        chosen = outdated_reports.c.session.in_(session_ids[start : start + 5000])
        for row in connection.execute(sa.select(outdated_reports).where(chosen)).mappings():
            yield Outdated.model_validate(dict(row))


@dataclass(frozen=True)
class Lookout:
    db: Database
    feed: Feed
    lang: Lang
    clock: Clock

    def check(self, only: Collection[str] | None = None) -> Iterator[News]:
        """Look at one stock after another, so that the caller can stop between them."""
        for stock in self._followed():
            if only is not None and stock.code not in only:
                continue
            try:
                yield self._check(stock)
            except Problem as problem:
                error = problem.text[self.lang][:400]
                with self.db.write() as connection:
                    _follow(connection, stock)
                    connection.execute(_update(stock).values(error=error))
                yield News(code=stock.code, name=stock.name, error=error)

    def _followed(self) -> list[_Followed]:
        with self.db.write() as connection:
            recent = researched(connection, self.clock() - RESEARCHED)
            stocks = {code: _Followed(code, s.name, s.as_of) for code, s in recent.items()}
            for watch in watched(connection):
                first = stocks.get(watch.code, watch)
                stocks[watch.code] = _Followed(watch.code, watch.name, min(first.since, watch.since))
            # Forgotten, so that what it publishes meanwhile is not news if it is followed again.
            connection.execute(sa.delete(watches).where(~watches.c.watched, watches.c.code.not_in(stocks)))
            connection.execute(
                sa.delete(disclosures).where(disclosures.c.code.not_in(sa.select(watches.c.code)))
            )
        return sorted(stocks.values())

    def _check(self, stock: _Followed) -> News:
        published = set(self.feed.published(stock.code))
        with self.db.read() as connection:
            looked = connection.scalar(sa.select(watches.c.checked_at).where(watches.c.code == stock.code))
            rows = connection.execute(sa.select(disclosures).where(disclosures.c.code == stock.code))
            seen = {Disclosure(published=row.published, title=row.title) for row in rows}
            reports = standing(connection, stock.code)
        unseen = published - seen
        # The first look at a stock takes what it finds as known, except to reports that came before it.
        if looked:
            horizon = min(stock.since, max(each.published for each in seen) - LATE) if seen else stock.since
            fresh = {each for each in unseen if each.published >= horizon}
        else:
            fresh = {each for each in unseen if each.published > stock.since}
        missed, known = {}, set[Disclosure]()
        for report in reports if unseen else ():
            if (read := self.feed.read_by(report.id, stock.code)) is None:
                continue
            known.update(read)
            later = fresh | {each for each in unseen if each.published >= report.as_of}
            if unread := later.difference(read):
                missed[report.id] = max(unread, key=_weight)
        return self._record(stock, unseen, (fresh | set(missed.values())) - known, missed)

    def _record(
        self, stock: _Followed, unseen: set[Disclosure], news: set[Disclosure], missed: dict[str, Disclosure]
    ) -> News:
        at, topic = self.clock(), None
        with self.db.write() as connection:
            lock(connection, "topics")
            _follow(connection, stock)
            connection.execute(_update(stock).values(checked_at=at, error=None))
            # Of two processes that find the same disclosure, the one that stores it pitches.
            ours = {d for d in unseen if insert_new(connection, disclosures, {"code": stock.code, **dict(d)})}
            marked = tuple(
                session
                for session, by in missed.items()
                if insert_new(
                    connection,
                    outdated_reports,
                    {"session": session, "code": stock.code, "at": at, **dict(by)},
                )
            )
            if found := sorted(news & ours, key=_weight, reverse=True):
                topic = pool.add(connection, self._pitch(stock, found[0]), at)
        return News(code=stock.code, name=stock.name, disclosures=tuple(found), outdated=marked, topic=topic)

    def _pitch(self, stock: _Followed, news: Disclosure) -> Pitch:
        text = _QUESTION[self.lang].format(day=news.published, title=news.title, name=stock.name)
        priority = _weight(news)[0]
        return Pitch(
            source="watchlist", text=text, question=text, code=stock.code, name=stock.name, priority=priority
        )


def _weight(news: Disclosure) -> tuple[int, date, str]:
    """A topic's priority, then what breaks a tie. Results and events go before paperwork."""
    results = any(word in news.title for word in ("年度报告", "季度报告", "业绩预告", "业绩快报"))
    return 60 if results or event_of(Notice(**dict(news))) else 25, news.published, news.title


def _follow(connection: sa.Connection, stock: _Followed) -> None:
    insert_new(connection, watches, {**stock._asdict(), "watched": False})


def _update(stock: _Followed) -> sa.Update:
    return sa.update(watches).where(watches.c.code == stock.code)
