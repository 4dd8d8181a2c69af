"""The `serve` process: the HTTP server and, when embedded, the workers and the scheduler."""

import ipaddress
import signal
import socket
from collections.abc import Callable
from contextlib import ExitStack
from threading import Thread

import uvicorn

from agents.models.protocol import RULES
from storage.errors import BadInput
from storage.frozen import Frozen
from whiteboard.app import App
from whiteboard.operations import schedule, tokens
from whiteboard.web.gate import LOGIN
from whiteboard.web.server import create_app

# For requests, and then model calls, in flight when the server is told to stop.
GRACE_SECONDS = 5


class Listening(Frozen):
    url: str
    # Only on the start that made the first token.
    login: str | None


def serve(app: App, host: str, port: int, ready: Callable[[Listening], None]) -> None:
    """Until SIGINT or SIGTERM. Cards that are running then are handed back, and the next start goes on."""
    with ExitStack() as stack:
        listener = stack.enter_context(_listen(host, port))
        config = uvicorn.Config(
            create_app(app.under(hosts=(*app.settings.hosts, host))),
            log_config=None,
            log_level="warning",
            # It would print the token of a login link. The gate keeps the log instead.
            access_log=False,
            server_header=False,
            ws="none",
            timeout_graceful_shutdown=GRACE_SECONDS,
        )
        server = uvicorn.Server(config)
        # uvicorn raises its signal again when it has stopped, which would skip the handing back.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, server.handle_exit)
        if app.settings.model not in (None, RULES):
            app.models.warm()
        app.engine.serve()
        if app.engine.threads:
            stack.callback(_let_calls_end, app)
            stack.callback(schedule.start(app))
        # Made last: a token that was stored by a start that then failed would never be seen.
        url, first = _url(listener), tokens.first(app)
        ready(Listening(url=url, login=f"{url}{LOGIN}?token={first.token}" if first else None))
        server.run([listener])


def _let_calls_end(app: App) -> None:
    """A reply that arrives within the grace is archived, and so is not paid for again."""
    draining = Thread(target=app.engine.drain, name="drain", daemon=True)
    draining.start()
    draining.join(GRACE_SECONDS)


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, TypeError) as error:
        cause = f"{host}:{port}: {error}"
        raise BadInput(
            f"无法监听 {cause}。请换用 --host 或 --port。",
            f"Cannot listen on {cause}. Try another --host or --port.",
        ) from None
    # asyncio does this only for sockets that it made, and without it each answer waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _url(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    if ipaddress.ip_address(host).is_unspecified:
        host = "::1" if ":" in host else "127.0.0.1"
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
