"""Who holds a running card, and the heartbeat that keeps it held."""

import logging
import socket
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from functools import cache
from pathlib import Path
from threading import Event, Lock, Thread
from typing import NamedTuple

import psutil
import sqlalchemy as sa

from storage.errors import Problem
from storage.tables.sessions import cards
from whiteboard.engine.ledger import Ledger
from whiteboard.engine.records import Attempt

log = logging.getLogger(__name__)


@cache
def _machine() -> str:
    # Containers can share a host name, but then not a numbering of processes.
    namespace = Path("/proc/self/ns/pid")
    return f"{socket.gethostname()}/{namespace.stat().st_ino if namespace.exists() else 0}"


@cache
def this_process() -> str:
    process = psutil.Process()
    return f"{_machine()} {process.pid} {process.create_time():.0f}"


def known_dead(owner: str | None) -> bool:
    """Whether the owner was a process of this machine that has gone. Of others, only the lease tells."""
    machine, _, rest = (owner or "").partition(" ")
    if machine != _machine():
        return False
    pid, created = map(int, rest.split())
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(pid)
        # A later process may have been given the same number.
        return process.status() == psutil.STATUS_ZOMBIE or abs(process.create_time() - created) > 5
    return True


class Held(NamedTuple):
    stop: Event
    deadline: float
    overdue: Callable[[], None]


class Leases:
    """One thread renews all of a process's leases, and stops attempts that were lost or are overdue."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._held: dict[Attempt, Held] = {}
        self._lock = Lock()
        self._beating = False

    @contextmanager
    def hold(self, attempt: Attempt, stop: Event, overdue: Callable[[], None]) -> Iterator[None]:
        with self._lock:
            self._held[attempt] = Held(stop, time.monotonic() + self._ledger.policy.card_seconds, overdue)
            if not self._beating:
                self._beating = True
                Thread(target=self._beat, name="heartbeat", daemon=True).start()
        try:
            yield
        finally:
            with self._lock:
                del self._held[attempt]

    @property
    def any_held(self) -> bool:
        return bool(self._held)

    def stop_all(self) -> list[Attempt]:
        with self._lock:
            for held in self._held.values():
                held.stop.set()
            return list(self._held)

    def _beat(self) -> None:
        while True:
            # Often enough that a cancellation from another process is felt within a second.
            time.sleep(min(1, self._ledger.policy.lease_seconds / 4))
            with self._lock:
                if not self._held:
                    self._beating = False
                    return
                held = {attempt: it for attempt, it in self._held.items() if not it.stop.is_set()}
            try:
                self._renew(held)
            except Problem as error:
                log.warning("leases were not renewed: %s", error)

    def _renew(self, held: dict[Attempt, Held]) -> None:
        ledger = self._ledger
        lease = timedelta(seconds=ledger.policy.lease_seconds)
        mine = sa.and_(cards.c.status == "running", cards.c.owner == this_process())
        with ledger.db.read() as connection:
            rows = connection.execute(sa.select(cards.c.id, cards.c.attempt, cards.c.due_at).where(mine))
            ends = {(row.id, row.attempt): row.due_at for row in rows}
        now, due = ledger.clock(), []
        for attempt, it in held.items():
            if (key := (attempt.id, attempt.attempt)) not in ends:
                it.stop.set()
            elif time.monotonic() > it.deadline:
                it.stop.set()
                Thread(target=it.overdue, name="overdue", daemon=True).start()
            elif ends[key] - now < lease * 0.75:
                due.append(key)
        if due:
            # Skipping locked rows rules out a deadlock with a transaction that updates several cards.
            free = sa.select(cards.c.id).where(mine, sa.tuple_(cards.c.id, cards.c.attempt).in_(due))
            renew = sa.update(cards).where(cards.c.id.in_(free.with_for_update(skip_locked=True)))
            with ledger.db.write() as connection:
                connection.execute(renew.values(due_at=now + lease))
