"""Find a quote in a passage, forgiving typography but nothing that changes the meaning."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import NamedTuple

from disputa.checking.figures import Figure, figures
from disputa.checking.layout import Span
from disputa.checking.qualifiers import Excerpt, left_out, without_affirmations
from disputa.checking.wording import NEGATION, NEGATION_REACH, UNSPACED, is_lead_in, shared_content
from disputa.records.turns import REFERENCE_NUMBERS
from disputa.text.sentences import sentence_spans

_QUOTE_MARKS = "\"'‘’‚‛“”„‟«»‹›「」『』`´ʼ"
_HYPHENS = "-‐‑‒–−﹣－"
_DASHES = _HYPHENS + "—―"
_INVISIBLE = "\u00ad\u200b\u200c\u200d\u2060\ufeff"
_GAP = re.compile(rf"[\s*_\\{_INVISIBLE}{re.escape(_DASHES)}]+")
_ELLIPSIS = re.compile(r"\[\s?(?:\.{3}|…)\s?\]|\.(?: ?\.){2,3}|…")
_FINAL_PUNCTUATION = ".,;:!?。，！？"
_LONGEST_OMISSION = 300
_WORD = re.compile(r"[$€£]?\w+(?:[.,'’-]\w+)*%?")
_LEAST_COPY = 3

_JOINED_BEFORE = re.compile(r"\w(?:['’\u00ad]|[-‐‑]|[-‐‑\u00ad][ \r]*\n\s*)\Z")
_JOINED_AFTER = re.compile(r"(?:[-‐‑\u00ad](?:[ \r]*\n\s*)?|['’](?!s\b))\w|\+|[-−⁺⁻](?!-)")
_NUMBER_BEFORE = re.compile(rf"(?:[{re.escape(_HYPHENS)}+]|[<>≤≥±]\s?|\d[.,·:/^]|(?<!\w)\.)\Z")
_NUMBER_AFTER = re.compile(r"[.,·:/^–−]\d")
_NEGATION_AFTER = re.compile(r"[\s*_]*(not|never)\b(?!\s+only\b)", re.IGNORECASE)
_CLAUSE_BREAK = re.compile(
    r"[.,;:!?()—。，]|\n\s*\n|\b(?:and|but|because|while|whereas|although|so|not\s+only)\b"
    r"|\bno\s+(?:evidence|sign|mention|support)\s+(?:in|from|among)\b",
    re.IGNORECASE,
)


class Match(NamedTuple):
    span: Span
    dropped: str | None
    """The passage's denial, bound or condition that the quote leaves out."""


def find_quote(quote: str, passage: str) -> Span | None:
    """Where the quote stands in the passage.

    Spacing, ligatures, case, quote marks, dashes and hyphens may differ. A quote may not cut into
    a word or a figure, or cut a negation off.
    """
    whole = (kept for kept in _places(quote, passage) if not _cut_negation(passage, kept))
    return next(((kept[0][0], kept[-1][1]) for kept in whole), None)


@lru_cache(maxsize=256)
def match_quote(quote: str, passage: str, before: str = "", after: str = "") -> Match | None:
    """The quote's most faithful place. The speaker's words around it may say what it leaves out."""
    negated = bool(_last_negation(before))
    matches = []
    for kept in _places(quote, passage):
        dropped = _left_out(passage, kept, before, after) or _cut_negation(passage, kept, negated)
        matches.append(Match((kept[0][0], kept[-1][1]), dropped))
        if not dropped:
            return matches[-1]
    return matches[0] if matches else None


def has_words(quote: str, text: str) -> bool:
    """Whether the words are there at all, whatever they are cut off from."""
    return bool(_places(quote, text))


