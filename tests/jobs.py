"""A Job with no engine behind it, for testing handlers."""

from contextlib import contextmanager
from dataclasses import replace
from threading import Event

from agents.models.journal import Call
from agents.plan import BudgetSpent, CardSpec, Job, Parent, Trace


class MemoryLog:
    def __init__(self, attempt=1, entries=()):
        self.attempt = attempt
        self.entries = list(entries)

    def append(self, call):
        self.entries.append((self.attempt, call))

    def earlier(self):
        return iter([entry for entry in self.entries if entry[0] < self.attempt])

    @property
    def all(self):
        return [Call.model_validate_json(call) for _, call in self.entries]


class MemoryMeter:
    def __init__(self, max_tokens=None):
        self.max_tokens = max_tokens
        self.trace = Trace()
        self.reservations = []
        self.held = 0

    @contextmanager
    def reserve(self, provider, tokens, cost):
        spent = self.trace.usage.prompt_tokens + self.trace.usage.completion_tokens
        if self.max_tokens is not None and spent + tokens > self.max_tokens:
            raise BudgetSpent("预算已用完", "The budget is spent")
        self.reservations.append((provider, tokens, cost))
        self.held += 1
        try:
            yield
        finally:
            self.held -= 1

    def record(self, trace):
        self.trace = trace


class Heard(list):
    """A callback that keeps what it was given."""

    def __call__(self, text):
        self.append(text)


def make_job(kind="analysis", *, key=None, analyst=None, params=None, max_tokens=None, **fields):
    """`fields` replace the Job's own. Read back `.calls.all`, `.meter.trace`, `.note` and `.stream`."""
    spec = fields.pop("spec", None) or CardSpec(
        key=key or kind, kind=kind, title=kind, analyst=analyst, params=params or {}
    )
    defaults = {
        "session_id": "s1",
        "session_params": {},
        "lang": "zh",
        "card_id": f"s1.{spec.key}",
        "spec": spec,
        "attempt": 1,
        "retried_at": 0,
        "parents": {},
        "calls": MemoryLog(fields.get("attempt", 1)),
        "meter": MemoryMeter(max_tokens),
        "note": Heard(),
        "stream": Heard(),
        "stop": Event(),
    }
    return Job(**defaults | fields)


def make_parent(key, files=None, *, kind=None, analyst=None, status="completed", **fields):
    spec = CardSpec(key=key, kind=kind or key, title=key, analyst=analyst)
    return Parent(id=f"s1.{key}", spec=spec, status=status, read=(files or {}).__getitem__, **fields)


def next_attempt(job, *, by_operator=False):
    """The same card again, with the calls it has archived."""
    attempt = job.attempt + 1
    return replace(
        job,
        attempt=attempt,
        retried_at=attempt if by_operator else job.retried_at,
        calls=MemoryLog(attempt, job.calls.entries),
        meter=MemoryMeter(job.meter.max_tokens),
        stop=Event(),
    )
