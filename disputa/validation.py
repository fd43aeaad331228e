"""Strict input models, and their errors as one line that a user can act on."""

import difflib
from collections.abc import Iterable
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator

from disputa.errors import UsageError

Model = TypeVar("Model", bound=BaseModel)


def suggestion(word: str, known: Iterable[str]) -> str:
    """The end of an error message: the nearest known word, or else all of them."""
    known = sorted(known)
    nearest = difflib.get_close_matches(word, known, n=1)
    return f"Did you mean '{nearest[0]}'?" if nearest else f"Choose from: {', '.join(known)}."


def split_names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def _split_at_commas(names: object) -> object:
    return split_names(names) if isinstance(names, str) else names


Names = Annotated[list[str], BeforeValidator(_split_at_commas)]
"""A list, or one text with commas, as a flag gives it."""


class Strict(BaseModel):
    """Refuses unknown keys, so that a misspelt setting is never silently ignored."""

    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, data: Any) -> Any:
        for key in data if isinstance(data, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(f"unknown key '{key}'. {suggestion(str(key), cls.model_fields)}")
        return data


def validate(model: type[Model], data: object, origin: str = "") -> Model:
    """Build `model`, or raise a `UsageError` that names the first bad value."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(str(part) for part in first["loc"])
        message = first["msg"].removeprefix("Value error, ")
        if first["type"] == "string_too_long":
            message = (
                f"it is over the limit of {first['ctx']['max_length']:,} characters. Shorten it."
            )
        elif first["type"] not in ("value_error", "missing"):
            message += f" (got {first['input']!r:.60})."
        raise UsageError(": ".join(filter(None, (origin, place, message)))) from None
