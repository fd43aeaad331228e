"""Mending what typesetting did to text: ligatures, raised figures, wrapped lines and hyphens."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff"
"""Scripts that put no space between words: Thai, Lao, Burmese, Khmer, Japanese and Chinese."""
RIGHT_TO_LEFT = "\u0590-\u065f\u066e-\u06ef\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"
BULLET = r"[•◦▪■●○‣►➢\uf000-\uf0ff]"

_UNSPACED = re.compile(f"[{UNSPACED}\u3000-\u303f\uff00-\uffef]{{2}}")
# Only these are decomposed: full NFKC would also turn 10² into 102.
_PRESENTATION_FORMS = re.compile("[\u2f00-\u2fdf\ufb00-\ufdff\ufe70-\ufefc]+")
_INVISIBLE = re.compile(
    "[\0-\x08\x0e-\x1f\x7f-\x9f\xad\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff\ud800-\udfff]"
)
_LIST_ITEM = re.compile(rf"{BULLET}|[-*] |\d{{1,2}}[.)] ")
_RULE = re.compile(r"[-=_*~#+| ]{3,}")
_OVERFLOW = re.compile(r"^([^\W\d_]{5,})\n(?=([a-zà-ÿ]+)\b)", re.MULTILINE)
_BROKEN_WORD = re.compile(r"\b([^\W\d_]+) ?[-‐]\n([^\W\d_]+)")
_RAISED = str.maketrans(
    "0123456789+-−–=()abcdefghijklmnoprstuvwxyz", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁼⁽⁾ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿᵒᵖʳˢᵗᵘᵛʷˣʸᶻ"
)
_LOWERED = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_RAISED_WORD = re.compile(r"(?:st|nd|rd|th|[eè]me|e?re?)\W*|.*[A-Za-z]{3}.*|\[.*\]")


def tidy(text: str) -> str:
    """Plain letters and single spaces, with line ends kept."""
    # Soft hyphens at line ends, and the colour codes in text saved from a terminal.
    text = re.sub(r"\xad[ \t]*\n|\x1b\[[\d;]*[A-Za-z]", "", text)
    text = _PRESENTATION_FORMS.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text)
    lines = (_INVISIBLE.sub("", line) for line in text.splitlines())
    return unicodedata.normalize("NFC", "\n".join(" ".join(line.split()) for line in lines))


def one_line(text: str) -> str:
    return " ".join(tidy(text).split())


def raised(text: str) -> str:
    """Set level with the line, 10⁶ would become the false figure 106. "4th" is as it was."""
    return text if _RAISED_WORD.fullmatch(text) else text.translate(_RAISED)


def lowered(text: str) -> str:
    return text.translate(_LOWERED)


def join_lines(lines: Iterable[str]) -> str:
    pieces: list[str] = []
    for line in filter(None, lines):
        if pieces:
            last = pieces[-1]
            hyphenated = last[-1] in "-‐–" and last[-2:-1].isalnum()
            if not hyphenated and not _UNSPACED.fullmatch(last[-1] + line[0]):
                pieces.append(" ")
        pieces.append(line)
    return "".join(pieces)


def unwrap(text: str) -> str:
    """One line for each paragraph, heading or list item, with blank lines between them."""
    lines = ["" if _RULE.fullmatch(line) else line for line in text.split("\n")]
    widths = sorted(len(line) for line in lines if line)
    full_width = widths[len(widths) * 3 // 4] if widths else 0
    paragraphs: list[list[str]] = [[]]
    for previous, line in zip(["", *lines], lines, strict=False):
        ended_early = len(previous) < 0.7 * full_width and not previous.endswith((",", "-"))
        if not previous or _LIST_ITEM.match(line) or (ended_early and not line[:1].islower()):
            paragraphs.append([])
        paragraphs[-1].append(re.sub(f"^{BULLET} ?", "", line))
    return "\n\n".join(filter(None, map(join_lines, paragraphs)))


class Hyphens:
    """Joins words split at a line's end. The rest of the document tells which hyphens are real."""

    def __init__(self) -> None:
        self._words = Counter[str]()
        self._compounds = Counter[tuple[str, str]]()
        self._prefixes = {"self", "well", "non"}
        self._breaks_words = False

    def learn(self, text: str) -> None:
        unbroken = re.sub(r"\S*[-‐]\s\S*", " ", text).lower()
        self._words.update(re.findall(r"[^\W\d_]+", unbroken))
        compounds = re.findall(r"\b(?=([^\W\d_]+)[-‐]([^\W\d_]+))", unbroken)
        self._compounds.update(compounds)
        self._prefixes.update(head for head, _ in compounds if len(head) > 3)

    def joined(self, lines: list[str]) -> str:
        if any(line.endswith(("-", "‐")) for line in lines):
            lines = _BROKEN_WORD.sub(self._mend, "\n".join(lines)).split("\n")
        return join_lines(lines)

    def in_cell(self, lines: list[str]) -> str:
        """A cell that is too narrow for a word breaks it with no hyphen."""

        def mend(match: re.Match[str]) -> str:
            return match[1] if self._words[(match[1] + match[2]).lower()] else match[0]

        return self.joined(_OVERFLOW.sub(mend, "\n".join(lines)).split("\n"))

    def _mend(self, match: re.Match[str]) -> str:
        words, head, tail = self._words, match[1].lower(), match[2].lower()
        if tail in ("and", "or", "und", "oder") and not words[head + tail]:
            return f"{match[1]}- {match[2]}"
        if words[head + tail] or self._compounds[head, tail]:
            keep = self._compounds[head, tail] > words[head + tail]
            self._breaks_words |= not keep
        else:
            both_words = all(len(part) > 2 and words[part] for part in (head, tail))
            both_words |= min(len(head), len(tail)) > 5 and not self._breaks_words
            capital = match[2][0].isupper() and not match[1].isupper()
            keep = both_words or capital or (head in self._prefixes and len(tail) > 4)
        return match[1] + "-" * keep + match[2]
