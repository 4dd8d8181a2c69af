"""`whiteboard runner`: the HTTP side of a runner, and the callbacks it sends."""

import hmac
import logging
import secrets
import signal
from collections.abc import Callable
from threading import Thread
from typing import Annotated

import httpx
from fastapi import APIRouter, Depends, FastAPI, HTTPException, Path, Request
from fastapi.concurrency import run_in_threadpool
from pydantic import HttpUrl, ValidationError
from standardwebhooks import Webhook
from tenacity import Retrying, retry_if_exception_type, stop_after_attempt, wait_exponential

from agents.models import wire
from agents.models.protocol import RULES
from storage.errors import BadInput, causes_of
from whiteboard.app import App
from whiteboard.notify.channels import signed_headers
from whiteboard.remote.agents import Agent, command_agent, model_agent
from whiteboard.remote.listening import listen, server_of
from whiteboard.remote.protocol import FINISHED, JOB_ID, Callback, JobState, Order, webhook
from whiteboard.remote.queue import Queue

log = logging.getLogger(__name__)

MOST_BYTES = 16 << 20
SHORTEST_TOKEN = 16
CALLBACK_TRIES = 5

JobId = Annotated[str, Path(pattern=JOB_ID)]


def api(queue: Queue, token: str) -> FastAPI:
    async def authorise(request: Request) -> None:
        given = request.headers.get("authorization", "").encode("latin-1")
        if not hmac.compare_digest(given, f"Bearer {token}".encode()):
            raise HTTPException(401, "The token is missing or wrong.", {"WWW-Authenticate": "Bearer"})

    routes = APIRouter(prefix="/v1", dependencies=[Depends(authorise)])

    @routes.get("/info")
    def info() -> dict[str, int]:
        return {"protocol": 1}

    @routes.put("/jobs/{job_id}")
    async def submit(job_id: JobId, request: Request) -> JobState:
        try:
            order = Order.model_validate_json(await request.body())
        except ValidationError as error:
            raise HTTPException(422, causes_of(error, 5)) from None
        if state := await run_in_threadpool(queue.submit, job_id, order):
            return state
        raise HTTPException(429, "Too many jobs are pending.")

    @routes.get("/jobs/{job_id}")
    def fetch(job_id: JobId) -> JobState:
        if state := queue.state(job_id):
            return state
        raise HTTPException(404, "There is no such job.")

    @routes.delete("/jobs/{job_id}", status_code=204)
    def cancel(job_id: JobId) -> None:
        queue.cancel(job_id)

    server = FastAPI(openapi_url=None, max_body_size=MOST_BYTES)
    server.include_router(routes)
    return server


def caller_back(url: str, signer: Webhook) -> Callable[[str], None]:
    """Tells the desk that a job has ended. It may give up, since the desk also polls."""
    client = wire.client()
    retrying = Retrying(
        retry=retry_if_exception_type(httpx.HTTPError),
        stop=stop_after_attempt(CALLBACK_TRIES),
        wait=wait_exponential(),
        reraise=True,
    )

    def post(delivery_id: str, body: bytes) -> None:
        headers = signed_headers(signer.sign, delivery_id, body)
        client.post(url, content=body, headers=headers, timeout=10, follow_redirects=False).raise_for_status()

    def send(job_id: str) -> None:
        body = Callback(type=FINISHED, job_id=job_id).model_dump_json().encode()
        try:
            retrying.copy()(post, f"msg_{secrets.token_hex(16)}", body)
        except httpx.HTTPError as error:
            log.warning(
                "the callback was not taken: %s", str(error).partition("\n")[0], extra={"job": job_id}
            )

    return lambda job_id: Thread(target=send, args=[job_id], name="callback", daemon=True).start()


def serve(
    app: App, host: str, port: int, command: str | None, callback_url: str | None, at_once: int
) -> None:
    settings = app.settings
    token = settings.runner_token.get_secret_value().strip() if settings.runner_token else ""
    if len(token) < SHORTEST_TOKEN:
        raise BadInput(
            f"请把 WHITEBOARD_RUNNER_TOKEN 设为至少 {SHORTEST_TOKEN} 个字符（openssl rand -hex 24）。",
            f"Set WHITEBOARD_RUNNER_TOKEN to {SHORTEST_TOKEN} characters or more (openssl rand -hex 24).",
        )
    finished = _callbacks(app, callback_url)
    queue = Queue(_agent(app, command), app.home / "runner", at_once, finished)
    listener, server = listen(host, port), server_of(api(queue, token))
    log.info("runner ready", extra={"host": host, "port": listener.getsockname()[1]})
    server.run([listener])
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        queue.drain()
    except KeyboardInterrupt:
        queue.drain(call_off=True)


def _agent(app: App, command: str | None) -> Agent:
    if command is not None:
        return command_agent(command)
    if (name := app.settings.model) is None or name == RULES:
        raise BadInput(
            "请用 --model 指定一个 litellm 模型，或用 --command 指定一个程序。规则模型不能远程运行。",
            "Give a litellm model with --model, or a program with --command. `rules` cannot run remotely.",
        )
    return model_agent(name, app.settings.model_options.get(name, {}), app.settings.call_seconds)


def _callbacks(app: App, url: str | None) -> Callable[[str], None]:
    if url is None:
        log.info("there is no --callback-url, so desks will find replies by polling")
        return lambda _job_id: None
    try:
        HttpUrl(url)
    except ValidationError:
        form = "https://desk.example.com/api/callbacks"
        raise BadInput(f"--callback-url 应形如 {form}", f"--callback-url should look like {form}") from None
    if (secret := app.settings.callback_secret) is None:
        raise BadInput(
            "--callback-url 需要与研究台相同的 WHITEBOARD_CALLBACK_SECRET。",
            "--callback-url needs the desk's WHITEBOARD_CALLBACK_SECRET.",
        )
    return caller_back(url, webhook(secret))
