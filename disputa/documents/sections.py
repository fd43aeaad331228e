"""Which section each paragraph is in, and whether that is the body of the work."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise

from disputa.documents.pages import LOWEST_HEADING, TITLE, Page, Paragraph, Stretch
from disputa.records.turns import Part, shortened

_HEADINGS: dict[Part, str] = {
    "preface": r"preface|fore?word|dedication|disclaimer|introductory message|vorwort|geleitwort"
    r"|préface|avant-propos|pr[oó]logo|pref[aá]cio|prefazione|voorwoord"
    r"|(?:a )?(?:message|letter|note|word) from the .{3,50}|.{3,30}['’]s (?:message|foreword)",
    "acknowledgements": r"acknowledge?ments?|thanks|funding(?: sources?| statement)"
    r"|authors?['’]?s? contributions?|competing interests?|conflicts? of interests?"
    r"|about the authors?|danksagung|remerciements|agradecim\w+|ringraziamenti|dankwoord",
    "contents": r"(?:table of )?contents|list of (?:figures|tables|illustrations)|index"
    r"|inhalt|(?:inhalts|abbildungs|tabellen|stichwort)verzeichnis|table des matières|sommaire"
    r"|[ií]ndice|inhoud(?:sopgave)?|目次|目录|содержание",
    "references": r"(?:list of |selected? )?(?:references?|bibliography|sources)(?: list| cited)?"
    r"|(?:works|literature) cited|further reading|references and notes|notes and references"
    r"|literatur|(?:literatur|quellen)verzeichnis|quellen|bibliogra(?:ph|f)[ií][ae]|références"
    r"|refer[eê]ncias|referenties|参考文献|(?:список )?литератур[аы]",
}
_NUMBER = r"(?:(?:chapter|section|appendix) )?(?:[\d.]+|[A-Z]|[IVX]+)[.:)]? "
_NAMES = {
    part: re.compile(rf"\W*(?:{_NUMBER})?(?:{names})(?: \(?continued)?\W*", re.IGNORECASE)
    for part, names in _HEADINGS.items()
}
_YEAR = r"(?:1[89]|20)\d\d[a-z]?"
_ENTRY = re.compile(
    # "Lund, S. (2014). …", and "Lund S, Hemed M. … 2014;14:29".
    rf"[\W\d]*[^\W\d][^()]{{3,200}} \((?:{_YEAR}|n\.d\.)[^()]{{0,20}}\)[.,:] \S"
    rf"|[\W\d]*[A-Z][\w'’-]+,? (?:[A-Z]\.?[ -]?){{1,3}}[,;.:] .{{10,400}}\b{_YEAR}\b"
)
_MAY_BE_ENTRY = re.compile(rf"\b{_YEAR}\b|n\.d\.|https?:|www\.|doi|\bpp?\. ?\d|in press", re.I)
_LEADER = re.compile(r"(?:…|(?: ?\.){5}) ?(\d{1,4}|[ivxl]+|[A-Z]-\d+)$")
_ENTRIES_OF_A_LIST = 3
_LINES_OF_CONTENTS = 5
_SHORT_WORDS = 12
_LONGEST_SECTION = 80


class Sections:
    """Is given a document's pages in order."""

    def __init__(self) -> None:
        self._section: str | None = None
        self._part: Part = "body"
        self._has_title = self._is_past_title = False

    def page(
        self, paragraphs: list[Paragraph], number: int | None = None, label: str | None = None
    ) -> Page:
        stretches: list[Stretch] = []
        headings: list[str] = []
        for (section, part, is_heading), texts in groupby(self._placed(paragraphs), lambda p: p[1]):
            # Headings go with the text below them.
            headings += [text for text, _ in texts if text]
            if not is_heading:
                stretches.append(Stretch("\n\n".join(headings), number, label, section, part))
                headings = []
        if headings:
            last = Stretch("\n\n".join(headings), number, label, self._section, self._part)
            stretches.append(last)
        return Page(stretches, number, label)

    def _placed(
        self, paragraphs: list[Paragraph]
    ) -> Iterator[tuple[str, tuple[str | None, Part, bool]]]:
        listed = _listed([paragraph.text for paragraph in paragraphs])
        for at, (text, level) in enumerate(paragraphs):
            # A plain text has no marks of a heading, but "References" alone on a line is one.
            if is_heading := at not in listed and bool(level or named_part(text)):
                self._enter(text, level)
            self._has_title |= level == TITLE
            self._is_past_title |= self._has_title and level != TITLE
            yield text, (self._section, listed.get(at) or self._part_of(text), is_heading)

    def _enter(self, heading: str, level: int) -> None:
        if part := named_part(heading):
            self._part = part
        elif level != LOWEST_HEADING or self._part != "references":
            self._part = "body"
        # Chapters are often of the title's own rank.
        if level != TITLE or part or self._is_past_title:
            self._section = shortened(heading.rstrip(":"), _LONGEST_SECTION) or None

    def _part_of(self, text: str) -> Part:
        """Prose in a list is the body again, whose heading may have been missed."""
        if self._part == "references" and not _MAY_BE_ENTRY.search(text):
            return "body" if len(text.split()) > 2 * _SHORT_WORDS else "references"
        if self._part == "contents" and text.endswith((".", "。")):
            self._part = "body"
        return self._part


def named_part(heading: str) -> Part | None:
    short = len(heading) <= _LONGEST_SECTION and not heading.endswith(".")
    return next((part for part, name in _NAMES.items() if short and name.fullmatch(heading)), None)


def _listed(texts: list[str]) -> dict[int, Part]:
    """By their places, the paragraphs whose form shows them to be references or contents."""
    listed: dict[int, Part] = {}
    for is_entry, run in groupby(range(len(texts)), lambda at: bool(_ENTRY.match(texts[at]))):
        if is_entry and len(places := list(run)) >= _ENTRIES_OF_A_LIST:
            listed |= dict.fromkeys(places, "references")
    leaders = {at: found[1] for at, text in enumerate(texts) if (found := _LEADER.search(text))}
    if len(leaders) >= _LINES_OF_CONTENTS and _are_pages(leaders.values()):
        listed |= dict.fromkeys(leaders, "contents")
    return listed


def _are_pages(numbers: Iterable[str]) -> bool:
    """Tables of figures use leaders too, but only page numbers hardly ever fall."""
    arabic = [int(number) for number in numbers if number.isdecimal()]
    return sum(a > b for a, b in pairwise(arabic)) <= len(arabic) // 10
