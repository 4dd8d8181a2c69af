import os
from typing import Literal

import pytest
from pydantic import BaseModel, Field

from agents.models.ask import Models
from agents.models.protocol import Message, Request
from tests.jobs import make_job
from tests.scripted import MODEL, Scripted


class Verdict(BaseModel):
    stance: Literal["bullish", "bearish"]
    thesis: str = Field(max_length=60)
    risks: list[str] = Field(default=[], max_length=2)


@pytest.fixture
def verdict():
    return Verdict


@pytest.fixture
def server(monkeypatch):
    """Answers with `server.script` in order, then with the default reply."""
    for name in list(os.environ):
        if name.endswith(("_API_KEY", "_API_BASE", "_BASE_URL")):
            monkeypatch.delenv(name)
    with Scripted(lambda _: server.script.pop(0) if server.script else None) as server:
        server.script = []
        monkeypatch.setenv("HOSTED_VLLM_API_BASE", server.url)
        yield server


@pytest.fixture
def job():
    return make_job("judge", analyst="chair")


@pytest.fixture
def ask(job):
    def ask(model=MODEL, job=job, options=None, seconds=20, waits=(0,) * 13, task="请裁决。", **fields):
        request = Request(
            prefix=fields.pop("prefix", "规则与资料包"),
            turns=[Message(role="user", content=task)],
            reply=Verdict,
            by_rules=lambda: Verdict(stance="bearish", thesis="利润没有现金支撑。"),
            **fields,
        )
        return Models({model: options or {}}, seconds, waits).caller(job).ask(model, request)

    return ask
