"""A runner's jobs. Replies are paid for, so they go to disk. Pending jobs do not: a desk sends them again."""

import itertools
import logging
import math
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from threading import Event, Lock, Timer
from typing import NamedTuple

from pydantic import ValidationError

from agents.models.protocol import Reply
from storage.archive.folder import FolderStore
from storage.archive.store import Damaged
from storage.errors import Unavailable
from whiteboard.engine.change import Ready
from whiteboard.engine.dispatch import Threads
from whiteboard.remote.agents import Agent
from whiteboard.remote.protocol import JobState, Order

log = logging.getLogger(__name__)

MOST_PENDING = 1000
REPLIES_KEPT_SECONDS = 7 * 86400
PRUNE_SECONDS = 3600

_PENDING = JobState(status="pending")


class Pending(NamedTuple):
    order: Order
    deadline: float
    stop: Event


class Queue:
    def __init__(self, agent: Agent, folder: Path, at_once: int, finished: Callable[[str], None]) -> None:
        self._agent = agent
        self._folder = folder
        self._replies = FolderStore(folder)
        self._finished = finished
        self._pending: dict[str, Pending] = {}
        self._running: set[str] = set()
        self._lock = Lock()
        self._arrival = itertools.count()
        self._prune_at = 0.0
        self._threads = Threads(at_once)
        self._threads.start(self._run)

    def state(self, job_id: str) -> JobState | None:
        # A reply is written before its job stops being pending, so a job is never seen as neither.
        if job_id in self._pending:
            return _PENDING
        try:
            return JobState(status="finished", reply=Reply.model_validate_json(self._replies.get(job_id)))
        except (Damaged, ValidationError):
            return None

    def submit(self, job_id: str, order: Order) -> JobState | None:
        """None if the queue is full."""
        with self._lock:
            if known := self.state(job_id):
                return known
            if len(self._pending) >= MOST_PENDING:
                return None
            self._pending[job_id] = Pending(order, time.monotonic() + order.seconds, Event())
        self._threads.announce([Ready(order.priority, next(self._arrival), job_id)])
        return _PENDING

    def cancel(self, job_id: str) -> None:
        with self._lock:
            if job := self._pending.pop(job_id, None):
                job.stop.set()
            self._replies.delete(job_id)

    def drain(self, call_off: bool = False) -> None:
        """Start nothing more, and wait for the jobs that are running."""
        self._threads.stop()
        for job_id in list(self._running) if call_off else ():
            self.cancel(job_id)
        # A program that is called off is killed at once, but a model's call cannot be interrupted.
        until = time.monotonic() + (1 if call_off else math.inf)
        while self._running and time.monotonic() < until:
            time.sleep(0.02)

    def _run(self, job_id: str) -> None:
        with self._lock:
            if (job := self._pending.get(job_id)) is None:
                return
            self._running.add(job_id)
        try:
            reply = self._answer(job_id, job)
            with self._lock:
                if self._pending.get(job_id) is not job:
                    return
                self._replies.put(job_id, reply.model_dump_json().encode())
                del self._pending[job_id]
            log.info("job finished", extra={"job": job_id, "fault": reply.fault or ""})
            self._finished(job_id)
            self._prune()
        except Unavailable as error:
            # It stays pending: forgetting it would have the desk send it, and pay for it, again and again.
            log.error("a reply could not be saved: %s", error, extra={"job": job_id})
        finally:
            self._running.discard(job_id)

    def _answer(self, job_id: str, job: Pending) -> Reply:
        if (left := job.deadline - time.monotonic()) <= 0:
            return Reply(fault="timeout")
        timer = Timer(left, job.stop.set)
        timer.daemon = True
        timer.start()
        try:
            return self._agent(job.order, job.stop)
        except Exception as error:
            log.exception("the job met a fault", extra={"job": job_id})
            return Reply(fault="agent", error=type(error).__name__)
        finally:
            timer.cancel()

    def _prune(self) -> None:
        if (now := time.time()) < self._prune_at:
            return
        self._prune_at = now + PRUNE_SECONDS
        for path in self._folder.iterdir():
            with suppress(FileNotFoundError):
                if path.stat().st_mtime < now - REPLIES_KEPT_SECONDS:
                    path.unlink()
