"""What calls cost, and the caps on a job's spending."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from disputa.errors import CapReached
from disputa.options.models import PROVIDERS, ModelName
from disputa.options.settings import ModelSettings
from disputa.records.usage import Usage

if TYPE_CHECKING:
    from genai_prices.types import PriceCalculation


def priced(usage: Usage, model: str, name: ModelName | None, settings: ModelSettings) -> Usage:
    """With the cost that was reported, or else by the settings, or else by published prices.

    A caller's own object has no `name`.
    """
    if usage.cost is not None:
        return usage
    if price := settings.prices.get(model) or settings.prices.get(model.removeprefix("ollama/")):
        return usage.model_copy(update={"cost": price.of(usage)})
    if name and (found := published(name, settings, usage)):
        return usage.model_copy(update={"cost": float(found.total_price)})
    return usage


def published(name: ModelName, settings: ModelSettings, usage: Usage) -> "PriceCalculation | None":
    if name.on_ollama:
        return None
    import genai_prices

    tokens = genai_prices.Usage(
        input_tokens=usage.prompt_tokens,
        cache_read_tokens=min(usage.cached_tokens, usage.prompt_tokens),
        output_tokens=usage.completion_tokens,
    )
    server = settings.servers.get(name.provider)
    url = server.base_url if server else PROVIDERS[name.provider].url
    try:
        return genai_prices.calc_price(tokens, name.name, provider_api_url=url)
    except LookupError:
        return None


class Purse:
    """No call begins that could pass a cap."""

    def __init__(self, max_tokens: int | None = None, max_cost: float | None = None) -> None:
        self.max_tokens, self.max_cost = max_tokens, max_cost
        self.spent = Usage()
        self._under_way: list[Usage] = []
        self._changed = threading.Condition()

    def add(self, usage: Usage) -> None:
        with self._changed:
            self.spent += usage

    @contextmanager
    def reserving(self, most: Usage) -> Iterator[None]:
        """Calls under way seldom take all that they might, so they are waited for."""
        with self._changed:
            while self._under_way and self._passed(most, *self._under_way):
                self._changed.wait()
            self.require(most)
            self._under_way.append(most)
        try:
            yield
        finally:
            with self._changed:
                self._under_way.remove(most)
                self._changed.notify_all()

    def require(self, more: Usage) -> None:
        if passed := self._passed(more):
            cap, flag = passed
            raise CapReached(f"Stopped at the cap of {cap}, after {self.spent}.", flag)

    def _passed(self, *more: Usage) -> tuple[str, str] | None:
        spent = self.spent
        if self.max_tokens and sum(more, spent).tokens > self.max_tokens:
            return f"{self.max_tokens:,} tokens", "--max-tokens"
        so_far = (spent.cost or 0) / max(spent.tokens, 1)
        costs = (so_far * each.tokens if each.cost is None else each.cost for each in more)
        if self.max_cost and (spent.cost or 0) + sum(costs) > self.max_cost:
            return f"${self.max_cost:g}", "--max-cost"
        return None
