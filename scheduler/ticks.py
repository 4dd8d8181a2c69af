"""What happens in a slot: a topic is promoted, a session is seeded, or the reason for neither is recorded.

The slot's row and the topic's change are written in the new session's own transaction. So two schedulers
on one slot open one session, and a crash leaves either all three or none.
"""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, time
from typing import Protocol

import sqlalchemy as sa

from scheduler import budget, pool, slots
from scheduler.records import Allowance, Reason, Tick, Topic
from storage.clock import SHANGHAI, Clock
from storage.db import Database, lock
from storage.errors import NotFound, Problem
from storage.text import Lang

NIGHT = time(2)
# How many topics that cannot be opened one tick gets past.
MOST_TRIED = 20

# Called with the transaction that has just stored a session, and its id. It may raise to call it off.
Alongside = Callable[[sa.Connection, str], None]


class Opener(Protocol):
    def check(self) -> None:
        """Raise `Problem` if no session at all could be opened, as when no model is set."""

    def promote(self, topic: Topic, alongside: Alongside) -> str: ...

    def seed(self, slot: datetime, alongside: Alongside) -> str: ...

    def nightly(self, alongside: Alongside) -> str | None:
        """Score, and open a session that compacts memories, if any need it."""


class _Overtaken(Exception):
    """What the decision rested on changed before it committed, so it is made again."""


class _Limited(Exception):
    def __init__(self, limit: budget.Limit) -> None:
        self.limit: budget.Limit = limit


@dataclass(frozen=True)
class Ticker:
    db: Database
    opener: Opener
    allowance: Allowance
    lang: Lang
    clock: Clock

    def tick(self, slot: datetime) -> Tick:
        """The slot says whether it is on the hour. The pool and the budget are those of the present."""
        return self._run("tick", slots.slot_of(slot), self._tick)

    def nightly(self) -> Tick | None:
        """Do the night's work if it is due. Until it is done, each call tries again."""
        now = self.clock()
        night = datetime.combine(now.astimezone(SHANGHAI), NIGHT, SHANGHAI)
        return self._run("nightly", night, self._nightly) if now >= night else None

    def _run(self, job: slots.Job, slot: datetime, decide: Callable[[Tick], Tick]) -> Tick:
        while True:
            tick = Tick(slot=slot, reason="taken", at=self.clock())
            with self.db.read() as connection:
                if slots.taken(connection, job, slot):
                    return tick
                paused = slots.state(connection) == "paused"
            try:
                done = _because(tick, "paused") if paused else decide(tick)
            except _Overtaken:
                continue
            except _Limited as limited:
                done = _because(tick, limited.limit)
            except Problem as problem:
                done = _because(tick, "error", detail=self._cause(problem))
            if done.session or (job == "nightly" and done.reason not in ("empty", "error")):
                return done
            with self.db.write() as connection:
                return done if slots.take(connection, job, done) else tick

    def _tick(self, tick: Tick) -> Tick:
        waiting = self._waiting(tick.at)
        if not waiting and tick.slot.minute:
            return _because(tick, "empty")
        self._check(tick.at)
        if not waiting:
            seeded = _because(tick, "seeded")
            alongside = self._alongside("tick", seeded, lambda c, _: not pool.size(c, tick.at))
            return seeded.model_copy(update={"session": self.opener.seed(tick.slot, alongside)})
        causes = []
        for topic in waiting:
            try:
                return self._promote(tick, topic)
            except Problem as problem:
                causes.append(self._cause(problem))
                # A stock that the source does not have will not turn up. Any other cause may pass.
                status = "removed" if isinstance(problem, NotFound) else "pending"
                with self.db.write() as connection:
                    pool.change(connection, topic.id, status=status, note=causes[-1])
        return _because(tick, "held", detail=causes[0])

    def _nightly(self, tick: Tick) -> Tick:
        self._check(tick.at)
        opened = _because(tick, "nightly")
        session = self.opener.nightly(self._alongside("nightly", opened, lambda *_: True))
        return opened.model_copy(update={"session": session}) if session else _because(tick, "empty")

    def _waiting(self, at: datetime) -> list[Topic]:
        """The best topics, once those at the front that a session has since answered are merged with it."""
        with self.db.write() as connection:
            lock(connection, "topics")
            pool.expire(connection, at)
            while waiting := pool.pending(connection, at, MOST_TRIED):
                answers = {t.id: session for t in waiting if (session := pool.answered_by(connection, t, at))}
                if not answers:
                    break
                for topic_id, session in answers.items():
                    pool.change(connection, topic_id, status="merged", session=session)
            return waiting

    def _promote(self, tick: Tick, topic: Topic) -> Tick:
        def leaves_pool(connection: sa.Connection, session: str) -> bool:
            return pool.change(connection, topic.id, status="promoted", session=session, note="")

        promoted = _because(tick, "promoted", topic=topic.id)
        session = self.opener.promote(topic, self._alongside("tick", promoted, leaves_pool))
        return promoted.model_copy(update={"session": session})

    def _check(self, at: datetime) -> None:
        """Saves preparing a session that would be called off."""
        with self.db.read() as connection:
            self._within_limits(connection, at, more=1)
        self.opener.check()

    def _alongside(
        self, job: slots.Job, tick: Tick, still: Callable[[sa.Connection, str], bool]
    ) -> Alongside:
        def commit(connection: sa.Connection, session: str) -> None:
            # Ticks of different slots queue here, so that each counts the others' sessions.
            lock(connection, "topics")
            if not (
                slots.state(connection) != "paused"
                and slots.take(connection, job, tick.model_copy(update={"session": session}))
                and still(connection, session)
            ):
                raise _Overtaken
            self._within_limits(connection, self.clock(), more=0)

        return commit

    def _within_limits(self, connection: sa.Connection, at: datetime, *, more: int) -> None:
        if limit := budget.exceeded(budget.spending(connection, at), self.allowance, more=more):
            raise _Limited(limit)

    def _cause(self, problem: Problem) -> str:
        return problem.text[self.lang].replace("\0", "")[:400]


def _because(tick: Tick, reason: Reason, **more: str) -> Tick:
    return tick.model_copy(update={"reason": reason, **more})
