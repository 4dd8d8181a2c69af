"""Vectors for the library's search."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from agents.models.backoff import Backoff
from agents.models.failures import problem
from agents.models.gateway import Gateway
from agents.models.protocol import Reply

# The most that Qwen takes in one request, and the least of any provider.
BATCH = 10


@dataclass(frozen=True)
class GatewayEmbedder:
    name: str
    gateway: Gateway
    waits: Sequence[float]

    def embed(self, texts: Sequence[str]) -> list[list[float]]:
        self.gateway.check()
        starts = range(0, len(texts), BATCH)
        return [vector for at in starts for vector in self._batch(texts[at : at + BATCH])]

    def _batch(self, texts: Sequence[str]) -> list[list[float]]:
        backoff = Backoff(self.waits)
        while isinstance(result := self.gateway.embed(texts), Reply):
            if (seconds := backoff.after(result)) is None:
                raise problem(self.name, result)
            time.sleep(seconds)
        return result
