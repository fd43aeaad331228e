"""What a run has spent."""

from typing import Any

from pydantic import BaseModel, Field


class Usage(BaseModel):
    calls: int = 0
    tokens: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cached_tokens: int = Field(0, description="Of the prompts' tokens, by a provider's cache.")
    seconds: float = Field(0, description="Time spent in calls; parallel calls each count.")
    cost: float | None = Field(
        None, description="In US dollars, as reported, or else by list prices."
    )

    def __add__(self, other: "Usage") -> "Usage":
        costs = [cost for cost in (self.cost, other.cost) if cost is not None]
        return Usage(
            calls=self.calls + other.calls,
            tokens=self.tokens + other.tokens,
            prompt_tokens=self.prompt_tokens + other.prompt_tokens,
            completion_tokens=self.completion_tokens + other.completion_tokens,
            cached_tokens=self.cached_tokens + other.cached_tokens,
            seconds=round(self.seconds + other.seconds, 3),
            cost=round(sum(costs), 10) if costs else None,
        )

    def __sub__(self, other: "Usage") -> "Usage":
        return self + Usage(**{key: value and -value for key, value in other})

    def __str__(self) -> str:
        cost = "" if self.cost is None else f", ${self.cost:.4f}"
        tokens = f"{self.tokens:,} tokens" + f" ({self.cached_tokens:,} cached)" * bool(
            self.cached_tokens
        )
        return f"{self.calls} calls, {tokens}, {self.seconds:.0f} s in calls{cost}"


def add_usage(total: dict[str, Any], more: dict[str, Any]) -> dict[str, Any]:
    """The reducer of every graph's `usage`."""
    return (Usage(**total) + Usage(**more)).model_dump()
