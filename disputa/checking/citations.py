"""Check a speech's citations against the evidence that its speaker was offered."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from disputa.checking.figures import missing_figures
from disputa.checking.layout import BLOCKQUOTE_SIGN, Span, without_reference_list
from disputa.checking.markers import PLACEHOLDER, Marker, with_plain_markers
from disputa.checking.quotations import aside, credits_a_source, is_quotation, is_reported
from disputa.checking.quotes import Match, find_quote, has_words, match_quote
from disputa.checking.reading import Claim, Reading
from disputa.checking.wording import is_lead_in, reverses, shared_content
from disputa.records.turns import REFERENCE_NUMBERS, Citation, Evidence
from disputa.text.sentences import split_sentences

# After these a marker is a noun ("According to [2], …"), and a quote before it would not read.
_MARKER_AS_NOUN = re.compile(
    r"(?:\A\W*|\b(?:to|in|by|from|as|per|and|but|source|evidence|study|passage)\s+)\Z", re.I
)
_SENTENCE_END = re.compile(r"[.!?:。！？]{0,3}(?:\s*\[\w+\])*\Z")
_PASSAGE_BREAK = "\n\n;\n\n"

_RUN_UP = 200
_RETOLD = 0.6

_Insertion = tuple[int, str]
BearsOut = Callable[[str, str], bool]


@dataclass(frozen=True)
class Checked:
    text: str
    citations: list[Citation]
    flags: list[str]
    spans: list[Span]
    """For each citation, where its sentence is in `text`."""
    uncited: list[Span]
    """The sentences with no citation. Code and reference lists are left out."""
    invented_quotes: list[str]
    """Quotations with no citation, whose words were neither offered nor said before."""


def check_citations(
    text: str,
    evidence: Sequence[Evidence],
    *,
    known: str = "",
    said: str = "",
    verbatim: bool = False,
    bears_out: BearsOut | None = None,
) -> Checked:
    """Set the exact words beside claims that only cite a label, then check every citation.

    `known` is text that needs no citation, such as the motion. `said` is earlier speeches, which
    may be quoted but vouch for no figure. With `verbatim`, the text is returned as it came.
    `bears_out(claim, sentence)` decides whether an offered sentence may stand as a claim's quote.
    Citations are judged on the returned text, so checking that again changes nothing.
    """
    offered = {item.label: item for item in evidence}
    grounds = _Grounds(offered, known, said, verbatim, cache(bears_out or bears_on))
    flags = []
    if not verbatim:
        body = without_reference_list(text)
        flags += ["reference list removed"] * (body != text)
        plain = with_plain_markers(body, Reading(body, offered).markers)
        text = _Speech(plain, grounds).with_exact_words()
    speech = _Speech(text, grounds)
    cited = [(claim, each) for claim in speech.claims for each in speech.citations(claim)]
    citations = [citation for _, citation in cited]
    quotes = dict(speech.uncited_quotes())
    flags += [f"figure without a citation: {text}" for text in speech.uncited_figures(citations)]
    flags += [
        f"quote that leaves out “{dropped}”: “{words}”"
        if dropped
        else f"quote without a source: “{words}”"
        for words, dropped in quotes.items()
    ]
    return Checked(
        text,
        citations,
        flags,
        spans=[(claim.start, claim.end) for claim, _ in cited],
        uncited=[(claim.start, claim.end) for claim in speech.claims if not claim.markers],
        invented_quotes=[words for words, dropped in quotes.items() if not dropped],
    )


@dataclass(frozen=True)
class _Grounds:
    offered: dict[int, Evidence]
    known: str
    said: str
    verbatim: bool
    bears_out: BearsOut


class _Speech:
    def __init__(self, text: str, grounds: _Grounds) -> None:
        self.text = text
        self._grounds, self._offered = grounds, grounds.offered
        self._reading = Reading(text, self._offered)
        self.claims = self._reading.claims()
        quoted = [self._without_markers(c, *span) for c in self.claims for span in c.quoted]
        self._shown_labels = {
            label
            for label, item in self._offered.items()
            if any(_find_sentence(item, words) for words in quoted)
        }

    def with_exact_words(self) -> str:
        shown = set(self._shown_labels)
        insertions: list[_Insertion] = []
        for claim in self.claims:
            if not claim.markers or self._quotations(claim) or self._problem(claim):
                continue
            if not self._reading.blocks.isdisjoint(claim.quoted):
                continue
            for marker in claim.markers:
                item = self._offered.get(marker.label)
                if item and item.label not in shown and self._labelled_quote(claim, item):
                    if self._retells(claim, item):
                        continue
                    insertions += self._set_words(claim, marker, item)
                    shown |= {
                        label
                        for label, other in self._offered.items()
                        if other.sentence == item.sentence
                    }
        text = self.text
        insertions.sort(key=lambda insertion: insertion[0])
        for position, words in reversed(insertions):
            text = text[:position] + words + text[position:]
        return text

    def citations(self, claim: Claim) -> list[Citation]:
        problem = self._problem(claim) if claim.markers else None
        labels = dict.fromkeys(marker.label for marker in claim.markers)
        return [self._citation(claim, label, problem) for label in labels]

    def uncited_figures(self, citations: list[Citation]) -> list[str]:
        quotes = [citation.quote for citation in citations if citation.quote]
        support = _PASSAGE_BREAK.join([self._grounds.known, *quotes])
        uncited = [self._reading.prose[c.start : c.end] for c in self.claims if not c.markers]
        return missing_figures(_PASSAGE_BREAK.join(uncited), support)

    def uncited_quotes(self) -> Iterator[tuple[str, str | None]]:
        """Those that fail: each with what it leaves out, or with None if no source has it."""
        for claim in self.claims:
            for span in () if claim.markers else claim.quoted:
                words, (_, after) = self._words(claim, span), self._around(claim, span)
                block = span in self._reading.blocks
                if not is_reported(words, self._run_up(span), after, block=block):
                    continue
                matches = self._matches(claim, span, list(self._offered.values()))
                if not matches and not self._was_said(words):
                    yield words, None
                elif matches and matches[0].dropped and not self._is_echo(claim, span):
                    yield words, matches[0].dropped

    def _citation(self, claim: Claim, label: int, problem: str | None) -> Citation:
        wording = self._wording(claim)
        item = self._offered.get(label)
        if item is None:
            problem = (
                "[n] is a placeholder, not the number of a source"
                if label == PLACEHOLDER
                else f"no source [{label}] was offered"
            )
            return Citation(claim=wording, status="unsupported", marker=label, problem=problem)
        quote = None if problem else self._quote(claim, item)
        return Citation(
            claim=wording,
            **item.passage.whereabouts,
            quote=quote,
            status="unsupported" if problem else "verified" if quote else "cited",
            marker=label,
            passage=item.passage.text,
            passage_id=item.passage.id,
            card=item.card,
            problem=problem,
        )

    def _problem(self, claim: Claim) -> str | None:
        """What fails, if anything. A claim may draw on the passages of all its markers."""
        cited = self._cited(claim)
        if not cited:
            return None
        sources = "source " + " or ".join(f"[{item.label}]" for item in cited)
        # Figures in a quote that was found are right, even if its typography reads differently.
        found = []
        for span in self._quotations(claim):
            words, matches = self._words(claim, span), self._matches(claim, span, cited)
            if not matches or matches[0].dropped:
                reason = f": it leaves out “{matches[0].dropped}”" if matches else ""
                return f"“{words}” is not a faithful quote from {sources}{reason}"
            found.append(f"“{words}”")
        passages = _PASSAGE_BREAK.join(item.passage.text for item in cited)
        wording, settings = self._wording(claim), (item.setting for item in cited)
        if missing := missing_figures(wording, _PASSAGE_BREAK.join([passages, *found, *settings])):
            verb = "figures {} are" if len(missing) > 1 else "figure {} is"
            return f"the {verb.format(' and '.join(missing))} not in {sources}"
        if reverses(wording, split_sentences(passages)):
            return f"the claim follows {sources} but drops or adds a negation, such as “not”"
        return None

    def _cited(self, claim: Claim) -> list[Evidence]:
        labels = dict.fromkeys(marker.label for marker in claim.markers)
        return [self._offered[label] for label in labels if label in self._offered]

    def _quotations(self, claim: Claim) -> list[Span]:
        """The quoted spans that purport to come from a source."""
        return [
            span
            for span in claim.quoted
            if is_quotation(self._words(claim, span))
            and (
                any(self._find(claim, span, item) for item in self._cited(claim))
                or not self._is_echo(claim, span)
            )
        ]

    def _is_echo(self, claim: Claim, quoted: Span) -> bool:
        """Whether it repeats the motion or a speech. A misquote does not come true by repeating."""
        if credits_a_source(self._run_up(quoted)):
            return False
        words = self._words(claim, quoted)
        is_marked = any(
            marker.start >= quoted[0] and not re.search(r"\w", self.text[quoted[1] : marker.start])
            for marker in claim.markers
        )
        return has_words(words, self._grounds.known) if is_marked else self._was_said(words)

    def _was_said(self, words: str) -> bool:
        return has_words(words, self._grounds.known) or has_words(words, self._grounds.said)

    def _matches(self, claim: Claim, quoted: Span, items: list[Evidence]) -> list[Match]:
        """Faithful ones first."""
        words, around = self._without_markers(claim, *quoted), self._around(claim, quoted)
        matches = (match_quote(words, item.passage.text, *around) for item in items)
        return sorted(filter(None, matches), key=lambda match: bool(match.dropped))

    def _find(self, claim: Claim, quoted: Span, item: Evidence) -> str | None:
        faithful = [match for match in self._matches(claim, quoted, [item]) if not match.dropped]
        return item.passage.text[slice(*faithful[0].span)] if faithful else None

    def _words(self, claim: Claim, quoted: Span) -> str:
        return " ".join(self._without_markers(claim, *quoted).split())

    def _around(self, claim: Claim, quoted: Span) -> tuple[str, str]:
        """The speaker's words before and after a quotation."""
        mark = quoted not in self._reading.blocks
        before = self._without_markers(claim, claim.start, max(claim.start, quoted[0] - mark))
        return before, " " + self._without_markers(claim, quoted[1] + mark, claim.end)

    def _run_up(self, quoted: Span) -> str:
        """What introduces a quotation, which may be in the paragraph before."""
        start = quoted[0] - (quoted not in self._reading.blocks)
        return self._reading.prose[max(0, start - _RUN_UP) : start]

    def _quote(self, claim: Claim, item: Evidence) -> str | None:
        quotations = self._quotations(claim)
        if quotes := [quote for span in quotations if (quote := self._find(claim, span, item))]:
            return max(quotes, key=lambda quote: shared_content(quote, item.sentence))
        is_shown = item.label in self._shown_labels or (self._grounds.verbatim and not quotations)
        return self._labelled_quote(claim, item) if is_shown or self._retells(claim, item) else None

    def _retells(self, claim: Claim, item: Evidence) -> bool:
        """So closely that its card's quote, set beside it, would say the same thing twice."""
        wording = self._wording(claim)
        is_close = shared_content(wording, item.claim or "") >= _RETOLD
        return is_close and not _find_sentence(item, wording) and not self._quotations(claim)

    def _labelled_quote(self, claim: Claim, item: Evidence) -> str | None:
        """The labelled sentence in its passage's words, if it bears the claim out."""
        span = find_quote(item.sentence, item.passage.text)
        if span and self._grounds.bears_out(self._wording(claim), item.sentence):
            return item.passage.text[slice(*span)]
        return None

    def _set_words(self, claim: Claim, marker: Marker, item: Evidence) -> list[_Insertion]:
        if copy := _find_sentence(item, self.text[claim.start : claim.end]):
            start, end = (claim.start + offset for offset in copy)
            if not any(start < other.start < end for other in claim.markers):
                return [(start, "“"), (end, "”")]
        position = marker.start
        for other in reversed(claim.markers):
            if other.end <= position and not self.text[other.end : position].strip(" ,"):
                position = other.start
        before = self.text[claim.start : position]
        ending = _SENTENCE_END.search(self.text, claim.start, claim.end)
        if ending and ending.start() > marker.end and _MARKER_AS_NOUN.search(before):
            position = ending.start()
        else:
            position = claim.start + len(before.rstrip())
        space_before = " " * (position > claim.start)
        space_after = " " * self.text.startswith("[", position)
        return [(position, f"{space_before}(“{_for_quoting(item.sentence)}”){space_after}")]

    def _wording(self, claim: Claim) -> str:
        """The claim in the speaker's words, without markers or the sentences that code set."""
        set_by_code = {_for_quoting(item.sentence) for item in self._cited(claim)}
        asides = [
            parentheses
            for start, end in claim.quoted
            if self.text[start:end] in set_by_code
            and (parentheses := aside(self.text, (start, end)))
        ]
        return " ".join(self._without_markers(claim, claim.start, claim.end, asides).split())

    def _without_markers(
        self, claim: Claim, start: int, end: int, also: Sequence[Span] = ()
    ) -> str:
        kept = []
        for cut_start, cut_end in sorted([*also, *((m.start, m.end) for m in claim.markers)]):
            if start < cut_end <= end:
                kept.append(self.text[start:cut_start].rstrip())
                start = cut_end
        kept.append(self.text[start:end])
        joined = "".join(f" {part}" if part[:1].isalnum() else part for part in kept)
        return BLOCKQUOTE_SIGN.sub("", joined).strip()


def bears_on(claim: str, sentence: str) -> bool:
    return bool(shared_content(claim, sentence)) or is_lead_in(claim)


def _find_sentence(item: Evidence, text: str) -> Span | None:
    """Where the text has the whole labelled sentence, with or without its reference numbers."""
    return find_quote(item.sentence, text) or find_quote(
        REFERENCE_NUMBERS.sub("", item.sentence), text
    )


def _for_quoting(sentence: str) -> str:
    """On one line, and with no double marks that would end the quotation early."""
    mended = re.sub(r"(?<=\w-)[ \r]*\n\s*(?=[^\W\d])", "", sentence)
    return " ".join(mended.translate(str.maketrans('"“”„«»「」', "'‘’‚‹›『』")).split())
