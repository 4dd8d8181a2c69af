"""Runs one card: claim, handle, archive, commit. Threads and Celery workers both call `run_card`."""

import logging
from collections.abc import Callable
from datetime import timedelta
from threading import Event, Lock

from agents.plan import CardSpec, Handler, Job, Outcome, Parked, Stopped, Trace
from storage.errors import NotFound, Problem, Unavailable
from whiteboard.engine import transitions
from whiteboard.engine.archive import CardManifest
from whiteboard.engine.budget import CardMeter, Gate
from whiteboard.engine.change import Change
from whiteboard.engine.ids import session_of
from whiteboard.engine.lease import Leases, this_process
from whiteboard.engine.ledger import Ledger
from whiteboard.engine.records import Attempt, Priority
from whiteboard.engine.telemetry import bounded
from whiteboard.engine.workspace import PARENTS, Calls, Progress, parents_from

log = logging.getLogger(__name__)


class Runner:
    def __init__(self, ledger: Ledger, handler_for: Callable[[str], Handler]) -> None:
        self._ledger = ledger
        self._handler_for = handler_for
        self._gates: dict[str, Gate] = {}
        self._meters: dict[CardMeter, int] = {}
        self._draining = False
        # The one card here that has been in several lost processes. A card that kills its process takes its
        # neighbours with it, so such cards run apart, and only the guilty one reaches the attempt cap.
        self._suspect: Event | None = None
        self._claiming = Lock()
        self.leases = Leases(ledger)

    @property
    def crowded(self) -> bool:
        """Whether every thread is taken, some of them by work that no one is waiting for."""
        priorities = list(self._meters.values())
        return len(priorities) >= self._ledger.policy.threads and max(priorities) > Priority.MANUAL

    def drain(self) -> None:
        """Take no more cards and start no more calls. Each card is handed back when its call is archived."""
        self._draining = True
        for meter in list(self._meters):
            meter.drain()

    def run_card(self, card_id: str) -> None:
        """Never raises. If nothing can be recorded, the lease runs out and the watchdog takes over."""
        stop, ids = Event(), {"session": session_of(card_id), "card": card_id}
        try:
            if not self._draining:
                self._run(card_id, stop)
        except NotFound:
            log.debug("card %s was announced but is not in this database", card_id)
        except Unavailable as error:
            log.warning("card %s: %s", card_id, error, extra=ids)
        except Exception:
            log.exception("card %s could not be run", card_id, extra=ids)
        finally:
            if self._suspect is stop:
                self._suspect = None

    def _claim(self, change: Change, card_id: str, stop: Event) -> transitions.Card | None:
        policy = self._ledger.policy
        until = change.at + timedelta(seconds=policy.lease_seconds)
        several = max(1, (policy.max_attempts - 1) // 2)
        if row := transitions.claim(change, card_id, this_process(), until, several):
            return row
        with self._claiming:
            if self._suspect is None and (row := transitions.claim(change, card_id, this_process(), until)):
                self._suspect = stop
        return row

    def _run(self, card_id: str, stop: Event) -> None:
        ledger = self._ledger
        with ledger.change(session_of(card_id)) as change:
            row = self._claim(change, card_id, stop)
            if row is None:
                return
            parents = list(change.connection.execute(PARENTS, {"card": card_id}))

        session = change.session
        card = Attempt(card_id, row.attempt, row.retried_at, change.at, session["lang"], row.excused)
        meter = CardMeter(ledger, self._gates, card, session["priority"], Trace(**row.telemetry), stop)
        progress = Progress(ledger, card)
        with self.leases.hold(card, stop, lambda: ledger.fail(card, meter.trace, self._overdue())):
            self._meters[meter] = session["priority"]
            try:
                if self._draining:
                    meter.drain()
                manifest = ledger.patiently(ledger.archive.session)(session["id"], session["revision"])
                job = Job(
                    session_id=change.session_id,
                    session_params=manifest.session.params,
                    lang=card.lang,
                    card_id=card_id,
                    spec=CardSpec.model_validate(row.spec),
                    attempt=card.attempt,
                    retried_at=card.retried_at,
                    parents=parents_from(parents, ledger),
                    calls=Calls(ledger, card),
                    meter=meter,
                    note=progress.note,
                    stream=progress.stream,
                    stop=stop,
                )
                outcome = self._handler_for(job.spec.kind)(job)
                if not stop.is_set():
                    self._complete(card, meter.trace, outcome, progress.used)
            except Parked:
                self._let_go(card, transitions.park)
                log.info("card parked", extra=_ids(card))
                return
            except Stopped:
                pass
            except Exception as error:  # noqa: BLE001 - a card is a boundary: its fault fails only itself
                if not stop.is_set():
                    self._end_badly(card, meter.trace, error)
            finally:
                del self._meters[meter]
            if meter.draining:
                self._let_go(card, transitions.hand_back)

    def _let_go(self, card: Attempt, transition: Callable[[Change, str, int], None]) -> None:
        def commit() -> None:
            with self._ledger.change(session_of(card.id)) as change:
                transition(change, card.id, card.attempt)

        self._ledger.patiently(commit)()

    def _complete(self, card: Attempt, trace: Trace, outcome: Outcome, streamed: bool) -> None:
        ledger = self._ledger
        at = ledger.clock()
        duration = (at - card.started_at).total_seconds()
        manifest = CardManifest(
            card_id=card.id,
            attempt=card.attempt,
            status="completed",
            telemetry=bounded(trace, duration=duration, files=tuple(outcome.files), summary=outcome.summary),
            cards=tuple(outcome.cards),
            records=tuple(outcome.records),
            started_at=card.started_at,
            finished_at=at,
        )
        ledger.patiently(ledger.archive.put_workspace)(manifest, outcome.files)
        accepted = ledger.patiently(ledger.accept)(manifest, streamed)
        log.info("card completed" if accepted else "stale result refused", extra=_ids(card))

    def _end_badly(self, card: Attempt, trace: Trace, error: Exception) -> None:
        if isinstance(error, Unavailable):
            log.info("card will be tried again: %s", error, extra=_ids(card))
            self._ledger.try_again(card, trace, error, delay=min(2**card.tries, 60))
        elif isinstance(error, Problem):
            log.info("card failed: %s", error, extra=_ids(card))
            self._ledger.fail(card, trace, error)
        else:
            log.error("card %s met a fault in the program", card.id, exc_info=error, extra=_ids(card))
            # Only the class is stored: an unforeseen message may hold anything, a key included.
            name = type(error).__name__
            fault = Problem(
                f"程序内部错误（{name}），详见日志。", f"A fault in the program ({name}); see the log."
            )
            self._ledger.fail(card, trace, fault)

    def _overdue(self) -> Problem:
        seconds = f"{self._ledger.policy.card_seconds:g}"
        return Problem(
            f"卡片在 {seconds} 秒内没有完成（card_seconds）。",
            f"The card did not finish within {seconds} seconds (card_seconds).",
        )


def _ids(card: Attempt) -> dict[str, object]:
    return {"session": session_of(card.id), "card": card.id, "attempt": card.attempt}
