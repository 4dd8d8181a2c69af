"""Bounds on a prompt's tokens that hold without knowing the model's tokenizer."""

import json
import re

from agents.models.protocol import Prompt

# What a chat template adds to each message, and to the whole.
MESSAGE_TOKENS = 8
TEMPLATE_TOKENS = 128

_SELDOM_MERGED = re.compile(r"\d{1,3}|[A-Za-z]+|[\u4e00-\u9fff]{1,2}|[^\w\s]+")


def most_tokens(prompt: Prompt) -> int:
    """A token is at least one byte, and a rare Chinese character does take three."""
    # Some providers put the schema into the prompt, and bill it.
    texts = [json.dumps(prompt.schema, ensure_ascii=False), *(m.content for m in prompt.messages)]
    return TEMPLATE_TOKENS + sum(len(text.encode()) + MESSAGE_TOKENS for text in texts)


def was_cut(prompt: Prompt, counted: int, *, by_ollama: bool) -> bool:
    """Whether a server that counted this many tokens dropped part of the prompt without saying so.

    A low count alone is no proof, as some servers leave out what they had cached. A cut prompt also
    ends up at the context's size, or at half of it.
    """
    if counted < 2040 or (counted + 8) % 1024 > 16:
        return False
    text = "".join(message.content for message in prompt.messages)
    fewest = 0.8 * len(_SELDOM_MERGED.findall(text))
    # Behind another prefix may be Ollama too, or a proxy that reports a quarter of the characters.
    return counted < (fewest if by_ollama else min(fewest, len(text) / 4.5))
