"""How long to wait before a failed call is made again."""

import random
from collections import Counter
from collections.abc import Sequence

from agents.models.protocol import Fault, Reply

# Together 105 s, so a provider's bad minute passes within one attempt at the card.
WAITS = (1, 2, 4, 8, 10, 10, 10, 10, 10, 10, 10, 10, 10)
MAX_RETRY_AFTER = 120
# These are as likely to be a wrong address as an outage, so the engine hears of them sooner.
_FEWER: dict[Fault, int] = {"unreachable": 3, "garbled": 3}
# A failed call that was billed is repeated only so often.
_PAID_RETRIES = 2


class Backoff:
    def __init__(self, waits: Sequence[float]) -> None:
        self._waits = waits
        self._seen: Counter[Fault] = Counter()
        self._paid = 0

    def after(self, failed: Reply) -> float | None:
        """Seconds to wait, or None if the call should not be made again."""
        fault = failed.fault
        if fault is None or (fault != "busy" and fault not in _FEWER):
            return None
        tries = self._seen[fault]
        self._seen[fault] += 1
        self._paid += failed.usage.calls
        if tries >= len(self._waits[: _FEWER.get(fault)]) or self._paid > _PAID_RETRIES:
            return None
        # Jitter keeps cards that were throttled together from returning together.
        return max(self._waits[tries] * random.uniform(1, 1.3), min(failed.retry_after, MAX_RETRY_AFTER))
