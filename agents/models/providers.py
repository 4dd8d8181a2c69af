"""What differs between providers: the key's variable, the JSON mode, and how thinking is turned off."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from agents.models.protocol import Prompt
from agents.models.tokens import most_tokens
from storage.errors import BadInput

# Room for a model that thinks, since its thinking counts against max_tokens.
THINKING_TOKENS = 4000
# Ollama reloads a model whenever its context size changes, so sizes are few and start high.
MIN_OLLAMA_CONTEXT = 16_384

_FROM_ENVIRONMENT = "os.environ/"
_NO_EFFORT = {"reasoning_effort": "none"}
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
    # Models that cannot stop thinking, and how to make them think least.
    thinkers: str | None = None
    least_thinking: Mapping[str, Any] = field(default_factory=dict)
    marks_cache: bool = False
    # Whether litellm calls it with its own HTTP handler, rather than with the OpenAI SDK.
    own_handler: bool = False


def _glm(variable: str) -> Provider:
    return Provider(
        variable,
        no_thinking=_THINKING_DISABLED,
        thinkers=r"glm-(5\.[3-9]|[6-9])",
        least_thinking={"reasoning_effort": "low"},
    )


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
    "openai": Provider(
        "OPENAI_API_KEY",
        takes_schema=True,
        no_thinking=_NO_EFFORT,
        thinkers=r"^(o\d|gpt-5(-|$))",
        least_thinking={"reasoning_effort": "low"},
    ),
    "anthropic": Provider(
        "ANTHROPIC_API_KEY", takes_schema=True, no_thinking=_NO_EFFORT, marks_cache=True, own_handler=True
    ),
    "gemini": Provider(
        "GEMINI_API_KEY", takes_schema=True, thinkers=".", least_thinking=_NO_EFFORT, own_handler=True
    ),
}


class Route:
    """A model at its provider, with the operator's options."""

    def __init__(self, prefix: str, name: str, options: Mapping[str, Any]) -> None:
        self.prefix = prefix
        self.name = name
        self.model = f"{prefix}/{name}"
        self.options = {key: self._resolve(value) for key, value in options.items()}
        self.provider = PROVIDERS.get(prefix, Provider())
        if prefix == "openai" and (base := self.options.get("api_base")):
            self.provider = Provider(no_thinking=_NO_QWEN_THINKING if "siliconflow" in base else {})

    @property
    def secrets(self) -> list[str]:
        return [self.options.get("api_key", ""), *self.options.get("extra_headers", {}).values()]

    @property
    def is_ollama(self) -> bool:
        return self.provider is _OLLAMA

    def check(self) -> None:
        variable, option = self.provider.variable, self.provider.option
        if variable and not (os.environ.get(variable, "").strip() or self.options.get(option)):
            raise missing(self.model, variable)
        if self.prefix == "openai" and self.options.get("api_base") and not self.options.get("api_key"):
            raise BadInput(
                f"{self.model} 设置了 api_base，请同时设置 api_key，以免 OPENAI_API_KEY 被发往该地址。",
                f"{self.model} has an api_base: set its api_key too, or OPENAI_API_KEY would be sent there.",
            )

    def max_tokens(self, prompt: Prompt) -> int:
        if limit := self.options.get("max_tokens") or self.options.get("max_completion_tokens"):
            return int(limit)
        return prompt.max_tokens + THINKING_TOKENS * (self._always_thinks or self._thinking_is_configured)

    def arguments(self, prompt: Prompt) -> dict[str, Any]:
        """What `litellm.completion` is given."""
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
            arguments |= self.provider.least_thinking if self._always_thinks else self.provider.no_thinking
        if self.is_ollama:
            needed = most_tokens(prompt) + self.max_tokens(prompt)
            arguments["num_ctx"] = max(MIN_OLLAMA_CONTEXT, 1 << (needed - 1).bit_length())
        body = arguments.get("extra_body", {}) | self.options.get("extra_body", {})
        arguments |= self.options | ({"extra_body": body} if body else {})
        arguments.pop("max_completion_tokens", None)
        return arguments | {"model": self.model, "messages": messages, "max_tokens": self.max_tokens(prompt)}

    @property
    def _always_thinks(self) -> bool:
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
