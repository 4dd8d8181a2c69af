import shutil
from contextlib import ExitStack

import pytest

from storage.market.sources import SAMPLE
from whiteboard.app import App
from whiteboard.settings import load


@pytest.fixture
def apps(database_url):
    """Makes applications on one database, as separate processes would have."""
    with ExitStack() as stack:

        def make(**settings):
            given = {"model": "rules", "lang": "en", "database_url": database_url} | settings
            return stack.enter_context(App(load(**given)))

        yield make


@pytest.fixture
def app(apps):
    return apps()


@pytest.fixture
def folder(tmp_path):
    """The sample's data, to publish more in."""
    return shutil.copytree(SAMPLE, tmp_path / "data")
