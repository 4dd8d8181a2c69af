import time
from datetime import date
from types import SimpleNamespace

import pytest

from storage import clock
from storage.market.live import hosts, source
from storage.market.live.cache import Cache
from storage.market.live.fetcher import Fetcher
from storage.market.live.process import Child
from storage.market.records import Company, Cutoff
from tests.storage.market.live.vendors import NOW, Vendors, serve_market


@pytest.fixture(scope="package")
def children(tmp_path_factory):
    """Starting a child takes most of a test's time, so they share one of each kind."""
    both = {real: (Vendors(tmp_path_factory.mktemp("vendors"), real=real), Child()) for real in (False, True)}
    yield both
    for _, child in both.values():
        child.close()


@pytest.fixture
def real():
    """Whether the child runs the installed akshare against canned HTTP replies."""
    return False


@pytest.fixture(autouse=True)
def vendors(children, real, monkeypatch):
    vendors, child = children[real]
    vendors.reset()
    for name, value in vendors.env.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(source, "Child", lambda: child)
    if not real:
        serve_market(vendors)
    return vendors


@pytest.fixture(autouse=True)
def present(monkeypatch):
    """The clock, which moves on a little at each look, and the waits that hosts were owed."""
    state = SimpleNamespace(now=NOW, waits=[], skipped=0.0)

    def now():
        state.now += state.now.resolution
        return state.now

    monkeypatch.setattr(clock, "now", now)
    monkeypatch.setattr(
        hosts, "time", SimpleNamespace(time=lambda: time.time() + state.skipped, sleep=state.waits.append)
    )
    return state


@pytest.fixture
def live(tmp_path, vendors):
    return source.LiveSource(tmp_path / "cache")


@pytest.fixture
def fetcher(tmp_path, children, real):
    cache = Cache(tmp_path / "cache")
    return Fetcher(cache, hosts.Hosts(cache), children[real][1])


@pytest.fixture
def history(live):
    def fetch(as_of=None, code="600519"):
        cutoff = Cutoff(day=date.fromisoformat(as_of)) if as_of else Cutoff(day=clock.today(), present=True)
        company = next((c for c in live.companies() if c.code == code), Company(code=code, name="示例"))
        return live.history(company, cutoff, lambda _text: None)

    return fetch
