"""What calls cost, and the caps on a job's spending."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from disputa.errors import CapReached
from disputa.llm.endpoints import Endpoint
from disputa.options.models import PROVIDERS, ModelName
from disputa.options.settings import ModelSettings
from disputa.records.usage import Usage

if TYPE_CHECKING:
    from genai_prices.types import PriceCalculation

PriceList = Callable[[Usage], float]
"""In US dollars."""


def price_list(name: ModelName, where: Endpoint, settings: ModelSettings) -> PriceList | None:
    """For a provider that reports no cost: by the settings, or else by its published prices."""
    if price := settings.prices.get(f"{name.provider}/{name.name}"):
        return price.of

    def by_publication(usage: Usage) -> float:
        found = published(name, where, usage)
        return float(found.total_price) if found else 0

    return by_publication if published(name, where) else None


def published(
    name: ModelName, where: Endpoint, usage: Usage | None = None
) -> "PriceCalculation | None":
    import genai_prices

    usage = usage or Usage()
    tokens = genai_prices.Usage(
        input_tokens=usage.prompt_tokens,
        cache_read_tokens=min(usage.cached_tokens, usage.prompt_tokens),
        output_tokens=usage.completion_tokens,
    )
    url = PROVIDERS[where.provider].url if where.provider else where.base_url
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
            self._changed.wait_for(lambda: not self._passed(most, *self._under_way) or self._idle)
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

    @property
    def _idle(self) -> bool:
        return not self._under_way

    def _passed(self, *more: Usage) -> tuple[str, str] | None:
        spent = self.spent
        if self.max_tokens and sum(more, spent).tokens > self.max_tokens:
            return f"{self.max_tokens:,} tokens", "--max-tokens"
        so_far = (spent.cost or 0) / max(spent.tokens, 1)
        costs = (so_far * each.tokens if each.cost is None else each.cost for each in more)
        if self.max_cost and (spent.cost or 0) + sum(costs) > self.max_cost:
            return f"${self.max_cost:g}", "--max-cost"
        return None
