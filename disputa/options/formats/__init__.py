"""A debate format is data: stages in order, some of which repeat."""

from pathlib import Path
from typing import Literal, Self

from pydantic import Field, model_validator

from disputa.errors import UsageError
from disputa.records.turns import Side
from disputa.text.files import read_toml
from disputa.validation import Strict, suggestion, validate

StageKind = Literal["opening", "rebuttal", "closing", "cross_examination", "discussion", "vote"]
Depth = Literal["quick", "standard", "deep"]


class Stage(Strict):
    kind: StageKind = Field(description="What speakers do, and so which prompt they get.")
    name: str | None = Field(None, description="The transcript's name for it. Default: its kind.")
    sides: list[Side] = Field(
        ["affirmative", "negative"], min_length=1, description="The teams that speak, in order."
    )
    speakers: Literal["all", "first", "last"] = Field("all", description="Who of a team speaks.")
    repeat: bool = Field(False, description="Held once in each round.")
    tokens: int = Field(160, ge=8, description="Token limit of a speech.")
    instructions: str = Field("", description="Added to the speaker's task.")

    @property
    def title(self) -> str:
        return self.name or self.kind


class Format(Strict):
    name: str = "custom"
    description: str = ""
    team_size: int = Field(2, ge=1, le=50)
    rounds: int = Field(2, ge=0, le=1000)
    depth: Depth = "standard"
    min_rounds: int | None = Field(
        None, ge=1, description="From this round on, the rounds end once the speakers agree."
    )
    stages: list[Stage] = Field(min_length=1, max_length=100)

    @model_validator(mode="after")
    def _starts_with_an_opening(self) -> Self:
        spoken = [stage for stage in self.stages if stage.kind != "vote"]
        if not spoken or spoken[0].kind != "opening" or spoken[0].repeat:
            raise ValueError("the first spoken stage must be an opening that does not repeat.")
        return self


BUILT_IN = {path.stem: path for path in sorted(Path(__file__).parent.glob("*.toml"))}


def is_format_file(name: str) -> bool:
    return name.lower().endswith(".toml")


def load_format(name: str) -> Format:
    """By its name, or from a `.toml` file."""
    path = Path(name) if is_format_file(name) else BUILT_IN.get(name.lower())
    if path is None:
        raise UsageError(f"There is no format '{name}'. {suggestion(name, BUILT_IN)}")
    return validate(Format, {"name": path.stem} | read_toml(path), str(path))
