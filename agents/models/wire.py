"""The HTTP client under litellm, and what it saw of the current thread's call."""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from email.utils import parsedate_to_datetime

import httpx

from storage.clock import now

# Far above any reply, even one streamed a token to an event.
MAX_BYTES = 64 << 20
KEPT_BYTES = 4096
CONNECT_SECONDS = 15

Broken = httpx.TransportError | OSError


@dataclass
class Exchange:
    """litellm rewrites statuses and drops providers' error codes, so they are read here."""

    deadline: float
    status: int | None = None
    retry_after: float = 0
    error: str = ""
    tail: bytes = b""
    # An answer sent as one JSON object, as some servers send even when asked for a stream.
    whole: bytes = b""


_current: ContextVar[Exchange | None] = ContextVar("exchange", default=None)


@contextmanager
def watch(seconds: float) -> Iterator[Exchange]:
    exchange = Exchange(time.monotonic() + seconds)
    token = _current.set(exchange)
    try:
        yield exchange
    finally:
        _current.reset(token)


def cached_tokens() -> int:
    """Kimi reports cache hits in a place of its own, which litellm drops from a stream."""
    exchange = _current.get()
    found = exchange and re.search(rb'"cached_tokens": ?(\d+)', exchange.tail)
    return int(found[1]) if found else 0


def client() -> httpx.Client:
    return httpx.Client(
        limits=httpx.Limits(max_connections=None, max_keepalive_connections=0),
        follow_redirects=True,
        event_hooks={"request": [_on_request], "response": [_on_response]},
    )


def _on_request(request: httpx.Request) -> None:
    # With many threads, the pool closes idle connections that another thread has just taken ("Bad file
    # descriptor"). These never become idle, and a handshake is little beside a model's reply.
    request.headers["Connection"] = "close"
    # A blocked address should not take a whole call's deadline to show itself.
    request.extensions["timeout"] = request.extensions.get("timeout", {}) | {"connect": CONNECT_SECONDS}


def _on_response(response: httpx.Response) -> None:
    if not (exchange := _current.get()) or response.url.path.endswith("/api/show"):
        return
    assert isinstance(response.stream, httpx.SyncByteStream)
    response.stream = _Bounded(response.stream, exchange)
    exchange.status = response.status_code
    if response.is_error:
        exchange.retry_after = _seconds(response.headers.get("Retry-After", "0"))
        response.read()
        exchange.error = response.text[:KEPT_BYTES]
    elif response.url.path.endswith("/chat/completions") and _is_object(response):
        exchange.whole = response.content


def _is_object(response: httpx.Response) -> bool:
    """A true stream is never read here: it says that it is one, and cannot know its length."""
    live = (
        "event-stream" in response.headers.get("Content-Type", "")
        and "Content-Length" not in response.headers
    )
    return not live and response.read().lstrip().startswith(b"{")


def _seconds(retry_after: str) -> float:
    try:
        if retry_after.replace(".", "", 1).isdecimal():
            return float(retry_after)
        return (parsedate_to_datetime(retry_after) - now()).total_seconds()
    except (ValueError, TypeError):
        return 0


class _Bounded(httpx.SyncByteStream):
    """httpx's timeout is per read, so a server that drips keep-alives would hold a call for ever."""

    def __init__(self, stream: httpx.SyncByteStream, exchange: Exchange) -> None:
        self._stream = stream
        self._exchange = exchange

    def __iter__(self) -> Iterator[bytes]:
        size = 0
        for chunk in self._stream:
            size += len(chunk)
            if time.monotonic() > self._exchange.deadline:
                raise httpx.ReadTimeout("the deadline passed")
            if size > MAX_BYTES:
                raise httpx.ReadError(f"the answer is larger than {MAX_BYTES >> 20} MB")
            self._exchange.tail = (self._exchange.tail + chunk)[-KEPT_BYTES:]
            yield chunk

    def close(self) -> None:
        self._stream.close()
