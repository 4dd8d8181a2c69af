"""Logs of long-running processes: one JSON object a line on standard error, without secrets."""

import logging
import sys
import threading
from collections.abc import Iterator, Mapping
from urllib.parse import unquote, urlsplit

import structlog
from pydantic import SecretStr
from structlog.typing import EventDict

from agents.models.failures import masked
from whiteboard.settings import Settings

# A shorter secret would blank out ordinary words. It is still hidden inside a URL.
SHORTEST_SECRET = 6
# These log every request or message, some with URLs that are credentials in themselves.
_CHATTY = ("httpx", "httpcore", "celery", "kombu", "botocore", "urllib3", "alembic", "apscheduler", "apprise")


def configure(settings: Settings) -> None:
    """Send every logger, warning and uncaught exception through one formatter."""
    secrets = [secret for secret in _secrets(settings.model_dump()) if len(secret) >= SHORTEST_SECRET]

    def mask(_logger: object, _method: str, event: EventDict) -> EventDict:
        event.pop("color_message", None)  # uvicorn's copy of the message.
        return {
            name: value if isinstance(value, int | float) else masked(str(value), secrets)
            for name, value in event.items()
        }

    formatter = structlog.stdlib.ProcessorFormatter(
        processors=[
            structlog.stdlib.add_log_level,
            structlog.stdlib.add_logger_name,
            structlog.stdlib.ExtraAdder(),
            structlog.processors.TimeStamper(fmt="iso"),
            structlog.processors.format_exc_info,
            structlog.stdlib.ProcessorFormatter.remove_processors_meta,
            mask,
            structlog.processors.JSONRenderer(ensure_ascii=False),
        ]
    )
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(formatter)
    logging.basicConfig(handlers=[handler], level=logging.INFO, force=True)
    logging.captureWarnings(True)
    for name in _CHATTY:
        logging.getLogger(name).setLevel(logging.WARNING)
    log = logging.getLogger("whiteboard")
    sys.excepthook = lambda _type, error, _traceback: log.critical("the process failed", exc_info=error)
    threading.excepthook = lambda crash: log.critical("a thread failed", exc_info=crash.exc_value)


def _secrets(value: object, secret: bool = False) -> Iterator[str]:
    if isinstance(value, SecretStr):
        yield (text := value.get_secret_value())
        if "://" in text:
            password = urlsplit(text.replace("[", "").replace("]", "")).password or ""
            yield from (password, unquote(password))
    elif isinstance(value, Mapping):
        for name, part in value.items():
            yield from _secrets(part, secret or name in ("api_key", "extra_headers"))
    elif isinstance(value, list | tuple):
        for part in value:
            yield from _secrets(part, secret)
    elif secret and isinstance(value, str):
        yield value
