"""A card's archived calls: what was asked and answered, what it cost, and what need not be paid for again."""

from collections import defaultdict
from datetime import datetime
from threading import Lock

from agents.models.protocol import Message, Reply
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
        last = None
        for _, archived in job.calls.earlier():
            last = Call.model_validate_json(archived)
            self._usage += last.reply.usage
            if not last.reply.fault:
                self._replied[last.ask].append(last)
        # A crash between archiving a call and recording it leaves the card's row behind the archive.
        if last:
            self._record(last)

    def take(self, ask: str) -> list[Call]:
        """The calls of earlier attempts that got a reply to this request, oldest first."""
        return self._replied.pop(ask, [])

    def add(self, call: Call) -> None:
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
