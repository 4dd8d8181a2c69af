from contextlib import ExitStack

import pytest

from tests.engines import seen, toy_engine


@pytest.fixture(params=["embedded", "cluster"])
def mode(request):
    return request.param


@pytest.fixture
def start(mode, request, tmp_path):
    """Makes engines on one database and archive: the same contract holds in both modes."""
    if mode == "embedded":
        urls = f"sqlite:///{tmp_path / 'test.db'}", tmp_path / "archive"
    else:
        urls = request.getfixturevalue("postgres_url"), request.getfixturevalue("s3_url")
    with ExitStack() as stack:

        def make(handler=seen, *, empty_database=False, **options):
            database_url, archive_url = urls
            if empty_database:
                database_url = f"sqlite:///{tmp_path / 'empty.db'}"
            return stack.enter_context(toy_engine(database_url, archive_url, handler, **options))

        yield make
