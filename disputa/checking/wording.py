"""Compare a claim's wording with a source sentence's: shared content, and negation."""

import re
import unicodedata
from dataclasses import dataclass
from difflib import SequenceMatcher

from disputa.text.sentences import split_sentences
from disputa.text.tokens import estimate_tokens, head

NEGATION = re.compile(
    r"\b(?:not|no|never|none|neither|nor|cannot|without|nobody|nothing|nowhere|hardly|scarcely"
    r"|nicht|kein(?:e[mnrs]?)?|pas|jamais|nunca|não|не|нет|\w+n['’]t)\b|[不没未無无]",
    re.IGNORECASE,
)
# Scripts that put no spaces between words.
UNSPACED = re.compile(r"[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]")

_WORD = re.compile(rf"{UNSPACED.pattern}|(?:(?!{UNSPACED.pattern})[^\W_])+(?:['’]t\b)?")
_FUNCTION_WORD = re.compile(
    r"an?|the|and|or|but|if|so|as|at|by|for|from|in|into|of|on|to|with|about|than|then|that|this"
    r"|these|those|there|here|it|its|is|are|was|were|be|been|being|has|have|had|do|does|did|can"
    r"|could|will|would|shall|should|may|might|must|i|we|you|he|she|they|my|our|your|their|his|her"
    r"|them|us|which|who|what|when|how|why|also|more|most|very|all|some|such|just|only|s"
)
_LEAD_IN_WORD = re.compile(
    r"accord\w*|see|recall|consider|look|note[sd]?|show[sn]?|showed|say|says|said|state[sd]?|puts?"
    r"|report(?:s|ed)?|finds?|found|findings?|confirms?|proves?|suggests?|indicates?|tells?"
    r"|sources?|evidence|stud(?:y|ies)|research|data|documents?|passage|record|facts?|experts?"
    r"|example|instance|following|clear(?:ly)?|plain(?:ly)?|supports?|point|agrees?|makes?"
)
_NEGATIVE_PREFIXES = ("un", "non", "in", "im", "ir", "il", "dis")
_STEM_LENGTH = 6
_LEAST_EXCERPT = 15
_NEAR_COPY_WORDS = 3
_NEAR_COPY_SHARE = 0.65
# How many words before a copied stretch a negation can still govern it.
NEGATION_REACH = 4


def shared_content(claim: str, sentence: str) -> float:
    """The share of the sentence's content words that the claim uses too."""
    wanted = content(sentence)
    return len(wanted & content(claim)) / len(wanted) if wanted else 0.0


def coverage(claim: str, evidence: str) -> float:
    """The share of the claim's content words that the evidence has."""
    return shared_content(evidence, claim)


def excerpt(claim: str, text: str, tokens: int) -> str:
    """`text` on one line. If it is too long, the sentences that have most of the claim's words."""
    whole = " ".join(text.split())
    if estimate_tokens(whole) <= tokens:
        return whole
    sentences = [" ".join(sentence.split()) for sentence in split_sentences(text)]
    wanted = content(claim)
    shared = {place: wanted & content(sentence) for place, sentence in enumerate(sentences)}
    unmet = set(wanted)
    kept: dict[int, str] = {}
    while shared and tokens > _LEAST_EXCERPT:
        # Words not yet met count most; after them, a second mention may still qualify the first.
        place = max(shared, key=lambda each: 3 * len(shared[each] & unmet) + len(shared[each]))
        words = shared.pop(place)
        if kept and not words:
            break
        if estimate_tokens(sentences[place]) <= tokens or words & unmet or not kept:
            kept[place] = _around(sentences[place], words & unmet, tokens)
            tokens -= estimate_tokens(kept[place])
            unmet -= words
    return " ".join(kept[place] for place in sorted(kept))


