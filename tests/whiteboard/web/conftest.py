from tests.serving import api, serve  # noqa: F401
