"""The points that stand out in the flow. They need no model, so a person's verdict has them too."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from disputa.records.turns import INSULT, SIDES, Citation, Side, Turn, make_flow
from disputa.records.verdict import (
    TOP_SCORE,
    BriefPoint,
    QuoteOpinion,
    SpeechScore,
    Unsettled,
    VerdictBrief,
)
from disputa.text.sentences import split_sentences
from disputa.text.words import NEAR_REPEAT, content_words, is_insult, own_words

_STRONGEST = 2
_LONGEST_POINT = 300
# With fewer content words than this, a sentence only introduces its quote.
_A_CLAIM = 3


@dataclass
class _Entry:
    point: BriefPoint
    speech: Turn
    citations: list[Citation]
    answers: list[Turn]
    dropped: bool


def make_brief(
    speeches: Sequence[Turn],
    summaries: Mapping[Side, str],
    scores: Sequence[SpeechScore] = (),
    opinions: Sequence[QuoteOpinion] = (),
) -> VerdictBrief:
    has_flow = any(speech.points for speech in speeches)
    entries = list(_from_flow(speeches) if has_flow else _from_text(speeches, summaries))
    entries = [entry for entry in entries if not _insults(entry)]
    doubted = {(opinion.turn, opinion.marker) for opinion in opinions if opinion.supports is False}
    means: dict[int, list[float]] = {}
    for score in scores:
        if score.mean is not None:
            means.setdefault(score.turn, []).append(score.mean / TOP_SCORE)

    def strength(entry: _Entry) -> float:
        point = entry.point
        backed = any((point.turn, source.marker) not in doubted for source in point.sources)
        return (
            2 * backed
            - 3 * _failed(entry)
            - bool(entry.speech.flags)
            + entry.dropped / 2
            + fmean(means.get(point.turn, [0.5]))
            + _share(point.text, summaries.get(point.side, ""))
        )

    ranked = sorted(entries, key=strength, reverse=True)
    documented = any(speech.citations for speech in speeches)
    sound = [entry.point for entry in ranked if not _failed(entry)]
    return VerdictBrief(
        strongest=[point for side in SIDES for point in _distinct(sound, side)],
        unanswered=[entry.point for entry in ranked if entry.dropped and not _failed(entry)],
        unsettled=[point for entry in ranked if documented and (point := _unsettled(entry))],
        documented=documented,
    )


def states_no_claim(citation: Citation) -> bool:
    """As in `The evidence says: “…” [1]`, where the claim is in the words that follow."""
    return len(content_words(own_words(citation.claim))) < _A_CLAIM


def _from_flow(speeches: Sequence[Turn]) -> Iterator[_Entry]:
    by_number = {speech.n: speech for speech in speeches}
    for point in make_flow(speeches):
        speech = by_number[point.turn]
        citations = _behind(point.text, speech)
        yield _Entry(
            BriefPoint(
                id=point.id,
                turn=point.turn,
                side=point.side,
                text=point.text,
                sources=_found(citations),
            ),
            speech,
            citations,
            [by_number[n] for n in point.answered_by],
            point.status == "dropped",
        )


def _from_text(speeches: Sequence[Turn], summaries: Mapping[Side, str]) -> Iterator[_Entry]:
    """With no flow, a speech's point is its sentence nearest to the judge's summary."""
    for speech in speeches:
        sentences = split_sentences(speech.standing().text)
        if speech.side is None or speech.forfeit or not sentences:
            continue
        summary = content_words(summaries.get(speech.side, ""))
        fitting = [s for s in sentences if len(s) <= _LONGEST_POINT] or sentences
        text = " ".join(max(fitting, key=lambda s: len(content_words(s) & summary)).split())
        if len(content_words(text)) < _A_CLAIM:
            continue
        later = [turn for turn in speeches if turn.n > speech.n and turn.side != speech.side]
        answers = [turn for turn in later if _share(text, turn.text) >= 1 / 3]
        citations = _behind(text, speech)
        text = text if len(text) <= _LONGEST_POINT else f"{text[:_LONGEST_POINT]}…"
        point = BriefPoint(
            id=None, turn=speech.n, side=speech.side, text=text, sources=_found(citations)
        )
        yield _Entry(point, speech, citations, answers, bool(later) and not answers)


def _behind(point: str, speech: Turn) -> list[Citation]:
    return [
        citation
        for citation in speech.citations
        if states_no_claim(citation) or _share(point, citation.claim) > NEAR_REPEAT
    ]


def _unsettled(entry: _Entry) -> Unsettled | None:
    point = dict(entry.point)
    if _failed(entry):
        return Unsettled(**point, why="failed")
    if not entry.citations:
        return Unsettled(**point, why="unsourced")
    against = _found([citation for turn in entry.answers for citation in turn.citations])
    if entry.point.sources and against:
        return Unsettled(**point, why="contested", against=against)
    return None


def _distinct(points: Sequence[BriefPoint], side: Side) -> list[BriefPoint]:
    kept: list[BriefPoint] = []
    for point in points:
        fresh = all(_share(point.text, other.text) <= NEAR_REPEAT for other in kept)
        if point.side == side and fresh and len(kept) < _STRONGEST:
            kept.append(point)
    return kept


def _insults(entry: _Entry) -> bool:
    slips = entry.speech.coaching.slips if entry.speech.coaching else ()
    noted = (slip.words for slip in slips if slip.kind == INSULT)
    text = entry.point.text
    return is_insult(text) or any(_share(text, words) > NEAR_REPEAT for words in noted)


def _failed(entry: _Entry) -> bool:
    claims = (claim.text for claim in entry.speech.claims if claim.failed)
    unshown = any(_share(entry.point.text, claim) > NEAR_REPEAT for claim in claims)
    return unshown or any(citation.failed for citation in entry.citations)


def _found(citations: Sequence[Citation]) -> list[Citation]:
    # The turn keeps the passage; a copy of it for each mention would only swell the verdict.
    found = (each for each in citations if each.status == "verified" and not each.failed)
    return [citation.model_copy(update={"passage": None}) for citation in found]


def _share(text: str, other: str) -> float:
    """How many of the content words of `text` are in `other`."""
    own = content_words(text)
    return len(own & content_words(other)) / len(own) if own else 0.0