def _around(sentence: str, wanted: set[str], tokens: int) -> str:
    """The stretch of an overlong sentence, such as a table run together, with most of `wanted`."""
    if estimate_tokens(sentence) <= tokens:
        return sentence
    starts = [0, *(found.end() for found in re.finditer(r"(?:\S+ ){8}", sentence))]
    stretches = (head(sentence[start : start + 8 * tokens], tokens) for start in starts)
    return max(stretches, key=lambda stretch: len(wanted & content(stretch)))


def is_lead_in(claim: str) -> bool:
    """Whether the claim only points at its source, as "The evidence is clear" does."""
    return all(
        _FUNCTION_WORD.fullmatch(word) or _LEAD_IN_WORD.fullmatch(word) for word in _words(claim)
    )


def reverses(claim: str, sentences: list[str]) -> bool:
    """Whether the claim nearly copies one of the sentences, but drops or adds a negation."""
    ours = _Wording.of(claim)
    copies = [_compare(ours, _Wording.of(sentence)) for sentence in sentences]
    # The closest sentence decides. Among equals, one that agrees with the claim clears it.
    _, agrees = max(copies, default=(0, True))
    return not agrees


@dataclass
class _Wording:
    """A text's words without its negations, and the index of the word that each one precedes."""

    words: list[str]
    negations: list[int]

    @classmethod
    def of(cls, text: str) -> "_Wording":
        wording = cls([], [])
        for word in _words(re.sub(r"(?i)\bnot only\b", "", text)):
            if NEGATION.fullmatch(word) or word == "non":
                wording.negations.append(len(wording.words))
                word = "can" if word.startswith("can") else _negated_verb(word)
            if word not in ("", "do", "does", "did"):
                wording.words.append(word)
        return wording

    def stems_beside(self, other: "_Wording") -> tuple[list[str], list[int]]:
        """Stems and negations, reading "unsafe" as "not safe" if the other text says "safe"."""
        only_theirs = set(other.words) - set(self.words)
        stems, negations = [], list(self.negations)
        for index, word in enumerate(self.words):
            roots = {word.removeprefix(prefix) for prefix in _NEGATIVE_PREFIXES} - {word}
            opposite = sorted(
                root for root in roots & only_theirs if len(root) > 3 and word not in other.words
            )
            if opposite:
                negations.append(index)
            stems.append(_stem(opposite[0] if opposite else word))
        return stems, negations


def _negated_verb(word: str) -> str:
    return word[: -len("n't")] if word.endswith(("n't", "n’t")) else ""


def _compare(claim: _Wording, source: _Wording) -> tuple[int, bool]:
    """How many words the claim copies, and whether the copied stretch keeps its negations."""
    ours, our_negations = claim.stems_beside(source)
    theirs, their_negations = source.stems_beside(claim)
    blocks = SequenceMatcher(None, ours, theirs, autojunk=False).get_matching_blocks()
    runs = [block for block in blocks if block.size > 1]
    copied = sum(block.size for block in blocks)
    if not runs or copied < max(_NEAR_COPY_WORDS, _NEAR_COPY_SHARE * min(len(ours), len(theirs))):
        return 0, True
    first, last = runs[0], runs[-1]

    def count(negations: list[int], start: int, end: int, length: int) -> int:
        return sum(start <= index < end or index == end == length for index in negations)

    return copied, any(
        count(our_negations, first.a - reach, last.a + last.size, len(ours))
        == count(their_negations, first.b - reach, last.b + last.size, len(theirs))
        for reach in (0, NEGATION_REACH)
    )


def _words(text: str) -> list[str]:
    return _WORD.findall(unicodedata.normalize("NFKC", text).casefold())


def _stem(word: str) -> str:
    return re.sub(r"(?<=...)(?:ing|ed|es|e|ely|ly|ety|(?<!s)s)\Z", "", word)[:_STEM_LENGTH]


def content(text: str) -> set[str]:
    return {
        _stem(word)
        for word in _words(text)
        if not _FUNCTION_WORD.fullmatch(word) and not NEGATION.fullmatch(word)
    }