def dropped_qualifier(claim: str, sentence: str) -> str | None:
    """The denial, bound or condition that a near copy of the sentence leaves out.

    None when in doubt, as when the claim has a word of its own that might stand for it.
    """
    claim = REFERENCE_NUMBERS.sub("", claim)
    ours, theirs = list(_WORD.finditer(claim)), list(_WORD.finditer(sentence))
    our_words, their_words = ([word[0].casefold() for word in each] for each in (ours, theirs))
    blocks = SequenceMatcher(None, our_words, their_words, autojunk=False).get_matching_blocks()
    runs = [run for run in blocks if not is_lead_in(" ".join(our_words[run.a : run.a + run.size]))]
    copied = {index for run in runs for index in range(run.a, run.a + run.size)}
    own = [word for index, word in enumerate(our_words) if index not in copied]
    if len(copied) < _LEAST_COPY or not all(
        is_lead_in(word) or shared_content(sentence, word) == 1 for word in own
    ):
        return None
    kept = [(theirs[run.b].start(), theirs[run.b + run.size - 1].end()) for run in runs]
    return _left_out(sentence, kept, " ".join(own), "", quoted=False)


@lru_cache(maxsize=256)
def _places(quote: str, passage: str) -> list[list[Span]]:
    """Each place where the quote stands, as the spans of its pieces between ellipses."""
    pieces = [piece for piece in _ELLIPSIS.split(quote) if any(map(str.isalnum, piece))]
    readings = [[quote]] if pieces == [quote] else [[quote], pieces]
    unreferenced = REFERENCE_NUMBERS.sub(lambda found: " " * len(found[0]), passage)
    searchers = map(_Searcher, dict.fromkeys([passage, unreferenced]) if pieces else ())
    return [kept for each in searchers for reading in readings for kept in each.find(reading)]


def _left_out(
    passage: str, kept: Sequence[Span], before: str, after: str, *, quoted: bool = True
) -> str | None:
    for first, last in sentence_spans(passage):
        inside = [(max(a, first), min(b, last)) for a, b in kept if a < last and b > first]
        later = "".join(passage[max(a, last) : b] for a, b in kept)
        excerpt = Excerpt(passage, (first, last), inside, before, later + after, quoted)
        if inside and (dropped := left_out(excerpt)):
            return dropped
    return None


def _cut_negation(passage: str, kept: Sequence[Span], negated: bool = False) -> str | None:
    """`negated` says that the speaker put a negation before the quote."""
    start, end = kept[0][0], kept[-1][1]
    before = _last_negation(_mend_line_ends(passage[max(0, start - 200) : start]))
    if before and not negated:
        return before
    for (_, gap_start), (gap_end, _) in pairwise(kept):
        if omitted := NEGATION.search(_mend_line_ends(passage[gap_start:gap_end])):
            return omitted[0]
    after = _NEGATION_AFTER.match(passage, end) if passage[end - 1].isalnum() else None
    return after[1] if after else None


def _last_negation(text: str) -> str | None:
    """A negation near the end of the text, which governs whatever comes next."""
    clause = _CLAUSE_BREAK.split(without_affirmations(text[-200:]))[-1]
    near = " ".join(clause.split()[-NEGATION_REACH:])
    found = NEGATION.search(near[-2:] if UNSPACED.search(near) else near)
    return found[0] if found else None


