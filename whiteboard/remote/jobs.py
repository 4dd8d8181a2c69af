"""The desk's side of a remote call: send it, park the card, and harvest the reply when the card runs again.

Only the call travels. Prompts, checking, the journal and the budget stay here. A job's row is written
before it is sent and deleted after its reply is archived and charged, so a crash between any two steps
repeats a request but never a job.
"""

import logging
import secrets
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta

import sqlalchemy as sa

from agents.models.failures import no_runner
from agents.models.journal import Call, Journal
from agents.models.protocol import RUNNER, Prompt, Reply
from agents.models.providers import THINKING_TOKENS
from agents.models.tokens import most_tokens
from agents.plan import Job, Parked, Stopped
from storage.archive.store import Damaged, Store
from storage.errors import Problem, Unavailable
from storage.frozen import Frozen
from storage.tables.remote import remote_jobs
from storage.tables.sessions import cards
from storage.text import Text
from whiteboard.engine.change import Change
from whiteboard.engine.ledger import Ledger
from whiteboard.remote.client import RunnerClient
from whiteboard.remote.news import tell
from whiteboard.remote.protocol import Order
from whiteboard.settings import Settings

log = logging.getLogger(__name__)

# A command that waits for its session may have no server to hear callbacks for it.
WATCHED_SECONDS = 1.0
# A failed card's job may hold a paid reply, which `retry` can still collect.
FAILED_KEPT = timedelta(days=7)

_AWAY = Text(zh="已交给 {}，等待结果", en="Waiting for {}")


class Sent(Frozen):
    """Kept in the archive while the job is away, since no row may hold a prompt."""

    id: str
    model: str
    ask: str
    order: Order
    started: datetime

    @property
    def deadline(self) -> datetime:
        return self.started + timedelta(seconds=self.order.seconds)


