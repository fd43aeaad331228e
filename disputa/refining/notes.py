"""What the check and the critics said of a version, point by point, each with its place."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from disputa.checking.corrections import corrected
from disputa.checking.layout import Span
from disputa.checking.statements import Statement, statements_in
from disputa.checking.wording import content, coverage, excerpt
from disputa.records.marks import inline, mark_of
from disputa.records.turns import Citation, Claim
from disputa.records.versions import CHECK, Critique, Version
from disputa.text.sentences import sentence_spans

_BULLET = re.compile(r"^(?:Part \d+: *)?(?:[-*•]|\d{1,2}[.)])?\s*")
_QUOTED = re.compile(r'"([^"]{2,})"|“([^”]{2,})”|`([^`]{2,})`')
_DISAGREES = re.compile(r"(?i)(?:\W*(?:I )?|.*[\"”]\W+)disagree\b")
_ASKS = re.compile(r"(?i)\W*(?:missing|order)\W*:")
_NEARLY_COPIED = 0.8
_ENOUGH_TO_FIND = 4
_LONGEST_QUOTE = 90


@dataclass(frozen=True)
class Note:
    critic: str
    text: str
    kind: Literal["fact", "wording", "general", "disagreement"]
    span: Span | None = None
    source: str = ""
    """The documents' own words, for a fact."""
    is_contradicted: bool = False
    correction: str | None = None
    """The words at `span` with the source's figure."""

    @property
    def remark(self) -> str:
        """Without the words that it begins by quoting."""
        quoted = _QUOTED.match(self.text)
        return self.text[quoted.end() if quoted else 0 :].strip(" :-–—")


def notes_on(version: Version) -> list[Note]:
    """The check's findings come first."""
    found: list[Citation | Claim] = [*version.citations, *version.claims]
    found.sort(key=lambda each: mark_of(each).rank)
    facts = [_finding(each, version.text) for each in found if each.failed]
    comments = (note for each in version.critiques for note in _comments(each, version.text))
    return list(dict.fromkeys([*facts, *comments]))


def prose_sentences(text: str) -> list[Statement]:
    """Those that are safe to rewrite whole: no rows of tables, labels or lines of an address."""
    found = statements_in(text, every=True)
    return [each for each in found if "|" not in each.text and each.text[-1] in ".!?:。！？"]


def places(words: str, text: str, flags: int = 0) -> list[Span]:
    """Models copy words well, but not line breaks or the shapes of quotation marks."""
    if not words.strip():
        return []
    pattern = r"\s+".join(map(re.escape, words.split()))
    pattern = re.sub('["“”]', '["“”]', re.sub("['‘’]", "['‘’]", pattern))
    return [found.span() for found in re.finditer(pattern, text, flags)]


def _finding(found: Citation | Claim, text: str) -> Note:
    words = found.text if isinstance(found, Claim) else found.claim
    mark = mark_of(found)
    said = f"“{inline(words)}” is {mark.label}: {mark.reason}."
    if quote := excerpt(words, found.quote or "", _LONGEST_QUOTE):
        said += f" {inline(found.place)} says: “{inline(quote)}”"
    if isinstance(found, Claim):
        span: Span | None = found.start, found.start + len(words)
        correction = corrected(found)
    else:
        span, correction = found.span or _quoted_place(words, text), None
    return Note(CHECK, said, "fact", span, quote, found.support == "contradicted", correction)


def _comments(critique: Critique, text: str) -> Iterator[Note]:
    for line in critique.comments.splitlines():
        line = _BULLET.sub("", line.strip())
        if not any(map(str.isalpha, line)):
            continue
        quotes = ("".join(quoted) for quoted in _QUOTED.findall(line))
        span = next(filter(None, (_quoted_place(quote, text) for quote in quotes)), None)
        if _DISAGREES.match(line):
            yield Note(critique.critic, line, "disagreement", span)
        # Words that open a note and are not in the text were made up.
        elif span or not _QUOTED.match(line):
            is_general = not span or _ASKS.match(line)
            yield Note(critique.critic, line, "general" if is_general else "wording", span)


def _quoted_place(quote: str, text: str) -> Span | None:
    quote = quote.strip(" .,…")
    if found := places(quote, text) or places(quote, text, re.IGNORECASE):
        whole = (
            (a, b) for a, b in found if not re.search(r"\w", text[a - 1 : a] + text[b : b + 1])
        )
        return next(whole, found[0])
    if len(content(quote)) < _ENOUGH_TO_FIND:
        return None
    share, span = max((coverage(quote, text[slice(*span)]), span) for span in sentence_spans(text))
    return span if share >= _NEARLY_COPIED else None
