"""The child process: its deadline, its crashes and its end."""

import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from storage.market.live import process
from storage.market.live.process import CallFailed, Child


@pytest.fixture
def child(vendors, monkeypatch):
    monkeypatch.setenv("DEEPSEEK_API_KEY", "sk-secret")
    vendors.serve("quick", [{"a": 1, "b": 2}])
    child = Child()
    yield child
    child.close()


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_hang_and_a_crash_each_cost_one_call(child, vendors):
    vendors.serve("hangs", wait=600)
    vendors.serve("crashes", signal=signal.SIGSEGV)
    child.call("quick", {}, ["a"], 30)
    with pytest.raises(CallFailed, match="no answer in"):
        child.call("hangs", {}, ["a"], 0.2)
    assert ended(vendors.calls()[0]["pid"])
    with pytest.raises(CallFailed, match="died"):
        child.call("crashes", {}, ["a"], 30)
    assert child.call("quick", {}, ["a"], 30) == [{"a": 1}]


def test_calls_take_turns_in_one_child_that_has_no_keys_and_leaves_when_idle(child, vendors, monkeypatch):
    for n in range(6):
        vendors.serve(f"slow.{n}", [{"a": n}], wait=0.03)
    with ThreadPoolExecutor(6) as pool:
        rows = list(pool.map(lambda n: child.call("slow", {"n": str(n)}, ["a"], 30), range(6)))
    assert rows == [[{"a": n}] for n in range(6)]
    calls = vendors.calls()
    assert len({call["pid"] for call in calls}) == 1
    assert calls[-1]["at"] - calls[0]["at"] >= 0.15
    assert "DEEPSEEK_API_KEY" not in calls[0]["environment"]
    assert calls[0]["tqdm"] == "1"
    monkeypatch.setattr(process, "IDLE_SECONDS", 0.01)
    child.call("quick", {}, ["a"], 30)
    wait_until(lambda: ended(calls[0]["pid"]))


def test_the_child_dies_with_its_parent(vendors):
    vendors.serve("hangs", wait=600)
    script = "from storage.market.live.process import Child; Child().call('hangs', {}, ['a'], 600)"
    calls = []
    with subprocess.Popen([sys.executable, "-c", script], env=os.environ) as parent:
        try:
            log = vendors.folder / "calls.jsonl"
            wait_until(lambda: log.exists() and log.read_text().endswith("\n"))
            calls = vendors.calls()
        finally:
            parent.kill()
    wait_until(lambda: ended(calls[0]["pid"]))
