"""The `serve` process: the HTTP server and, when embedded, the workers and the scheduler."""

import gc
import ipaddress
import socket
from collections.abc import Callable
from contextlib import ExitStack

from agents.models.protocol import RULES
from storage.frozen import Frozen
from whiteboard.app import App
from whiteboard.operations import schedule, tokens
from whiteboard.remote.listening import listen, server_of
from whiteboard.web.gate import LOGIN
from whiteboard.web.server import create_app


class Listening(Frozen):
    url: str
    # Only on the start that made the first token.
    login: str | None


def serve(app: App, host: str, port: int, ready: Callable[[Listening], None]) -> None:
    """Until SIGINT or SIGTERM. Cards that are running then are handed back, and the next start goes on."""
    with ExitStack() as stack:
        listener = stack.enter_context(listen(host, port))
        server = server_of(create_app(app.under(hosts=(*app.settings.hosts, host))))
        if app.settings.model not in (None, RULES):
            app.models.warm()
        app.engine.serve()
        if app.engine.threads:
            stack.callback(schedule.start(app))
        # Made last: a token that was stored by a start that then failed would never be seen.
        url, first = _url(listener), tokens.first(app)
        ready(Listening(url=url, login=f"{url}{LOGIN}?token={first.token}" if first else None))
        # Collecting garbage as seldom as a command does would make pauses that a page shows.
        gc.freeze()
        gc.set_threshold(10_000)
        server.run([listener])


def _url(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    if ipaddress.ip_address(host).is_unspecified:
        host = "::1" if ":" in host else "127.0.0.1"
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
