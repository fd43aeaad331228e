"""What a caller may ask of a case."""

from pydantic import Field

from disputa.options.formats import Depth
from disputa.options.lengths import Length
from disputa.options.motions import Motion, spell_out
from disputa.options.seeds import Seed
from disputa.records.cards import Card
from disputa.records.turns import Side, Turn
from disputa.validation import Strict


class CaseOptions(Strict):
    model: str | None = Field(
        None, examples=["llama3.2:3b"], description="The model that researches and writes."
    )
    checker_model: str | None = Field(
        None, examples=["bespoke-minicheck"], description="Checks claims. Default: `model`."
    )
    rag: bool = Field(True, description="Cut cards from the documents.")
    library: str | None = Field(
        None, examples=["example"], description="`example`, or a name from `[knowledge.libraries]`."
    )
    depth: Depth = Field("standard", description="Of research: `quick`, `standard` or `deep`.")
    length: Length = Field(
        None,
        examples=["medium"],
        description="Of a contention: `short`, `medium`, `long` or words. Default: 100 words.",
    )
    temperature: float = Field(0.4, ge=0, le=2, description="How freely words are chosen.")
    seed: Seed = None


class CaseInput(CaseOptions):
    """The case graph's input. What is left out comes from the operator's `[case]` table."""

    motion: Motion
    side: Side = Field("affirmative", description="The side to prepare.")
    history: list[Turn] = Field([], description="Parts already written; the case goes on.")
    cards: list[Card] = Field([], description="Those that `history` was written with.")


class CasePlan(CaseOptions):
    motion: str
    side: Side
    model: str
    checker_model: str

    @property
    def question(self) -> str:
        return spell_out(self.motion)
