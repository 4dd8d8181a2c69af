"""Commits a change, and then does what must follow a commit: mark the archive, announce, wake."""

import logging
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import timedelta
from threading import Condition
from typing import Any, ParamSpec, TypeVar

import sqlalchemy as sa
from tenacity import Retrying, retry_if_exception_type, stop_after_delay, wait_exponential

from agents.plan import BudgetSpent, Trace
from storage.clock import Clock
from storage.db import Database
from storage.errors import Problem, Unavailable
from storage.tables.sessions import sessions
from whiteboard.engine import transitions
from whiteboard.engine.archive import Archive, CardManifest, Entry
from whiteboard.engine.change import ENDED, Change, Writer
from whiteboard.engine.dispatch import Dispatcher
from whiteboard.engine.ids import session_of
from whiteboard.engine.records import Attempt, Policy
from whiteboard.engine.telemetry import bounded

log = logging.getLogger(__name__)

P = ParamSpec("P")
T = TypeVar("T")


class Ledger:
    def __init__(
        self,
        db: Database,
        archive: Archive,
        dispatcher: Dispatcher,
        writers: Mapping[str, Writer],
        policy: Policy,
        clock: Clock,
    ) -> None:
        self.db = db
        self.archive = archive
        self.dispatcher = dispatcher
        self.writers = writers
        self.policy = policy
        self.clock = clock
        # Notified when this process ends a session.
        self.ended = Condition()
        self._unmarked: set[tuple[str, int]] = set()
        self._retrying = Retrying(
            retry=retry_if_exception_type(Unavailable),
            stop=stop_after_delay(policy.outage_seconds),
            wait=wait_exponential(multiplier=0.1, max=2),
            reraise=True,
        )

    def patiently(self, function: Callable[P, T]) -> Callable[P, T]:
        """Calls a function until a restarting database or store is back, rather than lose paid work."""

        def call(*args: P.args, **kwargs: P.kwargs) -> T:
            # tenacity's bookkeeping would cost more than most of these calls do.
            with suppress(Unavailable):
                return function(*args, **kwargs)
            return self._retrying.copy()(function, *args, **kwargs)

        return call

    @contextmanager
    def change(self, session_id: str, first_row: Mapping[str, Any] | None = None) -> Iterator[Change]:
        with self.db.turn(session_id), self.db.write() as connection:
            if first_row:
                connection.execute(sa.insert(sessions), first_row)
            change = Change(connection, session_id, self.clock())
            running = change.session["status"] == "running"
            yield change
            if running and change.session["status"] != "running" and ENDED in self.writers:
                self.writers[ENDED](change, change.session["result_card"], {})
            change.save()
        if change.ready:
            self.dispatcher.announce(change.ready)
        elif change.session["status"] != "running":
            with self.ended:
                self.ended.notify_all()

    def accept(self, manifest: CardManifest, streamed: bool = True) -> bool:
        """Commit an attempt whose workspace is archived, unless another attempt has replaced it."""
        accepted = (manifest.card_id, manifest.attempt)
        self._unmarked.add(accepted)
        try:
            with self.change(session_of(manifest.card_id)) as change:
                refused = transitions.finish(change, manifest, self.writers)
                if refused is None:
                    return False
                if streamed:
                    transitions.forget_progress(change, manifest.card_id)
            self.mark(change, Entry(at=change.at, accepted=accepted, refused=dict(refused)))
            return True
        finally:
            self._unmarked.discard(accepted)

    def finish_marking(self) -> None:
        """A session is seen to end just before its last card is marked, so wait for that before exiting."""
        deadline = time.monotonic() + 5
        while self._unmarked and time.monotonic() < deadline:
            time.sleep(0.001)

    def mark(self, change: Change, entry: Entry) -> None:
        try:
            self.patiently(self.archive.put_entry)(change.session_id, change.session["last_event"], entry)
        except Unavailable as error:
            log.warning(
                "session %s: a change is committed but not in the archive: %s", change.session_id, error
            )

    def fail(self, card: Attempt, trace: Trace, problem: Problem) -> None:
        at = self.clock()
        telemetry = bounded(
            trace,
            duration=(at - card.started_at).total_seconds(),
            error=problem.text[card.lang],
            over_budget=isinstance(problem, BudgetSpent),
        )
        manifest = CardManifest(
            card_id=card.id,
            attempt=card.attempt,
            status="failed",
            telemetry=telemetry,
            started_at=card.started_at,
            finished_at=at,
        )
        try:
            self.archive.put_workspace(manifest, {})
        except Unavailable as error:
            # That may be why the card failed, and the operator must still be told.
            log.warning("card %s: its failure is not in the archive: %s", card.id, error)
        self.patiently(self.accept)(manifest)

    def try_again(
        self, card: Attempt, trace: Trace, cause: Problem, delay: float = 0, crashed: bool = False
    ) -> None:
        """Make a running card ready again after `delay` seconds, or fail it at the attempt cap."""
        if (tries := card.tries) < self.policy.max_attempts:
            with self.change(session_of(card.id)) as change:
                not_before = change.at + timedelta(seconds=delay)
                transitions.release(change, card.id, card.attempt, not_before, crashed)
        else:
            zh, en = f"已尝试 {tries} 次。{cause.text.zh}", f"Tried {tries} times. {cause.text.en}"
            self.fail(card, trace, Problem(zh, en))
