"""A request to a model, its reply, and what a server's client must provide."""

import hashlib
import json
from collections.abc import AsyncGenerator, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

from pydantic import BaseModel

from disputa.llm.abilities import Abilities
from disputa.records.usage import Usage
from disputa.text.sentences import whole_sentences
from disputa.text.tokens import estimate_tokens


@dataclass(frozen=True)
class Request:
    label: str
    """Names this call within its run, so that a resumed run finds its reply again."""
    model: str
    system: str
    prompt: str
    max_tokens: int
    prefill: str = ""
    """The reply's first words, dropped for a model that cannot go on from them."""
    previewed: int = 0
    """How many characters of `prefill` have already been shown."""
    sentences: int | None = None
    """End the reply after this many."""
    temperature: float = 0.0
    seed: int | None = None
    schema: Mapping[str, Any] | None = None
    probabilities: bool = False
    """Ask for the likeliest alternatives to the reply's first token."""
    stop: tuple[str, ...] = ()
    speaker: str | None = None
    others: tuple[str, ...] = ()
    titles: tuple[str, ...] = ()
    """What else the speaker may be labelled as."""
    addressee: str | None = None
    trace: Mapping[str, str | int] = field(default_factory=dict)

    @property
    def prompt_tokens(self) -> int:
        """An estimate."""
        return estimate_tokens(self.system + self.prompt + self.prefill)

    @property
    def key(self) -> str:
        what = (self.label, self.model, self.system, self.prompt, self.prefill, self.max_tokens)
        return hashlib.sha256(json.dumps(what).encode()).hexdigest()[:32]


class Reply(BaseModel):
    text: str
    cut: bool = False
    """The token limit ended it."""
    probabilities: dict[str, float] = {}
    """Empty where the server gives none."""
    usage: Usage = Usage()
    prefill: str = ""
    """The first words that the model was in fact given."""

    @property
    def whole(self) -> str:
        return continue_text(self.prefill, self.text)

    @property
    def finished_text(self) -> str:
        """Without a last sentence that the limit cut short, unless it is the only one."""
        return (self.cut and whole_sentences(self.text)) or self.text


def continue_text(prefill: str, text: str) -> str:
    """A reply after its first words. Cleaning took away the space between them."""
    if not prefill or not text:
        return prefill + text
    # Some chat templates close the first words as a message, and the model starts over.
    if text.startswith(prefill[:40]):
        return text
    return prefill + (" " if text[0] not in ",.;:!?'’" else "") + text


@dataclass
class Piece:
    """One chunk of a streamed reply."""

    text: str = ""
    finish: str | None = None
    thought: bool = False
    probabilities: dict[str, float] = field(default_factory=dict)
    tokens: tuple[int, int] | None = None
    """Read and written."""
    cached: int = 0
    cost: float | None = None


class Transient(Exception):
    """A failed call that is worth making again."""

    def __init__(self, reason: str, wait: float | None = None) -> None:
        super().__init__(reason)
        self.wait = wait


class Throttled(Transient):
    """A rate limit."""


class Learned(Transient):
    """The call will be made in another way, and so will later ones."""

    def __init__(self, lesson: str) -> None:
        super().__init__(lesson, wait=0)


class Empty(Transient):
    def __init__(self) -> None:
        super().__init__("the reply was empty", wait=0)


class NeedsRoom(Transient):
    def __init__(self) -> None:
        super().__init__("reasoning used up the token limit", wait=0)


class Backend(Protocol):
    """One model on one server."""

    server: str
    abilities: Abilities

    def stream(self, request: Request) -> AsyncGenerator[Piece, None]: ...

    def diagnose(self, error: Exception) -> Exception:
        """A `Transient`, or the `ModelError` that ends the call."""


class Journal(Protocol):
    """Finished calls of one run, so that none is paid for twice."""

    def recall(self, key: str) -> str | None: ...

    def remember(self, key: str, reply: str) -> None: ...
