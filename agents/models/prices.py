"""A model's price in US dollars: the operator's, or litellm's, or None where neither knows it."""

from typing import Any

from agents.models.providers import Route

# Writing to a provider's cache costs up to this much of the price of reading the prompt.
CACHE_WRITE = 1.25

_IN, _OUT, _CACHED = "input_cost_per_token", "output_cost_per_token", "cache_read_input_token_cost"


class Prices:
    def __init__(self, litellm: Any, route: Route) -> None:
        self._litellm = litellm
        self._route = route
        bare = litellm.model_cost.get(route.name, {})
        # Looked up here, because litellm prices some unknown models at zero.
        self.listing: dict[str, Any] = litellm.model_cost.get(route.model) or (
            bare if bare.get("litellm_provider") == route.prefix else {}
        )

    def billed(self, sent: int, written: int, cached: int = 0, stored: int = 0) -> float | None:
        """What a call costs now, of whose prompt some tokens were read from the cache or stored in it."""
        if _IN in (own := self._route.options):
            reading = (sent - cached) * own[_IN] + cached * own.get(_CACHED, own[_IN])
            return float(reading + written * own.get(_OUT, own[_IN]))
        if not self.listing.keys() & {_IN, "tiered_pricing"}:
            return None
        usage = self._litellm.Usage(
            prompt_tokens=sent,
            completion_tokens=written,
            total_tokens=sent + written,
            prompt_tokens_details={"cached_tokens": cached},
            cache_creation_input_tokens=stored,
        )
        parts = self._litellm.cost_per_token(
            self._route.model, sent, written, custom_llm_provider=self._route.prefix, usage_object=usage
        )
        return float(sum(parts))

    def listed(self, sent: int, written: int) -> float | None:
        """Without a discount for the cache or for the hour."""
        now = self.billed(sent, written)
        if now is None or _IN in self._route.options:
            return now
        return max(now, float(sent * self.listing.get(_IN, 0) + written * self.listing.get(_OUT, 0)))

    def most(self, sent: int, written: int) -> float | None:
        return self.listed(round(sent * CACHE_WRITE), written)
