"""An HTTP server on a port, for the desk and for a runner."""

import signal
import socket

import uvicorn
from starlette.types import ASGIApp

from storage.errors import BadInput

# For requests in flight when the server is told to stop.
GRACE_SECONDS = 5


def listen(host: str, port: int) -> socket.socket:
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


def server_of(application: ASGIApp) -> uvicorn.Server:
    """From now on, SIGINT and SIGTERM only make its `run` return."""
    config = uvicorn.Config(
        application,
        log_config=None,
        log_level="warning",
        # It would print the token of a login link.
        access_log=False,
        server_header=False,
        ws="none",
        timeout_graceful_shutdown=GRACE_SECONDS,
    )
    server = uvicorn.Server(config)
    # uvicorn raises its signal again when it has stopped, which would end the work that is still running.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, server.handle_exit)
    return server
