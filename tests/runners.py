"""A desk and a remote runner in one process, talking real HTTP on loopback. For tests and benchmarks."""

import base64
import socket
from collections import Counter
from contextlib import ExitStack, contextmanager
from threading import Event, Thread

import sqlalchemy as sa
import uvicorn
from fastapi import FastAPI
from standardwebhooks import Webhook

from agents.models.protocol import Message, Reply, Request
from agents.plan import OUTPUT, Outcome, Usage
from storage.frozen import Frozen
from storage.tables.remote import remote_jobs
from storage.tables.sessions import cards
from tests.servers import wait_for
from whiteboard.app import App
from whiteboard.remote.queue import Queue
from whiteboard.remote.server import api, caller_back
from whiteboard.settings import load
from whiteboard.web import callbacks, health

SECRET = "whsec_" + base64.b64encode(b"a secret for tests, 32 bytes long").decode()
TOKEN = "a-token-for-the-runner"


class Echo(Frozen):
    words: str


def echo(order):
    words = order.messages[0].content.split()[0]
    usage = Usage(calls=1, prompt_tokens=100, completion_tokens=10, cost=0.01)
    return Reply(text=Echo(words=words).model_dump_json(), usage=usage)


@contextmanager
def serving(asgi):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        config = uvicorn.Config(asgi, log_config=None, access_log=False, lifespan="off", interface="asgi3")
        server = uvicorn.Server(config)
        thread = Thread(target=server.run, args=[[listener]], daemon=True)
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


class Pair(ExitStack):
    """Each card asks the runner to echo each of its `words`. `requests` counts both ways, by method."""

    def __init__(self, folder, *, push=True, token=TOKEN, **settings):
        super().__init__()
        self.folder, self.push = folder, push
        self.requests, self.orders, self.called_off = Counter(), [], []
        self.may_answer, self.down = Event(), False
        self.may_answer.set()
        self.answer = echo
        self.words = lambda job: job.spec.params.get("words", [job.spec.key])
        self.runner_url = self.enter_context(serving(self._as_runner))
        runners = {"far": {"url": self.runner_url, "token": token}}
        settings = {"poll_seconds": 3600, "callback_secret": SECRET, "runners": runners} | settings
        self.app = self.enter_context(App(load(home=folder / "desk", **settings)))
        self.app.handler = lambda _kind: self.handle
        self.engine = self.app.engine
        self._desk = FastAPI()
        for router in (callbacks.router, health.open_router, health.metrics_router):
            self._desk.include_router(router(self.app))
        self.desk_url = self.enter_context(serving(self._as_desk))
        self.call_back = caller_back(f"{self.desk_url}/api/callbacks", Webhook(SECRET))
        self.restart_runner()
        self.callback(self.may_answer.set)

    def restart_runner(self):
        self.queue = Queue(
            self._agent, self.folder / "runner", 64, lambda job: self.push and self.call_back(job)
        )
        self._runner = api(self.queue, TOKEN)

    def handle(self, job):
        caller = self.app.models.caller(job)
        requests = [Request("", [Message(role="user", content=w)], Echo, None) for w in self.words(job)]
        heard = " ".join(caller.ask("runner/far", request).value.words for request in requests)
        return Outcome(heard, {OUTPUT: f'"{heard}"'})

    def _agent(self, order, stop):
        self.orders.append(order)
        while not self.may_answer.wait(0.02):
            if stop.is_set():
                self.called_off.append(order)
                return Reply(fault="timeout")
        return self.answer(order)

    async def _as_runner(self, scope, receive, send):
        self.requests[scope["method"]] += 1
        if self.down:
            await send({"type": "http.response.start", "status": 502})
            await send({"type": "http.response.body"})
        else:
            await self._runner(scope, receive, send)

    async def _as_desk(self, scope, receive, send):
        self.requests[scope["method"]] += 1
        await self._desk(scope, receive, send)

    def jobs(self):
        with self.app.db.read() as connection:
            return connection.scalars(sa.select(remote_jobs.c.id)).all()

    def until_parked(self, how_many=1):
        parked = sa.select(sa.func.count()).where(cards.c.status == "running", cards.c.owner.is_(None))

        def enough():
            with self.app.db.read() as connection:
                return connection.scalar(parked) >= how_many

        wait_for(enough, what="cards to park")

    def ended(self, session_id):
        """Not `engine.wait`, which polls the runner on its own account."""
        wait_for(lambda: self.app.board.summary(session_id).status != "running", what="the session to end")
        return self.app.board.session(session_id)
