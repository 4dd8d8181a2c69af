"""What the application asks of the engine."""

import logging
import time
from collections.abc import Callable, Mapping, Sequence
from threading import Event, Lock, Thread

import sqlalchemy as sa
from pydantic import JsonValue

from agents.plan import CardSpec, Handler
from storage.errors import BadInput, Problem, Unavailable
from storage.tables.sessions import cards
from whiteboard.engine import allowance, express, graph, ids, transitions, watchdog
from whiteboard.engine.archive import Entry, SessionManifest
from whiteboard.engine.board import Board
from whiteboard.engine.change import Change
from whiteboard.engine.dispatch import Threads
from whiteboard.engine.ledger import Ledger
from whiteboard.engine.records import NewSession, SessionSummary
from whiteboard.engine.runner import Runner
from whiteboard.engine.sessions import first_row, settings_of

log = logging.getLogger(__name__)

SWEEP_SECONDS = 1.0


class Engine:
    def __init__(
        self,
        ledger: Ledger,
        handler_for: Callable[[str], Handler],
        poll: Callable[[str | None], None] | None = None,
    ) -> None:
        """`poll` asks after remote jobs: those of a session that someone waits for, or else all."""
        self.ledger = ledger
        self.board = Board(ledger.db, ledger.archive)
        self.runner = Runner(ledger, handler_for)
        # Set when cards run in this process rather than on Celery workers.
        self.threads = ledger.dispatcher if isinstance(ledger.dispatcher, Threads) else None
        self._closed = Event()
        self._poll = poll
        self._polling = Lock()
        self._rescue_after = 0.0

    def open(self, session: NewSession, alongside: Callable[[Change], None] | None = None) -> str:
        """Store a session. `alongside` writes in the same transaction, and may raise to call it off."""
        graph.validate(session.plan.cards, {})
        if all(spec.key != session.plan.result for spec in session.plan.cards):
            raise graph.BadPlan(f"there is no result card {session.plan.result!r}")
        ledger = self.ledger
        manifest = SessionManifest(id=ids.new_session_id(), created_at=ledger.clock(), session=session)
        ledger.archive.put_session(manifest)
        try:
            with ledger.change(manifest.id, first_row(manifest)) as change:
                if alongside:
                    alongside(change)
                transitions.add(change, session.plan.cards, added=False)
        except Exception as error:
            # After an outage the commit may have happened, and then the manifest is needed.
            if not isinstance(error, Unavailable):
                ledger.archive.drop_session(manifest.id)
            raise
        return manifest.id

    def wait(self, session_id: str, watch: Callable[[], None] | None = None) -> SessionSummary:
        """See a session to its end, calling `watch` several times a second. Embedded, this runs its cards."""
        ledger = self.ledger
        if self.threads:
            self.threads.start(self.runner.run_card)
            watchdog.remind(ledger, session_id, always=True)
        summary, ticks = ledger.patiently(self.board.summary), 0
        while True:
            with ledger.ended:
                if (session := summary(session_id)).status != "running":
                    return session
                ledger.ended.wait(0.1)
            if watch:
                ledger.patiently(watch)()
            if (ticks := ticks + 1) % 5 == 0:
                self._ask_runners(session_id)
                if self.threads:
                    self._sweep(session_id)

    def serve(self, *, working: bool = False) -> None:
        """Until `close`, look after every session in the background. Embedded, also run their cards.

        `working` says that this process runs cards from the broker.
        """
        if self.threads:
            self.threads.start(self.runner.run_card)

        def keep_watch() -> None:
            while not self._closed.is_set():
                self._ask_runners(None)
                self._sweep(None)
                self._closed.wait(SWEEP_SECONDS)

        Thread(target=keep_watch, name="watchdog", daemon=True).start()
        if self.threads or working:
            lane = (self.ledger, self.runner, self._closed)
            Thread(target=express.keep_open, args=lane, name="express", daemon=True).start()

    def drain(self) -> None:
        """Before `close`: take no more cards, and wait until the calls in flight are archived."""
        self.runner.drain()
        while self.runner.leases.any_held:
            time.sleep(0.02)

    def close(self) -> None:
        """Stop working, and hand back running cards so that no one waits for their leases."""
        self._closed.set()
        if self.threads:
            self.threads.stop()
        self.runner.drain()
        for card in self.runner.leases.stop_all():
            with self.ledger.change(ids.session_of(card.id)) as change:
                transitions.hand_back(change, card.id, card.attempt)
        self.ledger.finish_marking()

    def pause(self, session_id: str) -> None:
        with self.ledger.change(session_id) as change:
            change.set(paused=change.session["status"] == "running")

    def resume(self, session_id: str) -> None:
        with self.ledger.change(session_id) as change:
            change.set(paused=False)
        # The operator's own interruptions never count as a card that kills its process.
        watchdog.rescue(self.ledger, session_id, capped=False)
        watchdog.remind(self.ledger, session_id, always=True)

    def retry(self, some_id: str) -> None:
        """Run a failed or cancelled card again, or all of a session's."""
        session_id = ids.session_of(some_id)
        with self.ledger.change(session_id) as change:
            if not (stopped := self._cards_in(change, some_id, ("failed", "cancelled"))):
                raise BadInput(
                    f"{some_id} 没有失败或被取消的卡片，无需重试。",
                    f"{some_id} has no failed or cancelled card to retry.",
                )
            transitions.reopen(change, _affordable(change, stopped))
        watchdog.rescue(self.ledger, session_id, capped=False)

    def cancel(self, some_id: str) -> list[str]:
        """Stop a card, or all of a session's. Returns the ids of those that were unfinished."""
        with self.ledger.change(ids.session_of(some_id)) as change:
            cancelled = transitions.cancel(change, self._cards_in(change, some_id, graph.UNFINISHED))
        if cancelled:
            self.ledger.mark(change, Entry(at=change.at, cancelled=cancelled))
            if self._poll:
                # This may be the only process there is to call off their remote jobs.
                self._poll(change.session_id)
        return list(cancelled)

    def add(
        self, session_id: str, specs: Sequence[CardSpec], alongside: Callable[[Change], None] | None = None
    ) -> None:
        """An operator's cards. A session that has ended runs again until they have."""
        with self.ledger.change(session_id) as change:
            if alongside:
                alongside(change)
            transitions.add(change, specs, added=True)
            transitions.settle(change)
        self.ledger.mark(change, Entry(at=change.at, added=tuple(specs)))

    def amend(self, session_id: str, params: Mapping[str, JsonValue], limits: Mapping[str, object]) -> None:
        """Change a session's own settings for the cards that have yet to run."""
        before = self.ledger.archive.latest_session(session_id)
        session = before.session
        changes = {
            "params": {**session.params, **params},
            "model": params.get("model", session.model),
            "limits": session.limits.model_copy(update=limits),
        }
        after = before.model_copy(
            update={"revision": before.revision + 1, "session": session.model_copy(update=changes)}
        )
        self.ledger.archive.put_session(after)
        with self.ledger.change(session_id) as change:
            change.set(**settings_of(after))

    def _cards_in(self, change: Change, some_id: str, states: Sequence[str]) -> Sequence[str]:
        column = cards.c.id if ids.is_card(some_id) else cards.c.session_id
        query = sa.select(cards.c.id).where(
            column == some_id, cards.c.status.in_(states), ~cards.c.superseded
        )
        return change.connection.scalars(query).all()

    def _sweep(self, session_id: str | None) -> None:
        try:
            if time.monotonic() >= self._rescue_after:
                watchdog.rescue(self.ledger, session_id)
            watchdog.remind(self.ledger, session_id)
        except Problem as error:
            # No one can renew a lease while the database is down, so give live workers time to do it.
            self._rescue_after = time.monotonic() + 3 * SWEEP_SECONDS
            log.warning("the watchdog could not sweep: %s", error)

    def _ask_runners(self, session_id: str | None) -> None:
        """On a thread of its own, so that a runner that does not answer holds up nothing else."""

        def ask(poll: Callable[[str | None], None]) -> None:
            try:
                poll(session_id)
            except Problem as error:
                log.warning("remote jobs could not be polled: %s", error)
            finally:
                self._polling.release()

        if self._poll and self._polling.acquire(blocking=False):
            Thread(target=ask, args=[self._poll], name="poll", daemon=True).start()


def _affordable(change: Change, card_ids: Sequence[str]) -> list[str]:
    """Without the optional cards that the budget still cannot spare. If that leaves none, says why."""
    failed = sa.select(cards.c.id, cards.c.spec, cards.c.telemetry).where(
        cards.c.session_id == change.session_id, cards.c.status == "failed", cards.c.depth > 0
    )
    held = {
        row.id: CardSpec.model_validate(row.spec)
        for row in change.connection.execute(failed)
        if row.telemetry.get("over_budget") and row.id in card_ids
    }
    short = allowance.shortfall(change.session, list(held.values()))
    chosen = [card_id for card_id in card_ids if not (short and card_id in held)]
    if short and not chosen:
        raise short
    return chosen
