"""The command that takes a new user to a working model setting."""

import os
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from whiteboard.cli.console import print_json, running, say, worded
from whiteboard.cli.options import Json, Language, ModelName

if TYPE_CHECKING:
    from storage.text import Lang

commands = typer.Typer()

# What each choice is called in Chinese and in English, its prefix, and a model to suggest.
_CHOICES = (
    ("DeepSeek", "DeepSeek", "deepseek/", "deepseek-flash"),
    ("通义千问", "Qwen", "dashscope/", "qwen3.8-flash"),
    ("智谱 GLM", "GLM", "bigmodel/", "glm-5.3-flash"),
    ("Kimi", "Kimi", "moonshot/", "kimi-k2.6"),
    ("OpenAI", "OpenAI", "openai/", "gpt-5.4-mini"),
    ("Anthropic", "Anthropic", "anthropic/", "claude-haiku-5-5"),
    ("Gemini", "Gemini", "gemini/", "gemini-3.8-flash"),
    ("本机的 Ollama", "Ollama on this machine", "ollama_chat/", None),
    (
        "vLLM、llama.cpp 或其他兼容 OpenAI 的服务",
        "vLLM, llama.cpp or another OpenAI-compatible server",
        "hosted_vllm/",
        None,
    ),
    (
        "规则模型（不需要密钥，不是语言模型）",
        "The rules model (needs no key; is no language model)",
        "rules",
        None,
    ),
)


@commands.command()
def init(
    model: ModelName = None,
    api_base: Annotated[
        str | None, typer.Option(help="The model's endpoint, if it is not the usual one.")
    ] = None,
    probe: Annotated[bool, typer.Option(help="Make one tiny call before saving.")] = True,
    lang: Language = None,
    as_json: Json = False,
) -> None:
    """Choose a model, try it, and save it in config.toml."""
    with running(as_json, lang=lang) as app:
        from whiteboard.operations.setup import set_model

        language = app.settings.lang
        model = model or _choose(language)
        given = {"api_base": api_base} if api_base else {}
        options = given | _ask_options(model, {*given, *app.settings.model_options.get(model, {})}, language)
        path = set_model(app, model, options, probe=probe)
        if as_json:
            return print_json({"model": model, "config": path, "probed": probe})
        step = "whiteboard research 600519"
        say(language, f"已把 {model} 写入 {path}。下一步：{step}", f"Saved {model} in {path}. Next: {step}")
        if (other := os.environ.get("WHITEBOARD_MODEL")) and other != model:
            say(
                language,
                f"WHITEBOARD_MODEL={other} 优先于它，请先取消。",
                f"Unset WHITEBOARD_MODEL={other}, which overrides it.",
            )
        return None


def _ask(zh: str, en: str, lang: "Lang", default: str | None = None, *, secret: bool = False) -> str:
    from storage.errors import BadInput

    question = worded(lang, zh, en)
    try:
        hidden = secret and sys.stdin.isatty()
        return str(
            typer.prompt(question, default, hide_input=hidden, show_default=bool(default), err=True)
        ).strip()
    except typer.Abort:
        raise BadInput(
            f"没有得到回答：{zh}。未作任何改动。", f"No answer to: {en}. Nothing was changed."
        ) from None


def _choose(lang: "Lang") -> str:
    numbered = {str(number): choice for number, choice in enumerate(_CHOICES, 1)}
    for number, (zh, en, _, _) in numbered.items():
        print(f"{number:>3}. {worded(lang, zh, en)}", file=sys.stderr)
    while (number := _ask("请输入服务商的编号", "The provider's number", lang, "1")) not in numbered:
        continue
    _, _, prefix, suggested = numbered[number]
    if not prefix.endswith("/"):
        return prefix
    return prefix + _ask("模型名称", "The model's name", lang, suggested).removeprefix(prefix)


def _ask_options(model: str, known: set[str], lang: "Lang") -> dict[str, str]:
    """Ask for what the provider needs and neither the environment nor the config has."""
    from agents.models.providers import PROVIDERS

    prefix = model.partition("/")[0]
    provider = PROVIDERS.get(prefix)
    if provider is None or not provider.variable or provider.option in known:
        return {}
    # A key in the environment is for the provider's own endpoint, and is never sent to another unasked.
    if os.environ.get(provider.variable) and "api_base" not in known:
        return {}
    if provider.option == "api_base":
        base = _ask("服务地址", "The server's address", lang, "http://127.0.0.1:8000/v1")
        key = _ask("API 密钥（没有就直接回车）", "API key (Enter for none)", lang, "", secret=True)
        return {"api_base": base} | ({"api_key": key} if key else {})
    options = {
        "api_key": _ask(
            f"API 密钥（{provider.variable}）", f"API key ({provider.variable})", lang, secret=True
        )
    }
    if prefix == "moonshot" and "api_base" not in known:
        zh, en = "服务地址（国际站密钥用 .ai）", "The endpoint (.ai for an international key)"
        options["api_base"] = _ask(zh, en, lang, "https://api.moonshot.cn/v1")
    return options
