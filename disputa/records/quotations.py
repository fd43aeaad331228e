"""Everything that a run quotes from its documents, each under a key that names no file."""

import hashlib
from collections.abc import Iterator

from disputa.records.cards import Card, Note, Searched
from disputa.records.run import RunRecord
from disputa.records.turns import Sourced

Quoted = Sourced | Card | Note


def key_of(quoted: Quoted) -> str:
    what = repr((quoted.source, quoted.page, quoted.quote))
    return hashlib.sha256(what.encode()).hexdigest()[:16]


def has_a_page(quoted: Quoted) -> bool:
    return bool(quoted.page and (quoted.source or "").lower().endswith(".pdf"))


def quotations(run: RunRecord) -> Iterator[tuple[Quoted, str | None]]:
    """Each with its library, where the run tells which."""
    seats = {seat["name"]: seat["library"] for seat in run.settings.get("speakers", ())}
    yield from ((card, card.library) for card in run.cards)
    for turn in run.turns:
        found: list[Sourced] = [*turn.citations, *turn.claims]
        yield from ((each, seats.get(turn.speaker)) for each in found)
    others: list[Quoted] = [*Searched.model_validate(run.settings.get("searched") or {}).notes]
    others += [each for claim in run.claims for each in (claim, *claim.others)]
    others += [each for asked in run.questions for each in asked.citations]
    for version in (version for document in run.documents for version in document.versions):
        others += [*version.citations, *version.claims]
    yield from ((each, None) for each in others)
