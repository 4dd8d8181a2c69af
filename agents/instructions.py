"""What the operator tells a session while it runs."""

from collections.abc import Mapping
from datetime import datetime

from pydantic import JsonValue

from storage.frozen import Frozen

# Their name among a session's parameters.
PARAMETER = "instructions"


class Instruction(Frozen):
    text: str
    given_at: datetime
    # Keys of the cards that had begun. Their prompts must not change, or their archived calls would be
    # paid for again after a crash or a retry.
    missed_by: tuple[str, ...]


def instructions_in(params: Mapping[str, JsonValue]) -> list[Instruction]:
    given = params.get(PARAMETER)
    return [Instruction.model_validate(each) for each in given] if isinstance(given, list) else []
