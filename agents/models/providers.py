"""What differs between providers: the key's variable, the JSON mode, and how thinking is turned off."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic import ConfigDict, NonNegativeFloat, PositiveInt, ValidationError

from agents.models.protocol import Prompt
from agents.models.tokens import most_tokens
from storage.errors import BadInput
from storage.frozen import Frozen

# Room for a model that thinks, since its thinking counts against max_tokens.
THINKING_TOKENS = 4000
# Ollama reloads a model whenever its context size changes, so sizes are few and start high.
MIN_OLLAMA_CONTEXT = 16_384

_FROM_ENVIRONMENT = "os.environ/"
_NO_EFFORT = {"reasoning_effort": "none"}
_LOW_EFFORT = {"reasoning_effort": "low"}
_NO_QWEN_THINKING = {"extra_body": {"enable_thinking": False}}
_THINKING_DISABLED = {"extra_body": {"thinking": {"type": "disabled"}}}
_THINKING_OPTIONS = {"reasoning_effort", "thinking", "enable_thinking", "chat_template_kwargs", "think"}


@dataclass(frozen=True)
class Provider:
    # The variable without which no call can work, and the option that stands in for it.
    variable: str | None = None
    option: str = "api_key"
    # litellm's own table claims schema support for providers that refuse or ignore a schema.
    takes_schema: bool = False
    no_thinking: Mapping[str, Any] = field(default_factory=dict)
    # Models that cannot stop thinking, beyond those that litellm's list marks so.
    thinkers: str | None = None
    marks_cache: bool = False
    # Whether litellm calls it with its own HTTP handler, rather than with the OpenAI SDK.
    own_handler: bool = False


class _Options(Frozen):
    """The options that the gateway itself reads, or that would undo its budget. litellm judges the rest."""

    model_config = ConfigDict(strict=True, allow_inf_nan=False)

    api_key: str = ""
    api_base: str = ""
    extra_body: dict[str, Any] = {}
    extra_headers: dict[str, str] = {}
    max_tokens: PositiveInt = 1
    max_completion_tokens: PositiveInt = 1
    n: Literal[1] = 1
    input_cost_per_token: NonNegativeFloat = 0
    output_cost_per_token: NonNegativeFloat = 0
    cache_read_input_token_cost: NonNegativeFloat = 0


def _glm(variable: str) -> Provider:
    return Provider(variable, no_thinking=_THINKING_DISABLED, thinkers=r"glm-(5\.[3-9]|[6-9])")


_QWEN = Provider("DASHSCOPE_API_KEY", no_thinking=_NO_QWEN_THINKING)
_OLLAMA = Provider(takes_schema=True, no_thinking=_NO_EFFORT, own_handler=True)
PROVIDERS = {
    "deepseek": Provider("DEEPSEEK_API_KEY", no_thinking=_NO_EFFORT, thinkers="reasoner", own_handler=True),
    "dashscope": _QWEN,
    "qwen_ai_platform": _QWEN,
    "qwencloud": _QWEN,
    "moonshot": Provider("MOONSHOT_API_KEY", no_thinking=_THINKING_DISABLED, thinkers="kimi-k[3-9]|thinking"),
    "bigmodel": _glm("BIGMODEL_API_KEY"),
    "zai": _glm("ZAI_API_KEY"),
    "ollama": _OLLAMA,
    "ollama_chat": _OLLAMA,
    "hosted_vllm": Provider(
        "HOSTED_VLLM_API_BASE",
        option="api_base",
        takes_schema=True,
        no_thinking={"extra_body": {"chat_template_kwargs": {"enable_thinking": False}}},
        own_handler=True,
    ),
    "openai": Provider("OPENAI_API_KEY", takes_schema=True, no_thinking=_NO_EFFORT),
    "anthropic": Provider(
        "ANTHROPIC_API_KEY", takes_schema=True, no_thinking=_NO_EFFORT, marks_cache=True, own_handler=True
    ),
    "openrouter": Provider("OPENROUTER_API_KEY", own_handler=True),
    "groq": Provider("GROQ_API_KEY", own_handler=True),
    "gemini": Provider("GEMINI_API_KEY", takes_schema=True, thinkers=".", own_handler=True),
}


class Route:
    """A model at its provider, with the operator's options."""

    def __init__(self, prefix: str, name: str, options: Mapping[str, Any]) -> None:
        # litellm's ollama/ flattens the turns into one text, instead of using the model's chat template.
        self.prefix = "ollama_chat" if prefix == "ollama" else prefix
        self.name = name
        self.model = f"{self.prefix}/{name}"
        self.options = {key: self._resolve(value) for key, value in options.items()}
        try:
            _Options.model_validate(self.options)
        except ValidationError as error:
            causes = "; ".join(f"{e['loc'][0]}: {e['msg']}" for e in error.errors())
            raise BadInput(
                f"{self.model} 的 model_options 有误：{causes}",
                f"Bad model_options for {self.model}: {causes}",
            ) from None
        self.provider = PROVIDERS.get(prefix, Provider())
        if prefix == "openai" and not re.match(r"gpt-|o\d|ft:|chat", name):
            # Another service that speaks OpenAI's protocol, where a schema may be refused or ignored.
            base = (
                self.options.get("api_base") or os.getenv("OPENAI_BASE_URL") or os.getenv("OPENAI_API_BASE")
            )
            off = _NO_QWEN_THINKING if "siliconflow" in (base or "") else {}
            self.provider = Provider("OPENAI_API_KEY", no_thinking=off)

    @property
    def secrets(self) -> list[str]:
        return [self.options.get("api_key", ""), *self.options.get("extra_headers", {}).values()]

    @property
    def is_ollama(self) -> bool:
        return self.provider is _OLLAMA

    def check(self) -> None:
        if self.prefix == "openai" and self.options.get("api_base") and not self.options.get("api_key"):
            raise BadInput(
                f"{self.model} 设置了 api_base，请同时设置 api_key，以免 OPENAI_API_KEY 被发往该地址。",
                f"{self.model} has an api_base: set its api_key too, or OPENAI_API_KEY would be sent there.",
            )
        variable, option = self.provider.variable, self.provider.option
        if variable and not (os.environ.get(variable, "").strip() or self.options.get(option)):
            raise missing(self.model, variable)

    def max_tokens(self, prompt: Prompt, listing: Mapping[str, Any]) -> int:
        if limit := self.options.get("max_tokens") or self.options.get("max_completion_tokens"):
            return int(limit)
        thinks = self._always_thinks(listing) or self._thinking_is_configured
        wanted = prompt.max_tokens + (THINKING_TOKENS if thinks else 0)
        return min(wanted, int(listing.get("max_output_tokens") or wanted))

    def arguments(self, prompt: Prompt, listing: Mapping[str, Any]) -> dict[str, Any]:
        """What `litellm.completion` is given. `listing` is litellm's entry for the model, or empty."""
        limit = self.max_tokens(prompt, listing)
        messages: list[dict[str, Any]] = [message.model_dump() for message in prompt.messages]
        if self.provider.marks_cache and messages[0]["role"] == "system":
            block = {"type": "text", "text": messages[0]["content"], "cache_control": {"type": "ephemeral"}}
            messages[0]["content"] = [block]
        arguments: dict[str, Any] = {"temperature": prompt.temperature}
        arguments["response_format"] = (
            {"type": "json_schema", "json_schema": {"name": prompt.kind, "schema": prompt.schema}}
            if self.provider.takes_schema
            else {"type": "json_object"}
        )
        if not self._thinking_is_configured:
            arguments |= _LOW_EFFORT if self._always_thinks(listing) else self.provider.no_thinking
        if self.is_ollama:
            needed = most_tokens(prompt) + limit
            arguments["num_ctx"] = max(MIN_OLLAMA_CONTEXT, 1 << (needed - 1).bit_length())
        body = arguments.get("extra_body", {}) | self.options.get("extra_body", {})
        arguments |= self.options | ({"extra_body": body} if body else {})
        arguments.pop("max_completion_tokens", None)
        return arguments | {"model": self.model, "messages": messages, "max_tokens": limit}

    def _always_thinks(self, listing: Mapping[str, Any]) -> bool:
        if listing.get("thinking_always_on"):
            return True
        if listing.get("supports_reasoning") and listing.get("supports_none_reasoning_effort") is False:
            return True
        return bool(self.provider.thinkers and re.search(self.provider.thinkers, self.name))

    @property
    def _thinking_is_configured(self) -> bool:
        return bool(_THINKING_OPTIONS & {*self.options, *self.options.get("extra_body", {})})

    def _resolve(self, value: Any) -> Any:
        if not (isinstance(value, str) and value.startswith(_FROM_ENVIRONMENT)):
            return value
        variable = value.removeprefix(_FROM_ENVIRONMENT)
        if not os.environ.get(variable):
            raise missing(self.model, variable)
        return os.environ[variable]


def missing(model: str, variable: str) -> BadInput:
    return BadInput(f"使用 {model} 需要设置环境变量 {variable}。", f"To use {model}, set {variable}.")
