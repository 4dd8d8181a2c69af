"""The server on a loopback port: on a thread of this process, or as the real command."""

import json
import os
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from threading import Thread

import httpx
import pytest
import uvicorn

from tests.servers import wait_for
from tests.sessions import AS_OF, STOCK
from whiteboard.app import App
from whiteboard.settings import load

TOKEN = "the-operators-token"
COMMAND = [sys.executable, "-m", "whiteboard"]


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


class Client(httpx.Client):
    """The operator, unless a request gives other headers."""

    def __init__(self, url, token=TOKEN):
        super().__init__(base_url=url, headers=bearer(token) if token else {}, timeout=60, trust_env=False)
        self.url = url

    def ok(self, method, path, status=None, **request):
        response = self.request(method, path, **request)
        assert response.status_code in ([status] if status else (200, 201)), response.text
        return response.json()

    def start(self, **order):
        return self.ok("POST", "/api/sessions", 201, json={"subject": STOCK, "as_of": AS_OF} | order)["id"]

    def ended(self, session_id):
        self.get(f"/api/sessions/{session_id}/events")
        return self.ok("GET", f"/api/sessions/{session_id}")

    @contextmanager
    def events(self, path, **request):
        """Each event's id and data, from a stream that is open on entry."""
        with self.stream("GET", path, **request) as response:
            assert response.status_code == 200
            # Held here, since the connection closes when its reader is collected.
            lines = response.iter_lines()
            yield _events(lines)


def _events(lines):
    fields = {}
    for line in lines:
        if name := line.partition(": ")[0]:
            fields[name] = line.partition(": ")[2]
        elif not line and "id" in fields:
            yield int(fields["id"]), json.loads(fields.get("data", "null"))
            fields = {}


@contextmanager
def served(*, working=True, **settings):
    from whiteboard.web.server import create_app

    with App(load(**{"token": TOKEN, "model": "rules", "lang": "en"} | settings)) as app:
        listener = socket.create_server(("127.0.0.1", 0))
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        config = uvicorn.Config(
            web := create_app(app), log_config=None, access_log=False, ws="none", timeout_graceful_shutdown=1
        )
        server, url = uvicorn.Server(config), f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = Thread(target=server.run, args=[[listener]], daemon=True)
        if working:
            app.engine.serve()
        thread.start()
        try:
            wait_for(lambda: server.started)
            with Client(url) as client:
                client.app, client.server = app, web
                yield client
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture
def serve():
    """Start servers under the settings given. Without `working`, one runs no cards."""
    with ExitStack() as stack:
        yield lambda **settings: stack.enter_context(served(**settings))


@pytest.fixture
def api(serve):
    return serve()


@contextmanager
def command(*flags, log=subprocess.DEVNULL, **variables):
    """`whiteboard serve`, and what it printed when it was ready."""
    words = [*COMMAND, "serve", "--port", "0", "--model", "rules", "--data", "sample", "--json", *flags]
    with subprocess.Popen(words, env=os.environ | variables, stdout=subprocess.PIPE, stderr=log) as process:
        try:
            printed = b""
            while not printed.endswith(b"}\n"):
                line = process.stdout.readline()
                assert line, "the server ended"
                printed += line
            yield process, json.loads(printed)
        finally:
            process.terminate()
