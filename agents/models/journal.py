"""A card's archived calls: what was asked and answered, what it cost, and what need not be paid for again."""

from collections import defaultdict
from datetime import datetime
from threading import Lock
from typing import Protocol

from agents.models.protocol import Message, Prompt, Reply
from agents.plan import Job, Trace, Usage
from storage.frozen import Frozen

PREVIEW_CHARS = 240


class Call(Frozen):
    # A digest of the request. A repair carries the digest of the request that it repairs.
    ask: str
    model: str
    analyst: str | None
    attempt: int
    started: datetime
    seconds: float
    messages: tuple[Message, ...]
    temperature: float
    max_tokens: int
    reply: Reply


class Journal:
    def __init__(self, job: Job) -> None:
        self._job = job
        self._lock = Lock()
        self._usage = Usage()
        self._replied: defaultdict[str, list[Call]] = defaultdict(list)
        self._known: set[tuple[str, datetime]] = set()
        last = None
        for _, archived in job.calls.earlier():
            last = Call.model_validate_json(archived)
            if (last.ask, last.started) in self._known:
                continue
            self._usage += last.reply.usage
            self._known.add((last.ask, last.started))
            if not last.reply.fault:
                self._replied[last.ask].append(last)
        # A crash between archiving a call and recording it leaves the card's row behind the archive.
        if last:
            self._record(last)

    def take(self, ask: str) -> list[Call]:
        """The calls of earlier attempts that got a reply to this request, oldest first."""
        return self._replied.pop(ask, [])

    def add(self, call: Call) -> None:
        # A remote job is harvested again after a crash, but it was paid for once.
        if (call.ask, call.started) in self._known:
            return
        with self._lock:
            self._job.calls.append(call.model_dump_json())
            self._usage += call.reply.usage
            self._record(call)

    def _record(self, call: Call) -> None:
        # Every card of a session begins with the same prefix, so the preview starts after it.
        own = next((m.content for m in call.messages if m.role != "system"), "")
        self._job.meter.record(
            Trace(
                usage=self._usage,
                model=call.model,
                prompt_chars=sum(len(message.content) for message in call.messages),
                prompt_preview=own[:PREVIEW_CHARS],
                status_code=call.reply.status,
            )
        )


class Runners(Protocol):
    """Makes the calls of models named runner/NAME."""

    def check(self, model: str) -> None:
        """Raise `BadInput` unless there is such a runner."""

    def probe(self, model: str) -> None:
        """Raise `Problem` unless the runner answers and takes the token."""

    def price(self, model: str, prompt_tokens: int, completion_tokens: int) -> float | None: ...

    def call(self, job: Job, journal: Journal, model: str, ask: str, prompt: Prompt) -> Reply:
        """The reply, once it is in the journal. Raises `Parked` while the call is away."""
