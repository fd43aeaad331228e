"""Reading JSON from a model that may wrap it in talk or a code fence."""

import json
from typing import TypeVar

from pydantic import BaseModel, ValidationError

Shape = TypeVar("Shape", bound=BaseModel)


def read_json(text: str, shape: type[Shape]) -> Shape | None:
    """The first object in `text` that has this shape."""
    decoder = json.JSONDecoder(strict=False)
    start = text.find("{")
    while start >= 0:
        try:
            return shape.model_validate(decoder.raw_decode(text, start)[0])
        except (ValueError, ValidationError, RecursionError):
            start = text.find("{", start + 1)
    return None
