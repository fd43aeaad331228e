"""A document's own abbreviations, which a small model cannot guess."""

import re
from collections.abc import Iterator, Mapping, Sequence

from disputa.records.turns import Passage
from disputa.retrieval.library import Library

_DEFINED = re.compile(r" \(([A-Z][A-Za-z]{0,4}[A-Z])[);,]")
_USED = re.compile(r"(?<![\w(])[A-Z][A-Za-z]{0,4}[A-Z]\b")
_PASSAGES = 60


def terms_in(text: str) -> Iterator[tuple[str, str]]:
    """Each abbreviation that it spells out, with what that stands for."""
    for found in _DEFINED.finditer(text):
        short, before = found[1], text[: found.start()].split()[-2 * len(found[1]) :]
        spelling = re.compile(r"[^(),.;]*?".join(short) + "[^(),.;]*", re.IGNORECASE)
        endings = (" ".join(before[-n:]) for n in range(1, len(before) + 1))
        if long := next(filter(spelling.fullmatch, endings), None):
            yield short, long


def glossary(passages: Sequence[Passage]) -> dict[str, str]:
    """An earlier passage's spelling wins over a later one's."""
    return dict(each for passage in passages[::-1] for each in terms_in(passage.text))


def terms_of(library: Library, source: str) -> dict[str, str]:
    return glossary(library.openings([source], _PASSAGES))


def spelt_out(text: str, terms: Mapping[str, str], keep: str = "") -> str:
    """Those that `keep` uses stay as they are."""
    kept = _USED.findall(keep)
    return _USED.sub(lambda m: m[0] if m[0] in kept else terms.get(m[0], m[0]), text)
