"""Which way a stock is expected to go against the benchmark."""

from typing import Literal

from storage.text import Text

Stance = Literal["bullish", "lean_bullish", "neutral", "lean_bearish", "bearish"]
# Trading days after which an analyst's stance is scored: about a quarter, so one more set of statements.
HORIZON = 60

STANCES: dict[Stance, Text] = {
    "bullish": Text(zh="看多", en="bullish"),
    "lean_bullish": Text(zh="偏多", en="leaning bullish"),
    "neutral": Text(zh="中性", en="neutral"),
    "lean_bearish": Text(zh="偏空", en="leaning bearish"),
    "bearish": Text(zh="看空", en="bearish"),
}
DIRECTION: dict[Stance, int] = {
    "bullish": 1,
    "lean_bullish": 1,
    "neutral": 0,
    "lean_bearish": -1,
    "bearish": -1,
}


def is_hit(stance: Stance, excess: float) -> bool | None:
    """Whether it beat the benchmark when called up, or trailed it when called down. None if neutral."""
    return DIRECTION[stance] * excess > 0 if DIRECTION[stance] else None
