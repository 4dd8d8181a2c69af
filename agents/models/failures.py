"""Why a call failed, and what the operator can do about it.

litellm's exception classes do not tell: an empty balance arrives as a bad request from one provider
and as a rate limit from another. So the status and the provider's own words decide.
"""

import os
import re
from collections.abc import Iterable

from agents.models.protocol import RUNNER, Fault, Reply
from storage.errors import BadInput, Problem, Unavailable

ERROR_CHARS = 400

_CODE = r"""code["']?\s*:\s*["']?(?:%s)\b"""
_WORDINGS: dict[Fault, str] = {
    "balance": r"insufficient[ _](?:balance|quota)|arrearage|credit balance|exceeded_current_quota"
    r"|balance is insufficient|余额不足|欠费|" + _CODE % "1113|30001",
    "filter": r"content exists risk|data_?inspection_?failed|content_filter|content_policy"
    r"|inappropriate content|considered high risk|敏感内容|" + _CODE % "1301",
    "too_long": r"context[ _](?:length|window|size)|ContextWindowExceeded|range of input length"
    r"|exceeded model token limit|prompt is too long|" + _CODE % "1261",
    "key": r"api[ _]key not valid|invalid[ _]api[ _]key|incorrect api key",
    "no_model": r"model[ _]not[ _](?:exist|found)|模型不存在",
}
# Qwen answers a per-minute token limit with OpenAI's code for an empty balance.
_THROTTLED = re.compile(r"throttling|allocated quota exceeded|#token-limit", re.IGNORECASE)
_BY_STATUS: dict[int, Fault] = {
    200: "garbled",
    401: "key",
    402: "balance",
    403: "key",
    404: "no_model",
    408: "busy",
    409: "busy",
    413: "too_long",
    429: "busy",
}

_ADVICE: dict[Fault, tuple[str, str]] = {
    "key": (
        "服务商拒绝了密钥。请检查密钥，以及它是否属于这个地区的接口",
        "the provider refused the key. Check it, and that it belongs to this region's endpoint",
    ),
    "balance": ("账户余额不足。请充值后重试", "the account's balance is empty. Top it up, then retry"),
    "filter": (
        "服务商的内容审核拒绝了这次请求。重复发送无效，请换一个模型或改写问题",
        "the provider's content filter refused the request. Use another model, or reword the question",
    ),
    "too_long": (
        "提示词超出了模型的上下文长度。请换用上下文更长的模型，或减少材料",
        "the prompt does not fit the model's context. Use a longer context, or less material",
    ),
    "prompt_cut": (
        "服务器截断了提示词，模型没有读到全部材料。请加大上下文（Ollama 的 num_ctx），或换一个模型",
        "the server cut the prompt, so the model did not read it all. "
        "Raise its context size (num_ctx in Ollama), or use another model",
    ),
    "no_model": (
        "服务商没有这个模型。请检查模型名称和接口地址",
        "the provider has no such model. Check its name and the endpoint's address",
    ),
    "rejected": (
        "请求被拒绝。请检查 model_options 中这个模型的设置",
        "the request was rejected. Check this model's entry in model_options",
    ),
    "busy": ("服务商限流或出错。请稍后重试", "the provider is throttling or failing. Retry later"),
    "unreachable": (
        "连不上服务商。请检查接口地址、网络和代理",
        "the provider cannot be reached. Check the endpoint's address, the network and any proxy",
    ),
    "garbled": (
        "服务器的应答不是完整的模型回复。请检查接口地址和代理",
        "the server's answer was not a whole model reply. Check the endpoint's address and any proxy",
    ),
    "agent": (
        "运行器上的命令行程序没有给出回复。请查看运行器的日志",
        "the runner's command-line agent gave no reply. See the runner's log",
    ),
    "timeout": (
        "调用超时。模型较慢时请调大 call_seconds",
        "the call ran out of time. Raise call_seconds if the model is slow",
    ),
}
PASSING: frozenset[Fault] = frozenset({"busy", "unreachable", "garbled", "timeout"})

_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSWORD")
_SECRET_SHAPE = re.compile(
    r"\b(?:sk|ak|org|proj)-[\w*.-]{6,}|\bAIza[\w-]{20,}|(?<=Bearer )\S+|(?<=[?&]key=)[^\s&'\"]+"
    r"|(?<=://)[^/\s@]+(?=@)",
    re.ASCII,
)


def classify(status: int | None, words: str) -> Fault:
    if status == 429 and _THROTTLED.search(words):
        return "busy"
    for fault, wording in _WORDINGS.items():
        # A rate limit may well speak of tokens and context. Only an empty balance hides behind a 429.
        if (status != 429 or fault == "balance") and re.search(wording, words, re.IGNORECASE):
            return fault
    if status is None:
        return "unreachable"
    return _BY_STATUS.get(status, "busy" if status >= 500 else "rejected")


def refuses_streams(reply: Reply) -> bool:
    """Whether the server says that it cannot stream. It has then billed nothing."""
    refused = reply.fault == "rejected" or reply.status in (500, 501)
    return refused and bool(re.search(r"(?<![a-z])stream|流式", reply.error, re.IGNORECASE))


def without_secrets(text: str, secrets: Iterable[str], shortest: int = 1) -> str:
    """The text without the given secrets or the environment's."""
    known = [value for name, value in os.environ.items() if len(value) >= 8 and _SECRET_NAME.search(name)]
    for secret in sorted([*secrets, *known], key=len, reverse=True):
        if len(secret) >= shortest:
            text = text.replace(secret, "***")
    return text


def masked(text: str, secrets: Iterable[str]) -> str:
    """The text without known secrets, or anything like a key."""
    return _SECRET_SHAPE.sub("***", without_secrets(text, secrets))


def redact(text: str, secrets: Iterable[str]) -> str:
    """One short printable line, masked."""
    text = " ".join(masked(text, secrets).split())[:ERROR_CHARS]
    return "".join(filter(str.isprintable, text))


def problem(model: str, reply: Reply) -> Problem:
    assert reply.fault
    zh, en = _ADVICE[reply.fault]
    detail = " ".join(filter(None, [f"HTTP {reply.status}" if reply.status else "", reply.error]))
    detail = detail and f" [{detail}]"
    kind = Unavailable if reply.fault in PASSING else Problem
    return kind(f"{model}：{zh}。{detail}", f"{model}: {en}.{detail}")


def no_runner(model: str) -> BadInput:
    table = f"[runners.{model.removeprefix(RUNNER)}]"
    return BadInput(
        f"使用 {model} 需要在 config.toml 的 {table} 中设置 url 和 token。",
        f"To use {model}, give its url and token under {table} in config.toml.",
    )
