"""How long a speech is to be."""

from typing import Annotated

from pydantic import BeforeValidator

# `long` is seven minutes at a speaker's usual 150 words a minute.
_NAMED = {"short": 80, "medium": 250, "long": 1050}
_FEWEST, _MOST = 20, 1500


def _read(length: object) -> object:
    if length is None or (name := str(length).strip().lower()) in _NAMED:
        return length and name
    if not (name.isdecimal() and _FEWEST <= int(name[:9]) <= _MOST):
        raise ValueError(f"give short, medium, long, or words from {_FEWEST} to {_MOST}.")
    return int(name)


Length = Annotated[int | str | None, BeforeValidator(_read)]


def words_of(length: int | str) -> int:
    return length if isinstance(length, int) else _NAMED[length]
