"""Every model but the rules model, through litellm. No other module imports it."""

import json
import logging
import os
import time
import warnings
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from functools import cache
from threading import Lock
from typing import Any

from agents.models import wire
from agents.models.failures import classify, redact, refuses_streams, without_secrets
from agents.models.prices import Prices
from agents.models.protocol import Ceiling, Fault, Prompt, Reply
from agents.models.providers import PROVIDERS, Route, missing
from agents.models.tokens import most_tokens, was_cut
from agents.plan import Usage
from storage.errors import BadInput

# litellm reports the last two as "stop", and keeps the provider's word beside it.
_FAULTY_FINISH: dict[str | None, Fault] = {
    "content_filter": "filter",
    "insufficient_system_resource": "busy",
    "network_error": "busy",
}
_importing = Lock()
# Streaming takes several times a call's CPU, and no one can read more at once than one session says.
MOST_STREAMS = 8
_watched: set[object] = set()
# A shorter key is a placeholder, such as "ollama" or "none", which a reply may hold as a word.
SHORTEST_KEY = 16


def load() -> Any:
    """litellm, which takes seconds to import."""
    with _importing:
        return _import()


@cache
def _import() -> Any:
    # Otherwise it downloads files, and loads any .env that it finds.
    os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")
    os.environ.setdefault("LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS", "True")
    os.environ.setdefault("LITELLM_OFFLINE_MODE", "true")
    os.environ["LITELLM_MODE"] = "PRODUCTION"
    import litellm
    from litellm.llms.custom_httpx.http_handler import HTTPHandler

    litellm.disable_hf_tokenizer_download = True
    # It prints to standard output, and its logs quote providers' errors with the keys in them.
    litellm.suppress_debug_info = True
    # Nothing listens to its callbacks, and it would start an event loop for each streamed token.
    litellm.disable_streaming_logging = True
    logging.getLogger("LiteLLM").disabled = True
    warnings.filterwarnings("ignore", message="Pydantic serializer warnings|.*the `ReadOnly` qualifier")
    litellm.client_session = wire.client()
    litellm.module_level_client = HTTPHandler(client=litellm.client_session)
    return litellm


def route(model: str, options: Mapping[str, Any]) -> Route:
    """Find the model's provider. For the usual ones, that does not wait for litellm's import."""
    prefix, _, name = model.partition("/")
    if name and (prefix in PROVIDERS or prefix in load().provider_list):
        return Route(prefix, name, options)
    if "/" not in model and (prefix := load().model_cost.get(model, {}).get("litellm_provider")) in PROVIDERS:
        return Route(prefix, model, options)
    usual = ", ".join(f"{prefix}/" for prefix in PROVIDERS)
    raise BadInput(
        f"无法识别模型 {model!r}。请写 rules，或“服务商/模型”，常用前缀：{usual}。"
        "其他兼容 OpenAI 的服务请用 openai/，并在 model_options 中设置 api_base 和 api_key。",
        f"Unknown model {model!r}. Give rules, or PROVIDER/MODEL; the usual prefixes are {usual}. "
        "For another OpenAI-compatible service use openai/, with api_base and api_key in model_options.",
    )


