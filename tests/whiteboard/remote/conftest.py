from contextlib import ExitStack
from itertools import count

import pytest

from tests.runners import Pair
from whiteboard.engine import engine


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Starts a desk, which runs cards as `serve` does, and its runner."""
    monkeypatch.setattr(engine, "SWEEP_SECONDS", 0.05)
    numbers = count()
    with ExitStack() as stack:

        def started(**settings):
            pair = stack.enter_context(Pair(tmp_path / str(next(numbers)), **settings))
            pair.engine.serve()
            return pair

        yield started
