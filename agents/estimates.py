"""What calls are likely to spend, in tokens. It is for planning only: the engine holds the real budget."""

BYTES_PER_TOKEN = 2.5
# A card's own turn and its reply.
TURN_TOKENS = 1800
REPLY_TOKENS = 4000


def reading(size: int) -> int:
    """For so many bytes of text."""
    return int(size / BYTES_PER_TOKEN)


def call(prefix: str) -> int:
    return reading(len(prefix.encode())) + TURN_TOKENS


def calls(prefix: str, count: int) -> int:
    """Enough that so many calls are paid for, and the last has been able to reserve its most."""
    return count * call(prefix) + len(prefix.encode()) + REPLY_TOKENS
