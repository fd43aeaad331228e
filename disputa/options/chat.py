"""What a caller may ask of a chat."""

import zlib
from typing import Self

from pydantic import Field, field_validator, model_validator

from disputa.options.motions import LONGEST_MOTION
from disputa.options.seeds import Seed
from disputa.records.turns import Turn
from disputa.validation import Strict


class Persona(Strict):
    name: str = Field(
        min_length=1, max_length=80, examples=["Marta"], description="Shown on its posts."
    )
    model: str | None = Field(
        None, examples=["llama3.2:3b"], description="This persona's own model."
    )
    system_prompt: str = Field(
        "",
        examples=["You are a blunt night nurse."],
        description="Its interests, values and voice.",
    )
    voice: str = Field(
        "", examples=["Blunt, in short bursts."], description="How it writes, in a line."
    )
    facts: list[str] = Field(
        [],
        examples=[["You have two cats."]],
        description="Fixed facts of its life. Default: its model makes up three, once.",
    )
    avatar: str | None = Field(
        None,
        pattern=r"^https?://",
        examples=["https://example.com/marta.png"],
        description="A picture's address, for Discord.",
    )


class ChatOptions(Strict):
    topic: str | None = Field(
        None,
        min_length=1,
        max_length=LONGEST_MOTION,
        examples=["Is free will real?"],
        description="The first topic.",
    )
    topics: list[str] = Field(
        [],
        examples=[["Is free will real?", "Should voting be a duty?"]],
        description="Drawn at random, with no early repeat. Default: our own list.",
    )
    topic_turns: int = Field(
        60,
        ge=0,
        description="Messages after which a drawn topic changes; 0 for never.",
    )
    personas: list[Persona] = Field([], description="Who talks. Default: our ten.")
    model: str | None = Field(
        None, examples=["llama3.2:3b"], description="For personas that name none."
    )
    seats: int = Field(
        3, ge=1, description="Personas awake at once, and so the most models in memory."
    )
    window: int = Field(15, ge=1, le=200, description="Recent messages that a speaker sees.")
    turns: int | None = Field(
        None,
        ge=1,
        examples=[30],
        description="End after this many messages by personas. Default: never.",
    )
    pause: float = Field(10, ge=0, le=86400, description="Seconds between turns.")
    tokens: int = Field(200, ge=16, description="Token limit of a message.")
    summary_tokens: int = Field(100, ge=16, description="Token limit of the running summary.")
    library: str | None = Field(
        None, examples=["default"], description="Documents to cite: `default`, or a library's name."
    )
    checker_model: str | None = Field(
        None, examples=["bespoke-minicheck"], description="Checks claims. Default: the persona's."
    )
    temperature: float = Field(0.8, ge=0, le=2, description="How freely personas choose words.")
    seed: Seed = None

    @field_validator("topics")
    @classmethod
    def _without_blanks_and_twins(cls, topics: list[str]) -> list[str]:
        return list(dict.fromkeys(filter(None, topics)))

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        if len({persona.name.casefold() for persona in self.personas}) < len(self.personas):
            raise ValueError("give each persona a name of its own.")
        return self


class ChatInput(ChatOptions):
    """The chat graph's input. What is left out comes from the operator's `[chat]` table."""

    history: list[Turn] = Field([], description="The latest turns of a chat to go on with.")


class CastPersona(Persona):
    model: str

    @property
    def identity(self) -> str:
        """With another prompt, it is someone else."""
        return f"{self.name} {zlib.crc32(self.system_prompt.encode(errors='replace'))}"


class ChatPlan(ChatOptions):
    """With personas, models and topics filled in."""

    personas: list[CastPersona]  # type: ignore[assignment]
    topic_seed: int
    """Fixed even without `seed`, so that a step run again after a crash draws the same topic."""

    @property
    def names(self) -> list[str]:
        return [persona.name for persona in self.personas]

    def persona(self, name: str) -> CastPersona:
        return next(persona for persona in self.personas if persona.name == name)