class _Searcher:
    def __init__(self, passage: str) -> None:
        self._passage = passage
        self._folded, self._origins = _fold(passage)

    @cached_property
    def _figures(self) -> list[Figure]:
        return figures(self._passage)

    def find(self, pieces: list[str]) -> Iterator[list[Span]]:
        """The pieces in order, and near each other."""
        places = [[span] for span in self._occurrences(pieces[0])]
        for piece in pieces[1:]:
            by_end = {
                end: [*kept, (start, end)]
                for start, end in self._occurrences(piece)
                for kept in places
                if self._may_omit(kept[-1][1], start, piece)
            }
            places = list(by_end.values())
        ending = pieces[-1].rstrip()[-1]
        for *kept, (start, end) in places:
            has_stop = ending in _FINAL_PUNCTUATION and self._passage.startswith(ending, end)
            yield [*kept, (start, end + has_stop)]

    def _occurrences(self, piece: str) -> Iterator[Span]:
        wanted = _fold(piece)[0].rstrip(_FINAL_PUNCTUATION)
        negations = len(NEGATION.findall(_mend_line_ends(piece)))
        at = self._folded.find(wanted) if wanted else -1
        while at >= 0:
            start, end = self._origins[at], self._origins[at + len(wanted) - 1] + 1
            found = self._passage[start:end]
            # Spacing is free, yet "not able" is not "notable".
            respaced = negations != len(NEGATION.findall(_mend_line_ends(found)))
            splits_ligature = start in self._origins[max(0, at - 1) : at] or (
                end - 1 in self._origins[at + len(wanted) : at + len(wanted) + 1]
            )
            if not (respaced or splits_ligature or self._cuts(start, end)):
                yield start, end
            at = self._folded.find(wanted, at + 1)

    def _cuts(self, start: int, end: int) -> bool:
        """Whether the span begins or ends inside a word or a figure."""
        text = self._passage
        before = text[max(0, start - 12) : start]
        if _is_in_word(text[start]) and (_is_in_word(before[-1:]) or _JOINED_BEFORE.search(before)):
            return True
        if _is_in_word(text[end - 1]) and (
            _is_in_word(text[end : end + 1]) or _JOINED_AFTER.match(text, end)
        ):
            return True
        if text[start].isdigit() and _NUMBER_BEFORE.search(before):
            return True
        if text[end - 1].isdigit() and _NUMBER_AFTER.match(text, end):
            return True
        return any(f.start < edge < f.end for f in self._figures for edge in (start, end))

    def _may_omit(self, start: int, end: int, next_piece: str) -> bool:
        if not 0 <= end - start <= _LONGEST_OMISSION:
            return False
        sentence_starts = [at for at, _ in sentence_spans(self._passage) if start <= at <= end]
        if sentence_starts:
            # Half of one sentence joined to half of another says what neither did.
            return sentence_starts[-1] == end
        skips_figure = any(start <= figure.start < end for figure in self._figures)
        return not (skips_figure and figures(next_piece))


def _is_in_word(character: str) -> bool:
    if not character or UNSPACED.match(character):
        return False
    return character.isalnum() or unicodedata.category(character).startswith("M")


def _mend_line_ends(text: str) -> str:
    return re.sub(r"(?<=\w)(?:[-‐][ \r]*\n\s*|\u00ad\s*)", "", text)


@lru_cache(maxsize=64)
def _fold(text: str) -> tuple[str, list[int]]:
    """The text with its typography evened out, and each character's place in the original."""
    folded: list[str] = []
    origins: list[int] = []
    position = 0
    while position < len(text):
        if gap := _GAP.match(text, position):
            form, following = _fold_gap(gap), gap.end()
        else:
            form, following = _fold_character(text[position]), position + 1
        folded.append(form)
        origins += [following - 1] * len(form)
        position = following
    return "".join(folded), origins


def _fold_character(character: str) -> str:
    if character in _QUOTE_MARKS:
        return "'"
    # Compatibility forms would turn 10⁶ into 106, and 1½ into 11/2.
    if unicodedata.category(character) == "No":
        return character
    return unicodedata.normalize("NFKD", character).casefold()


def _fold_gap(gap: re.Match[str]) -> str:
    """Spaces, emphasis and dashes count only where they part numbers or act as signs."""
    run = gap[0]
    before = gap.string[max(0, gap.start() - 2) : gap.start()]
    after = gap.string[gap.end() : gap.end() + 2]
    number_follows = re.match(r"[.$€£]?\d", after)
    if not any(character in _DASHES for character in run):
        return " " if re.search(r"\d[.,]?\Z", before) and re.match(r"[.,]?\d", after) else ""
    if number_follows:
        is_link = re.search(r"[\d%]\Z", before) or (len(run) == 1 and before[-1:].isalpha())
        dashes = sum(character in _DASHES for character in run)
        is_sign = run[-1] in _HYPHENS and not (is_link and dashes == 1)
        return "−" if is_sign else "-"
    # As in "HER2- cells" and "(+/-)".
    is_suffix = run[0] in _HYPHENS and run[1:2] == " " and re.search(r"[A-Z\d/]\Z", before)
    return "-" if is_suffix or (run[0] in _HYPHENS and after[:1] in tuple("/),;")) else ""
