"""Whether the budget can spare an optional card, by the estimates in its spec."""

from collections.abc import Mapping, Sequence
from typing import Any

from agents.plan import CardSpec
from storage.errors import BadInput
from storage.text import Text

HELD_BACK = Text(
    zh="剩余预算留给了收尾的卡片，这张卡片没有执行。提高预算后可以重试。",
    en="What is left of the budget is kept for the closing cards. Raise it, and retry this card.",
)


def tokens_left(session: Mapping[str, Any]) -> float:
    """A cost limit counts as the tokens that it buys at the session's price so far."""
    used, most = session["prompt_tokens"] + session["completion_tokens"], session["max_tokens"]
    if session["max_cost"] and session["cost"] > 0:
        most = min(most, used * session["max_cost"] / session["cost"])
    return float(most - used)


def shortfall(session: Mapping[str, Any], specs: Sequence[CardSpec]) -> BadInput | None:
    """The closing cards run again after these, and must not be left with too little to finish."""
    needed = sum(spec.tokens for spec in specs) + max((spec.leaves for spec in specs), default=0)
    if (lacking := round(needed - tokens_left(session))) <= 0 or not specs:
        return None
    return BadInput(
        f"补做这些卡片并重新审议，预算还差约 {lacking:,} token。请提高 --max-tokens 或 --max-cost。",
        f"To run these cards and close the session again, the budget lacks about {lacking:,} tokens. "
        "Raise --max-tokens or --max-cost.",
    )
