"""What a debater carries: a claim, the quote that shows it, and the side that it helps."""

from collections.abc import Iterable
from typing import Literal

from pydantic import BaseModel, Field

from disputa.records.turns import Evidence, Passage, Side, Whereabouts


class Card(Whereabouts):
    id: str = Field(description="Such as A1 or N2, for the affirmative and the negative.")
    side: Side
    claim: str = Field(description="One line: a model's, if it passed its check, or the quote.")
    quote: str
    source: str
    probability: float | None = Field(
        None, description="That the passage shows the claim. Null for the source's own words."
    )
    passage: str
    passage_id: str
    library: str
    outcome: str | None = Field(
        None, description="The motion's own, if it is a trial's result on it."
    )

    @property
    def place(self) -> str:
        return self._place(self.source)

    def offered_as(self, label: int) -> Evidence:
        passage = Passage(id=self.passage_id, text=self.passage, **self.whereabouts)
        return Evidence(
            label=label, sentence=self.quote, passage=passage, card=self.id, claim=self.claim
        )


class Note(Whereabouts):
    """A document's own words on what it found, in how many, what it cannot show, or a term."""

    kind: Literal["result", "size", "limit", "parts", "term"]
    quote: str
    source: str

    @property
    def place(self) -> str:
        return self._place(self.source)


class Searched(BaseModel):
    """The documents that research could draw on."""

    count: int = 0
    names: list[str] = Field([], description="Empty if there are too many to list.")
    plans: list[str] = Field([], description="Those of `names` that only plan a study.")
    aside: list[str] = Field([], description="Trials of something else than the motion names.")
    lack: str | None = Field(None, description="What an answer needs, and research did not find.")
    unfound: list[str] = Field([], description="Outcomes asked for beside one that has a result.")
    notes: list[Note] = Field([], description="From up to eight documents.")


def next_id(side: Side, cards: Iterable[Card]) -> str:
    return f"{side[0].upper()}{1 + sum(card.side == side for card in cards)}"
