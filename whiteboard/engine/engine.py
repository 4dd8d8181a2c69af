"""What the application asks of the engine."""

import logging
from collections.abc import Callable, Mapping, Sequence
from threading import Event, Thread

import sqlalchemy as sa
from pydantic import JsonValue

from agents.plan import CardSpec, Handler
from storage.errors import BadInput, Problem, Unavailable
from storage.tables.sessions import cards
from whiteboard.engine import graph, ids, transitions, watchdog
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
    def __init__(self, ledger: Ledger, handler_for: Callable[[str], Handler]) -> None:
        self.ledger = ledger
        self.board = Board(ledger.db, ledger.archive)
        self.runner = Runner(ledger, handler_for)
        # Set when cards run in this process rather than on Celery workers.
        self.threads = ledger.dispatcher if isinstance(ledger.dispatcher, Threads) else None
        self._closed = Event()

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
            if self.threads and (ticks := ticks + 1) % 5 == 0:
                self._sweep(session_id)

    def serve(self) -> None:
        """Until `close`, look after every session in the background. Embedded, also run their cards."""
        if self.threads:
            self.threads.start(self.runner.run_card)

        def keep_watch() -> None:
            while not self._closed.is_set():
                self._sweep(None)
                self._closed.wait(SWEEP_SECONDS)

        Thread(target=keep_watch, name="watchdog", daemon=True).start()

    def close(self) -> None:
        """Stop working, and hand back running cards so that no one waits for their leases."""
        self._closed.set()
        if self.threads:
            self.threads.stop()
        for card in self.runner.leases.stop_all():
            with self.ledger.change(ids.session_of(card.id)) as change:
                transitions.release(change, card.id, card.attempt, change.at)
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
            transitions.reopen(change, stopped)
        watchdog.rescue(self.ledger, session_id, capped=False)

    def cancel(self, some_id: str) -> list[str]:
        """Stop a card, or all of a session's. Returns the ids of those that were unfinished."""
        with self.ledger.change(ids.session_of(some_id)) as change:
            cancelled = transitions.cancel(change, self._cards_in(change, some_id, transitions.UNFINISHED))
        if cancelled:
            self.ledger.mark(change, Entry(at=change.at, cancelled=cancelled))
        return list(cancelled)

    def add(self, session_id: str, specs: Sequence[CardSpec]) -> None:
        """An operator's cards. A session that has ended runs again until they have."""
        with self.ledger.change(session_id) as change:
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
            watchdog.rescue(self.ledger, session_id)
            watchdog.remind(self.ledger, session_id)
        except Problem as error:
            log.warning("the watchdog could not sweep: %s", error)