class Gateway:
    def __init__(self, route: Route, seconds: float) -> None:
        self._route = route
        self._seconds = seconds

    def check(self) -> None:
        route = self._route
        route.check()
        if route.prefix not in PROVIDERS:
            given = {name: route.options.get(name) for name in ("api_key", "api_base", "api_version")}
            if absent := load().validate_environment(route.model, **given)["missing_keys"]:
                raise missing(route.model, ", ".join(absent))

    @property
    def prices(self) -> Prices:
        return Prices(load(), self._route)

    def ceiling(self, prompt: Prompt) -> Ceiling:
        # The first use waits here for litellm's import: outside the call's deadline, and holding no slot.
        sent, written = most_tokens(prompt), self._route.max_tokens(prompt, self.prices.listing)
        return Ceiling(self._route.prefix, sent + written, self.prices.most(sent, written), written)

    def complete(self, prompt: Prompt, on_text: Callable[[str], None] | None) -> Reply:
        if on_text is None:
            return self._call(prompt, None)
        _watched.add(call := object())
        try:
            if len(_watched) <= MOST_STREAMS and self._route.options.get("stream", True):
                reply = self._call(prompt, on_text)
                if not refuses_streams(reply):
                    return reply
            if not (reply := self._call(prompt, None)).fault:
                on_text(reply.text)
            return reply
        finally:
            _watched.remove(call)

    def _call(self, prompt: Prompt, on_text: Callable[[str], None] | None) -> Reply:
        # litellm edits the schema that it is given, and ours is shared.
        arguments = (
            deepcopy(self._route.arguments(prompt, self.prices.listing))
            | self._transport()
            | {"drop_params": True, "stream": on_text is not None}
        )
        heard: list[str] = []
        with wire.watch(self._seconds) as exchange:
            try:
                if not on_text:
                    return self._whole(prompt, load().completion(**arguments))
                reply = self._stream(prompt, arguments, on_text, heard)
                if exchange.whole and not heard:
                    reply = self._whole(prompt, load().ModelResponse(**_with_choices(exchange.whole)))
                    on_text(reply.text)
                return reply
            except Exception as error:  # noqa: BLE001 - a bad answer can raise anything inside litellm
                failure = self._failure(error, exchange)
        if not heard:
            return failure
        # A stream that broke was billed, but never said for how much.
        text = self._storable("".join(heard))
        sent, written = most_tokens(prompt), min(len(text.encode()), arguments["max_tokens"])
        usage = Usage(
            calls=1, prompt_tokens=sent, completion_tokens=written, cost=self.prices.listed(sent, written)
        )
        return failure.model_copy(update={"text": text, "usage": usage})

    def embed(self, texts: Sequence[str]) -> list[list[float]] | Reply:
        """The vectors, or the failure."""
        # litellm knows Ollama's embeddings only under this prefix.
        model = f"ollama/{self._route.name}" if self._route.is_ollama else self._route.model
        arguments = self._route.options | self._transport() | {"model": model, "input": list(texts)}
        with wire.watch(self._seconds) as exchange:
            try:
                rows = {row["index"]: row["embedding"] for row in load().embedding(**arguments).data}
                return [[float(x) for x in rows[n]] for n in range(len(texts))]
            except Exception as error:  # noqa: BLE001 - as above
                return self._failure(error, exchange)

    def _transport(self) -> dict[str, Any]:
        # Retries are ours: litellm's differ by provider, and would hold a slot while they wait.
        arguments: dict[str, Any] = {"timeout": self._seconds, "max_retries": 0, "num_retries": 0}
        if self._route.provider.own_handler:
            arguments["client"] = load().module_level_client
        if self._route.prefix in ("bigmodel", "zai"):
            # litellm drops the setting for these providers, and the OpenAI SDK then retries twice.
            arguments["allowed_openai_params"] = ["max_retries"]
        return arguments

    def _whole(self, prompt: Prompt, response: Any) -> Reply:
        choice, usage = response.choices[0], getattr(response, "usage", None)
        thought = getattr(choice.message, "reasoning_content", None)
        return self._reply(prompt, choice.message.content, thought, _finish(choice), usage)

    def _stream(
        self, prompt: Prompt, arguments: dict[str, Any], on_text: Callable[[str], None], heard: list[str]
    ) -> Reply:
        thought, finish, usage = [], None, None
        for chunk in load().completion(**arguments, stream_options={"include_usage": True}):
            usage = getattr(chunk, "usage", None) or usage
            for choice in chunk.choices[:1]:
                finish = _finish(choice) or finish
                thought.append(getattr(choice.delta, "reasoning_content", None) or "")
                if choice.delta.content:
                    heard.append(choice.delta.content)
                    on_text(choice.delta.content)
        return self._reply(prompt, "".join(heard), "".join(thought), finish, usage)

    def _reply(
        self, prompt: Prompt, text: str | None, thought: str | None, finish: str | None, counted: Any
    ) -> Reply:
        text, thought = self._storable(text or ""), self._storable(thought or "")
        # A server that counts nothing must not get round the budget.
        sent = counted and counted.prompt_tokens
        written = counted and counted.completion_tokens
        if not sent:
            sent = most_tokens(prompt)
            written = min(len((text + thought).encode()), self._route.max_tokens(prompt, self.prices.listing))
        details = getattr(counted, "prompt_tokens_details", None)
        cached = min(sent, getattr(details, "cached_tokens", 0) or wire.cached_tokens())
        stored = getattr(counted, "cache_creation_input_tokens", 0) or 0
        cost = self.prices.billed(sent, written, cached, stored)
        usage = Usage(calls=1, prompt_tokens=sent, completion_tokens=written, cached_tokens=cached, cost=cost)
        fault, error = _FAULTY_FINISH.get(finish), f"finish_reason={finish}"
        if was_cut(prompt, sent, by_ollama=self._route.is_ollama):
            fault, error = "prompt_cut", f"prompt_tokens={sent}"
        return Reply(
            text=text,
            reasoning=thought,
            finish=finish,
            status=200,
            usage=usage,
            fault=fault,
            error=error if fault else "",
        )

    def _storable(self, text: str) -> str:
        """A proxy may echo the request, key and all, as the model's reply."""
        return without_secrets(text, self._route.secrets, SHORTEST_KEY).encode(errors="replace").decode()

    def _failure(self, error: Exception, exchange: wire.Exchange) -> Reply:
        words = exchange.error or str(error).partition("Traceback (most recent")[0]
        status = exchange.status
        if status is None and not _is_connection(error):
            status = getattr(error, "status_code", 400)
        late = time.monotonic() >= exchange.deadline
        return Reply(
            status=status,
            fault="timeout" if late else classify(status, words),
            error=redact(words, self._route.secrets),
            retry_after=exchange.retry_after,
        )


def _finish(choice: Any) -> str | None:
    native = (getattr(choice, "provider_specific_fields", None) or {}).get("native_finish_reason")
    finish: str | None = native if native and native in _FAULTY_FINISH else choice.finish_reason
    return finish


def _is_connection(error: BaseException | None) -> bool:
    """litellm gives a failed connection the status 500."""
    while error and not isinstance(error, wire.Broken):
        error = error.__cause__ or error.__context__
    return error is not None


def _with_choices(body: bytes) -> dict[str, Any]:
    """litellm would make up an empty choice for an answer that has none."""
    answer: dict[str, Any] = json.loads(body)
    if not answer.get("choices"):
        raise ValueError(body.decode(errors="replace"))
    return answer
