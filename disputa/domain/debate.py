"""What a caller may ask of a debate. Nothing here is a path, an address or a key."""

from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from disputa.domain.formats import Format
from disputa.domain.seeds import Seed
from disputa.domain.transcript import SIDES, Side, Turn
from disputa.domain.validation import Strict

EXAMPLE_MOTION = (
    "Should autonomous vehicles be implemented on a large scale within the next decade?"
)
EXAMPLE_LIBRARY = "example"
MODERATOR = "Moderator"
LONGEST_MOTION = 2000


class Speaker(Strict):
    name: str = Field(
        min_length=1, max_length=80, examples=["Ada"], description="Shown in the transcript."
    )
    side: Side = Field(examples=["affirmative"], description="`affirmative` or `negative`.")
    model: str | None = Field(
        None, examples=["llama3.2:3b"], description="This speaker's own model."
    )
    focus: str | None = Field(
        None, examples=["the cost to taxpayers"], description="What this speaker concentrates on."
    )
    library: str | None = Field(
        None, examples=["example"], description="The name of this speaker's own documents."
    )


class DebateOptions(Strict):
    motion: str | None = Field(
        None,
        examples=["Cities should ban cars"],
        description="The motion, where the command gives none.",
    )
    format: str | Format = Field("classic", description="A format's name, or its stages.")
    rounds: int | None = Field(
        None,
        ge=0,
        le=1000,
        examples=[2],
        description="Rebuttal rounds. Default: the format's; 2 in classic.",
    )
    team_size: int | None = Field(
        None,
        ge=1,
        le=50,
        examples=[2],
        description="Speakers a side. Default: the format's; 2 in classic.",
    )
    speakers: list[Speaker] = Field([], description="Named speakers, in speaking order.")
    model: str | None = Field(
        None, examples=["llama3.2:3b"], description="The model for every role that names none."
    )
    rag: bool = Field(True, description="Search the documents before each speech.")
    library: str | None = Field(
        None, examples=["example"], description="`example`, or a name from `[knowledge.libraries]`."
    )
    order: Literal["fixed", "evidence"] = Field(
        "fixed", description="`evidence`: whoever has the best answer to the last point is next."
    )
    guidance: Literal["auto", "on", "off"] = Field(
        "auto", description="Write a speech's first words. `auto`: for Ollama models under 3B."
    )
    tokens: dict[str, int] = Field(
        {},
        examples=[{"opening": 200}],
        description="Token limits by stage, such as `{opening = 200}`. Default: the format's.",
    )
    examples: bool = Field(True, description="Show speakers an example speech for each stage.")
    temperature: float = Field(0.7, ge=0, le=2, description="How freely speakers choose words.")
    summarizer_model: str | None = Field(
        None, examples=["llama3.2:1b"], description="The model that condenses the debate."
    )
    summary_tokens: int = Field(100, ge=16, description="Token limit of the running summary.")
    summarize_every: int = Field(4, ge=1, description="Speeches between summaries.")
    judge: bool = Field(True, description="End with a judge's summary of each side.")
    judge_model: str | None = Field(
        None,
        examples=["qwen3:4b-instruct"],
        description="The judge's model. Several, with commas, make a panel.",
    )
    winner: bool = Field(False, description="Have the judge score speeches and name a winner.")
    questions: bool = Field(False, description="Wait between rounds for a question from you.")
    you: list[str] = Field(
        [],
        examples=[["negative"]],
        description="Seats that a person takes: a speaker's name, a side, or `judge`.",
    )
    pause: float = Field(0, ge=0, le=86400, description="Seconds between turns.")
    seed: Seed = None

    @field_validator("tokens")
    @classmethod
    def _limits_allow_a_sentence(cls, tokens: dict[str, int]) -> dict[str, int]:
        if any(limit < 8 for limit in tokens.values()):
            raise ValueError("a stage needs at least 8 tokens.")
        return tokens

    @model_validator(mode="after")
    def _speakers_make_two_teams(self) -> Self:
        names = [speaker.name.casefold() for speaker in self.speakers]
        if len({*names, MODERATOR.casefold()}) <= len(names):
            raise ValueError(f"give each speaker a name of its own, other than {MODERATOR}.")
        for side in SIDES if self.speakers and not self.team_size else ():
            if all(speaker.side != side for speaker in self.speakers):
                raise ValueError(f"the {side} side has no speaker. Add one, or set team_size.")
        return self


class DebateInput(DebateOptions):
    """The debate graph's input. What is left out comes from the operator's `[debate]` table."""

    motion: str = Field(description="A statement, a question, or shorthand such as 'THW …'.")
    history: list[Turn] = Field([], description="Turns already spoken; the debate goes on.")
    judge_only: bool = Field(
        False, exclude=True, description="Judge `history` as it stands, with no more speeches."
    )

    @field_validator("motion")
    @classmethod
    def _motion_has_words(cls, motion: str) -> str:
        if not any(character.isalnum() for character in motion):
            raise ValueError('it is empty. Give one, such as "Cities should ban cars".')
        if len(motion) > LONGEST_MOTION:
            raise ValueError(
                f"it is over {LONGEST_MOTION} characters. Put the background in a document."
            )
        return " ".join(motion.split())
