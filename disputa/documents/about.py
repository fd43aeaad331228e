"""A document's title, authors and year. What it shows outweighs what its file declares."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from disputa.documents.cleaning import one_line
from disputa.documents.pages import TITLE, Paragraph
from disputa.documents.sections import named_part
from disputa.records.turns import About, shortened
from disputa.text.words import words

_JUNK = re.compile(
    r"(?i)microsoft \w+ - |\.(?:docx?|pdf|pptx?|xlsx?|od[tp]|rtf|txt|html?|indd|qx[dp]|tex|dvi)\b"
    r"|^[a-z]:\\|^\S*[_/\\]\S*$|^\S*\d\S*$|^[\W\d]*$|\btemplate\b|^doi\b"
    r"|^\W*(?:(?:untitled|unknown|no|new|blank|word|powerpoint|scanned|final|draft|document"
    r"|dokument|presentation|präsentation|slide|folie|title|layout|page|index|home|book|cover"
    r"|print|copy|of|v|original|research|systematic|review|article|open|access)[\W\d]*)+$"
)
_JOURNAL_LABEL = re.compile(r"(?i)^(?:\w+ ){1,2}open access (?=\w)")
_FIRST_SECTION = re.compile(
    r"(?i)(?:chapter|part|section) \w+\b.*|\d{1,2}[.)]?[\d.]* .*"
    r"|introduction|abstract|(?:executive )?summary|overview|background"
)
_NAME = re.compile(r"(?:[A-ZÀ-Þ][\w'’.-]* (?:(?:van|von|der|de|la|da|bin) )*){1,6}[A-ZÀ-Þ][\w'’-]+")
_BETWEEN_NAMES = re.compile(r"\s*(?:[,;&·*†‡⁰¹²³⁴-⁹]|\d|\band\b)+\s*")
_BYLINE = re.compile(r"(?i)(?:(?:written |prepared )?by:?|authors?:|from:) (.+)")
_NO_PERSON = re.compile(
    r"(?i)\b(?:report|review|study|paper|summary|universit\w+|department|institute|office|draft"
    r"|research|analysis|safety|policy|user|admin\w*|owner|unknown|author)\b"
)
_YEAR = r"((?:1[89]|20)\d\d)"
_MONTH = (
    r"(?:jan|feb|m[aä]r|apr|ma[iy]|ju[nl]|aug|sep|o[ck]t|nov|de[cz]|spring|summer|autumn|winter)"
)
_DATE = rf"(?:\d\d?\w{{0,2}}\.? )?(?:{_MONTH}\w*\.?,? (?:\d\d?\w{{0,2}}(?:[–-]\d\d?)?,? )?)?{_YEAR}"
_PUBLISHED = re.compile(
    rf"(?i)(?:published(?: online)?|copyright|©|report date|^date)\W{{0,5}}"
    rf"(?:the authors?\S* )?{_DATE}"
)
_DATELINE = re.compile(rf"(?i)(?:^|[|•·,] ){_DATE}(?:-\d\d-\d\d)?$|\b(?={_MONTH}){_DATE}$")
_FRONT = 60
_TITLE_WITHIN = 8
_LONGEST_DATELINE = 80
_LONGEST_TITLE = 250
_MOST_AUTHORS = 30


class Declared(NamedTuple):
    """What a file's metadata says. Often it is left over from a template or another work."""

    title: str = ""
    authors: Sequence[str] = ()
    published: str = ""
    """The date of publication, and never that of the file."""
    created: str = ""
    curated: bool = False
    """Somebody filled it in for readers, as for a book or a web page."""


def describe(paragraphs: Sequence[Paragraph], declared: Declared, name: str) -> About:
    """`paragraphs` begin the document, and `name` is its file's."""
    front = [each for each in paragraphs[:_FRONT] if each.text]
    shown = " ".join(each.text for each in front)
    vocabulary = set(words(shown))
    at = next((n for n, each in enumerate(front[:_TITLE_WITHIN]) if _is_title(each)), None)
    title = one_line(declared.title)
    own = words(title)
    confirmed = sum(word in vocabulary for word in own) > 0.8 * len(own)
    if _JUNK.search(title) or (at is not None and not confirmed):
        title = front[at].text if at is not None else ""
    names = [one_line(name) for each in declared.authors for name in each.split(";")]
    authors = [
        name
        for name in names
        if words(name) and not _NO_PERSON.search(name)
        if declared.curated or (" " in name and set(words(name)) <= vocabulary)
    ]
    return About(
        title=shortened(_JOURNAL_LABEL.sub("", title), _LONGEST_TITLE) or None,
        authors=(authors or _byline(front, at))[:_MOST_AUTHORS],
        year=_year(front, declared, name),
    )


def _is_title(paragraph: Paragraph) -> bool:
    text = paragraph.text
    is_other = _JUNK.search(text) or _FIRST_SECTION.fullmatch(text) or named_part(text)
    return paragraph.level == TITLE and not is_other


def _byline(front: list[Paragraph], title_at: int | None) -> list[str]:
    for at, (text, level) in enumerate(front[: _TITLE_WITHIN + 2]):
        credited = _BYLINE.fullmatch(text)
        listed = [name for name in _BETWEEN_NAMES.split(credited[1] if credited else text) if name]
        names = [name for name in listed if _NAME.fullmatch(name) and not _NO_PERSON.search(name)]
        # Without "by", one name under the title cannot be told from a subtitle.
        follows_title = title_at == at - 1 and len(names) > 1 and level != TITLE
        if names and names == listed and (credited or follows_title):
            return names
    return []


def _year(front: list[Paragraph], declared: Declared, name: str) -> int | None:
    texts = [each.text for each in front]
    lines = [text for text in texts[: _FRONT // 3] if len(text) <= _LONGEST_DATELINE]
    created = re.search(_YEAR, declared.created)
    candidates = (
        re.search(_YEAR, declared.published),
        *map(_PUBLISHED.search, texts),
        *(_DATELINE.search(line) for line in lines if " | " not in line and ": " not in line),
        created if created and any(created[1] in text for text in (*texts, name)) else None,
    )
    return next((int(found[found.lastindex or 0]) for found in candidates if found), None)
