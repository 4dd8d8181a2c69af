"""Reserves before spending: a session's budget, and a provider's slots across all processes.

A reservation lives on the running card's row, so it ends with the lease if the process dies.
That of a remote job lives on the job's row, since the job goes on whatever happens here.
"""

import heapq
import itertools
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event, Lock

import sqlalchemy as sa
from sqlalchemy import bindparam as bound

from agents.plan import BudgetSpent, Stopped, Trace
from storage.db import lock
from storage.errors import Problem
from storage.tables.remote import remote_jobs
from storage.tables.sessions import cards
from whiteboard.engine import transitions
from whiteboard.engine.change import Change
from whiteboard.engine.ids import session_of
from whiteboard.engine.ledger import Ledger
from whiteboard.engine.records import Attempt, Priority
from whiteboard.engine.telemetry import bounded

_CALLING = sa.select(
    cards.c.session_id, cards.c.priority, cards.c.provider, cards.c.reserved_tokens, cards.c.reserved_cost
).where(cards.c.status == "running", cards.c.provider.is_not(None), cards.c.id != bound("card"))
_AWAY = (
    sa.select(remote_jobs.c.reserved_tokens, remote_jobs.c.reserved_cost)
    .join(cards, cards.c.id == remote_jobs.c.card_id)
    .where(cards.c.session_id == bound("session"), cards.c.id != bound("card"))
    .where(sa.or_(cards.c.status == "running", cards.c.status == "ready"))
)
# Put before a provider's name by a card that waits for a slot, to keep less urgent cards from taking it.
WANTED = "wanted "
_THIS = sa.and_(cards.c.id == bound("card"), cards.c.attempt == bound("held"))
_READ = sa.select(cards.c.status, cards.c.telemetry).where(_THIS)
_WRITE = sa.update(cards).where(_THIS)


class Gate:
    """A semaphore that admits the most urgent waiter first, so that waiting threads need not poll."""

    def __init__(self, slots: int) -> None:
        self._free = slots
        self._lock = Lock()
        self._waiting: list[tuple[int, int, Event]] = []
        self._arrival = itertools.count()

    @contextmanager
    def slot(self, priority: int, stop: Event) -> Iterator[None]:
        admitted = Event()
        with self._lock:
            heapq.heappush(self._waiting, ticket := (priority, next(self._arrival), admitted))
            self._admit()
        try:
            while not admitted.wait(0.5):
                if stop.is_set():
                    raise Stopped
            yield
        finally:
            with self._lock:
                if admitted.is_set():
                    self._free += 1
                else:
                    self._waiting.remove(ticket)
                    heapq.heapify(self._waiting)
                self._admit()

    def _admit(self) -> None:
        while self._free and self._waiting:
            self._free -= 1
            heapq.heappop(self._waiting)[2].set()