class RemoteJobs:
    def __init__(self, settings: Settings, ledger: Callable[[], Ledger], store: Store) -> None:
        self._settings = settings
        self._ledger = ledger
        self._store = store

    def check(self, model: str) -> None:
        self._client(model)

    def probe(self, model: str) -> None:
        self._client(model).probe()

    def price(self, model: str, prompt_tokens: int, completion_tokens: int) -> float | None:
        return self._client(model).price(prompt_tokens, completion_tokens)

    def call(self, job: Job, journal: Journal, model: str, ask: str, prompt: Prompt) -> Reply:
        if sent := self._ledger().patiently(self._outstanding)(job):
            if sent.model == model:
                reply = self._harvest(job, journal, sent, known=True)
                # The card's material can change while it is parked. The reply to the old prompt is still
                # paid for and archived, but it does not answer this one.
                if (sent.ask, sent.order.messages) == (ask, prompt.messages):
                    return reply
            else:
                self._call_off(sent.id, sent.model)
        return self._harvest(job, journal, self._reserve(job, model, ask, prompt), known=False)

    def poll(self, session_id: str | None) -> None:
        """Ask after parked cards' jobs, and call off those that no card wants. Safe in many processes."""
        ledger, seconds = self._ledger(), self._settings.poll_seconds
        now = ledger.clock()
        stale = now - timedelta(seconds=min(seconds, WATCHED_SECONDS) if session_id else seconds)
        jobs = sa.select(remote_jobs, cards.c.session_id, cards.c.status, cards.c.owner).outerjoin(
            cards, cards.c.id == remote_jobs.c.card_id
        )
        with ledger.db.read() as connection:
            rows = connection.execute(
                jobs.where(cards.c.session_id == session_id) if session_id else jobs
            ).all()
        silent: set[str] = set()
        for row in rows:
            parked = row.status == "running" and row.owner is None
            expired = row.status == "failed" and row.deadline + FAILED_KEPT < now
            if expired or row.status in (None, "completed", "cancelled"):
                self._call_off(row.id, row.runner)
            elif (
                parked
                and row.polled_at <= stale
                and self._my_turn(row.id, stale)
                and row.runner not in silent
            ):
                try:
                    state = self._client(row.runner).fetch(row.id)
                    if state and not state.reply:
                        continue
                except Unavailable as error:
                    # The job may well be running. Its deadline ends the wait.
                    silent.add(row.runner)
                    log.warning("%s", error, extra={"session": row.session_id, "card": row.card_id})
                    continue
                except Problem:
                    pass  # The card will meet the same refusal, and fail with it.
                with ledger.change(row.session_id) as change:
                    tell(change, row.id)

    def _client(self, model: str) -> RunnerClient:
        if at := self._settings.runners.get(model.removeprefix(RUNNER)):
            return RunnerClient(model, at)
        raise no_runner(model)

    def _outstanding(self, job: Job) -> Sent | None:
        ledger = self._ledger()
        with ledger.change(job.session_id) as change:
            _still_held(change, job)
            # Cleared before the runner is asked, so that news from now on stops the card from parking.
            asking = sa.update(remote_jobs).where(remote_jobs.c.card_id == job.card_id)
            asking = asking.values(news=False, polled_at=change.at)
            row = change.connection.execute(asking.returning(remote_jobs.c.id, remote_jobs.c.runner)).first()
        if row is None:
            return None
        try:
            return Sent.model_validate_json(self._store.get(_key(row.id)))
        except Damaged:
            self._call_off(row.id, row.runner)
            return None

    def _reserve(self, job: Job, model: str, ask: str, prompt: Prompt) -> Sent:
        ledger = self._ledger()
        # The runner's model is not known here, and may think.
        read, written = most_tokens(prompt), prompt.max_tokens + THINKING_TOKENS
        cost = self.price(model, read, written)
        # The card's own reservation covers the moment until the job's row takes it over.
        with job.meter.reserve(model, read + written, cost):
            with ledger.change(job.session_id) as change:
                priority = change.session["priority"]
            order = Order(
                kind=prompt.kind,
                messages=prompt.messages,
                reply_schema=prompt.schema,
                temperature=prompt.temperature,
                max_tokens=prompt.max_tokens,
                priority=priority,
                seconds=ledger.policy.card_seconds,
            )
            sent = Sent(
                id=f"job_{secrets.token_hex(16)}", model=model, ask=ask, order=order, started=change.at
            )
            ledger.patiently(self._store.put)(_key(sent.id), sent.model_dump_json().encode())
            row = {"id": sent.id, "card_id": job.card_id, "runner": model, "deadline": sent.deadline}
            held = {"reserved_tokens": read + written, "reserved_cost": cost or 0}
            with ledger.change(job.session_id) as change:
                _still_held(change, job)
                change.connection.execute(
                    sa.insert(remote_jobs), row | held | {"news": False, "polled_at": change.at}
                )
        return sent

    def _harvest(self, job: Job, journal: Journal, sent: Sent, *, known: bool) -> Reply:
        ledger, client, order = self._ledger(), self._client(sent.model), sent.order
        state = client.fetch(sent.id) if known else None
        if not (state and state.reply) and ledger.clock() >= sent.deadline:
            self._call_off(sent.id, sent.model)
            seconds = f"{order.seconds:g}"
            # A job that the runner has lost may succeed if sent afresh; one that it still works on is hung.
            raise (Problem if state else Unavailable)(
                f"{sent.model} 在 {seconds} 秒内没有完成（card_seconds）。",
                f"{sent.model} did not finish within {seconds} seconds (card_seconds).",
            )
        # A runner that has restarted, or never got the job, is sent it again.
        state = state or client.submit(sent.id, order)
        if state.reply is None:
            job.note(_AWAY[job.lang].format(sent.model))
            raise Parked
        reply = client.billed(order.prompt, state.reply)
        journal.add(
            Call(
                ask=sent.ask,
                model=sent.model,
                analyst=job.spec.analyst,
                attempt=job.attempt,
                started=sent.started,
                seconds=round((ledger.clock() - sent.started).total_seconds(), 3),
                messages=order.messages,
                temperature=order.temperature,
                max_tokens=order.max_tokens,
                reply=reply,
            )
        )
        job.meter.save()
        ledger.patiently(self._harvested)(job, sent.id)
        return reply

    def _harvested(self, job: Job, job_id: str) -> None:
        with self._ledger().change(job.session_id) as change:
            # A later attempt may have read the journal before this reply was in it, and needs the row.
            _still_held(change, job)
            change.connection.execute(sa.delete(remote_jobs).where(remote_jobs.c.id == job_id))
        with suppress(Unavailable):
            self._store.delete(_key(job_id))

    def _my_turn(self, job_id: str, stale: datetime) -> bool:
        ledger = self._ledger()
        due = sa.update(remote_jobs).where(remote_jobs.c.id == job_id, remote_jobs.c.polled_at <= stale)
        with ledger.db.write() as connection:
            return bool(connection.execute(due.values(polled_at=ledger.clock())).rowcount)

    def _call_off(self, job_id: str, model: str) -> None:
        with self._ledger().db.write() as connection:
            mine = connection.execute(sa.delete(remote_jobs).where(remote_jobs.c.id == job_id)).rowcount
        if mine:
            # A runner that does not hear of it stops the job at the order's deadline.
            with suppress(Problem):
                self._client(model).cancel(job_id)
            with suppress(Unavailable):
                self._store.delete(_key(job_id))


def _still_held(change: Change, job: Job) -> None:
    held = (cards.c.id == job.card_id, cards.c.attempt == job.attempt, cards.c.status == "running")
    if change.connection.scalar(sa.select(cards.c.id).where(*held)) is None:
        raise Stopped


def _key(job_id: str) -> str:
    return f"remote/{job_id}.json"
