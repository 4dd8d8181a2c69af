"""The rules model: it answers with what the handler worked out from the pack's signals."""

from collections.abc import Callable

from agents.models.protocol import Ceiling, Prompt, Reply
from agents.plan import Usage


class RulesModel:
    def ceiling(self, prompt: Prompt) -> Ceiling | None:
        return None

    def complete(self, prompt: Prompt, on_text: Callable[[str], None] | None) -> Reply:
        text = prompt.by_rules().model_dump_json(by_alias=True)
        if on_text:
            on_text(text)
        return Reply(text=text, finish="stop", status=200, usage=Usage(calls=1))
