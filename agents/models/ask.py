"""The application's way in to models. The gateway is imported only when a model other than rules is used."""

from collections.abc import Mapping, Sequence
from threading import Thread
from typing import TYPE_CHECKING

from pydantic import JsonValue

from agents.models.backoff import WAITS
from agents.models.caller import Caller
from agents.models.failures import no_runner, problem
from agents.models.journal import Runners
from agents.models.protocol import RULES, RUNNER, Message, Model, Prompt
from agents.models.rules import RulesModel
from agents.models.shape import schema_of
from agents.plan import Job
from storage.frozen import Frozen

if TYPE_CHECKING:
    from agents.models.gateway import Gateway
    from storage.library.records import Embedder


PROBE_SECONDS = 60


class _Pong(Frozen):
    ok: bool


class Models:
    def __init__(
        self,
        options: Mapping[str, Mapping[str, JsonValue]],
        call_seconds: float,
        waits: Sequence[float] = WAITS,
        runners: Runners | None = None,
    ) -> None:
        self._options = options
        self._seconds = call_seconds
        self._waits = waits
        self._runners = runners

    def caller(self, job: Job) -> Caller:
        """Make one per attempt: it keeps the card's running usage."""
        return Caller(job, self._model, self._seconds, self._waits, self._runners)

    def check(self, model: str) -> None:
        """Raise `BadInput` for an unknown provider or a missing key. It makes no call."""
        if self._runners and model.startswith(RUNNER):
            self._runners.check(model)
        else:
            self._model(model)

    def warm(self) -> None:
        """Import litellm beside other work."""
        from agents.models.gateway import load

        Thread(target=load, name="import-litellm", daemon=True).start()

    def price(self, model: str, prompt_tokens: int, completion_tokens: int) -> float | None:
        """US dollars at the list price, or None where it is unknown."""
        if model == RULES:
            return 0.0
        if self._runners and model.startswith(RUNNER):
            return self._runners.price(model, prompt_tokens, completion_tokens)
        return self._gateway(model, self._seconds).prices.listed(prompt_tokens, completion_tokens)

    def probe(self, model: str) -> None:
        """Make one tiny call, with no retry, and raise `Problem` if it fails."""
        if self._runners and model.startswith(RUNNER):
            self._runners.probe(model)
            return
        prompt = Prompt(
            messages=(Message(role="user", content='Reply in JSON only: {"ok":true}'),),
            kind="probe",
            schema=schema_of(_Pong),
            temperature=0,
            max_tokens=16,
            by_rules=lambda: _Pong(ok=True),
        )
        reply = self._model(model, min(self._seconds, PROBE_SECONDS)).complete(prompt, None)
        if reply.fault:
            raise problem(model, reply)

    def embedder(self, name: str) -> "Embedder":
        from agents.models.embedder import GatewayEmbedder

        return GatewayEmbedder(name, self._gateway(name, self._seconds), self._waits)

    def _model(self, name: str, seconds: float | None = None) -> Model:
        if name == RULES:
            return RulesModel()
        if name.startswith(RUNNER):
            raise no_runner(name)
        gateway = self._gateway(name, seconds or self._seconds)
        gateway.check()
        return gateway

    def _gateway(self, name: str, seconds: float) -> "Gateway":
        from agents.models.gateway import Gateway, route

        return Gateway(route(name, self._options.get(name, {})), seconds)