class CardMeter:
    def __init__(
        self, ledger: Ledger, gates: dict[str, Gate], card: Attempt, priority: int, trace: Trace, stop: Event
    ) -> None:
        self._ledger = ledger
        self._gates = gates
        self._card = card
        self._held = {"card": card.id, "held": card.attempt}
        self._priority = priority
        self._stop = stop
        self._calling = False
        self.draining = False
        self.trace = trace

    def drain(self) -> None:
        """Stop the attempt, but only once a call in flight has been archived."""
        self.draining = True
        if not self._calling:
            self._stop.set()

    def record(self, trace: Trace) -> None:
        # Saved when the reservation or the card ends, in the same transaction.
        self.trace = trace

    @contextmanager
    def reserve(self, provider: str, tokens: int, cost: float | None) -> Iterator[None]:
        policy, patiently = self._ledger.policy, self._ledger.patiently
        slots = policy.provider_limits.get(provider, policy.provider_calls)
        manual = self._priority == Priority.MANUAL
        # Manual cards have their own gate: those inside the other may all be waiting for other processes.
        gate = self._gates.setdefault(f"{provider} {manual}", Gate(slots))
        pause, longest = (0.02, 0.2) if manual else (0.2, 0.5)
        if self.draining:
            raise Stopped
        with gate.slot(self._priority, self._stop):
            # What holds us up now is in another process, or is our own session's calls in flight.
            while not patiently(self._take)(provider, slots, tokens, cost):
                self._stop.wait(pause)
                pause = min(pause * 1.2, longest)
            # Set before `draining` is read, as `drain` does the reverse, so one always sees the other.
            self._calling = True
            try:
                if self.draining:
                    raise Stopped
                yield
            finally:
                self.save()
                self._calling = False

    def save(self) -> None:
        self._ledger.patiently(self._give_back)()

    def _take(self, provider: str, slots: int, tokens: int, cost: float | None) -> bool:
        ledger, name = self._ledger, f"provider {provider}"
        with ledger.db.turn(name), ledger.change(session_of(self._card.id)) as change:
            card = change.connection.execute(_READ, self._held).first()
            if card is None or card.status != "running" or self._stop.is_set():
                raise Stopped
            transitions.charge(change, card.telemetry, self.trace.usage)
            if spent := _overspent(change, tokens, cost):
                raise spent
            away = change.connection.execute(
                _AWAY, {"session": change.session_id, "card": self._card.id}
            ).all()
            lock(change.connection, name)
            calling = change.connection.execute(_CALLING, {"card": self._card.id}).all()
            ours = [*away, *(call for call in calling if call.session_id == change.session_id)]
            tokens_held = tokens + sum(call.reserved_tokens for call in ours)
            cost_held = (cost or 0) + sum(call.reserved_cost for call in ours)
            taken = sum(
                call.provider == provider
                or (call.provider == WANTED + provider and call.priority < self._priority)
                for call in calling
            )
            affordable = not _overspent(change, tokens_held, cost_held)
            held: dict[str, object] = {"provider": WANTED + provider if affordable else None}
            if granted := affordable and taken < slots:
                held = {"provider": provider, "reserved_tokens": tokens, "reserved_cost": cost or 0}
            change.connection.execute(_WRITE, {**self._held, "telemetry": bounded(self.trace), **held})
            return granted

    def _give_back(self) -> None:
        with self._ledger.change(session_of(self._card.id)) as change:
            # A cancelled card's last call is charged too.
            if card := change.connection.execute(_READ, self._held).first():
                transitions.charge(change, card.telemetry, self.trace.usage)
                kept = bounded(self.trace, error=card.telemetry.get("error"))
                free = {"provider": None, "reserved_tokens": 0, "reserved_cost": 0.0}
                change.connection.execute(_WRITE, {**self._held, "telemetry": kept, **free})


def _overspent(change: Change, tokens: int, cost: float | None) -> Problem | None:
    session = change.session
    used, most = session["prompt_tokens"] + session["completion_tokens"], session["max_tokens"]
    if used + tokens > most:
        return BudgetSpent(
            f"预算不足：上限 {most:,} token，已用 {used:,}，本次调用最多需要 {tokens:,}。"
            "可用 retry --max-tokens 提高上限。",
            f"The budget is spent: {used:,} of {most:,} tokens are used, and this call may need {tokens:,}. "
            "Raise it with `retry --max-tokens`.",
        )
    if (most := session["max_cost"]) is None:
        return None
    if cost is None:
        return Problem(
            "该模型的价格未知，无法遵守费用上限。请在 model_options 中写明价格，或改用 token 上限。",
            "The model's price is unknown, so a cost limit cannot hold. "
            "Give its price in model_options, or limit tokens instead.",
        )
    if (used := session["cost"]) + cost > most:
        return BudgetSpent(
            f"预算不足：上限 ${most:g}，已用 ${used:.4f}，本次调用最多需要 ${cost:.4f}。"
            "可用 retry --max-cost 提高上限。",
            f"The budget is spent: ${used:.4f} of ${most:g} is used, and this call may need ${cost:.4f}. "
            "Raise it with `retry --max-cost`.",
        )
    return None
