"""The desk's requests to one runner."""

from functools import cache

import httpx
from pydantic import ValidationError

from agents.models import wire
from agents.models.failures import redact
from agents.models.protocol import Prompt, Reply
from agents.models.tokens import most_tokens
from agents.plan import Usage
from storage.errors import Problem, Unavailable
from whiteboard.remote.protocol import JobState, Order
from whiteboard.settings import RunnerAt

REQUEST_SECONDS = 20

_http = cache(wire.client)


class RunnerClient:
    def __init__(self, model: str, at: RunnerAt) -> None:
        self._model = model
        self._at = at
        self._token = at.token.get_secret_value().strip()

    def submit(self, job_id: str, order: Order) -> JobState:
        """Sending the same id again starts nothing."""
        return self._state(self._send("PUT", f"jobs/{job_id}", order.model_dump_json()))

    def fetch(self, job_id: str) -> JobState | None:
        """None if the runner does not know the job."""
        response = self._send("GET", f"jobs/{job_id}")
        return None if response.status_code == 404 else self._state(response)

    def cancel(self, job_id: str) -> None:
        self._send("DELETE", f"jobs/{job_id}")

    def probe(self) -> None:
        if not (response := self._send("GET", "info")).is_success:
            raise self._not_a_runner(response)

    def price(self, prompt_tokens: int, completion_tokens: int) -> float | None:
        if (reading := self._at.input_cost_per_token) is None:
            return None
        writing = self._at.output_cost_per_token
        return prompt_tokens * reading + completion_tokens * (reading if writing is None else writing)

    def billed(self, prompt: Prompt, reply: Reply) -> Reply:
        """The reply as this desk counts it. A runner that counts nothing must not get round the budget."""
        usage = reply.usage
        counts = (usage.calls, usage.completion_tokens, usage.cached_tokens, usage.cost or 0)
        counted = 0 < usage.prompt_tokens < 2**31 and all(0 <= count < 2**31 for count in counts)
        if reply.fault and not counted:
            usage = Usage()
        else:
            if not counted:
                written = min(len(reply.text.encode()), prompt.max_tokens)
                usage = Usage(prompt_tokens=most_tokens(prompt), completion_tokens=written, cost=None)
            ours = self.price(usage.prompt_tokens, usage.completion_tokens)
            reported = usage.cost if "cost" in usage.model_fields_set else None
            cost = reported if ours is None else ours
            usage = usage.model_copy(update={"calls": max(usage.calls, 1), "cost": cost})
        return reply.model_copy(update={"usage": usage, "error": redact(reply.error, [self._token])})

    def _send(self, method: str, path: str, body: str | None = None) -> httpx.Response:
        name = self._model
        headers = {b"Authorization": f"Bearer {self._token}".encode(), b"Content-Type": b"application/json"}
        url = f"{str(self._at.url).rstrip('/')}/v1/{path}"
        try:
            with wire.watch(REQUEST_SECONDS):
                response = _http().request(
                    method,
                    url,
                    content=body,
                    headers=headers,
                    timeout=REQUEST_SECONDS,
                    follow_redirects=False,
                )
        except httpx.RequestError as error:
            cause = redact(f"{self._at.url}: {error}", [self._token])
            raise Unavailable(f"连不上 {name}（{cause}）。", f"{name} cannot be reached ({cause}).") from None
        if (status := response.status_code) in (401, 403):
            raise Problem(
                f"{name} 拒绝了 token。它应与运行器的 WHITEBOARD_RUNNER_TOKEN 相同。",
                f"{name} refused the token. It should be the runner's WHITEBOARD_RUNNER_TOKEN.",
            )
        if status == 429 or status >= 500:
            raise Unavailable(
                f"{name} 繁忙或出错（HTTP {status}）。", f"{name} is full or failing (HTTP {status})."
            )
        return response

    def _state(self, response: httpx.Response) -> JobState:
        try:
            state = JobState.model_validate_json(response.content)
        except ValidationError:
            raise self._not_a_runner(response) from None
        if not response.is_success or (state.status == "finished") != (state.reply is not None):
            raise self._not_a_runner(response)
        return state

    def _not_a_runner(self, response: httpx.Response) -> Problem:
        said = f"[HTTP {response.status_code} {redact(response.text[:2000], [self._token])[:200]}]"
        return Problem(
            f"{self._model} 的应答不符合运行器协议，请检查它的 url。{said}",
            f"{self._model} did not answer as a runner does. Check its url. {said}",
        )
