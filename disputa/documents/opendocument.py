"""OpenDocument text, as LibreOffice and Google Docs save it."""

from collections import defaultdict
from html import escape
from pathlib import Path
from typing import Any

import odfdo
from lxml import etree  # type: ignore[import-untyped]

from disputa.documents.about import Declared
from disputa.documents.markup import Contents, paragraphs_of
from disputa.documents.numbering import STYLE_OF_FIRST, Count, Level
from disputa.documents.pages import Unreadable

Element = Any

_NOT_PROSE = frozenset(
    "tracked-changes annotation note-citation covered-table-cell hidden-text desc title number "
    "binary-data forms table-of-content-source".split()
)
_TAGS = {"p": "p", "table": "table", "table-header-rows": "thead", "table-row": "tr"}
_MOST_REPEATS = 200
_DEEPEST_STYLE = 20


def read_opendocument(path: Path) -> Contents:
    document = odfdo.Document(path)
    if b"encryption-data" in document.container.get_part("META-INF/manifest.xml"):  # type: ignore[union-attr,operator]
        raise Unreadable("it has a password; save it without one")
    content, styles = (
        etree.fromstring(part.serialize()) for part in (document.content, document.styles)
    )
    meta = document.meta
    declared = Declared(
        meta.title or "", [meta.initial_creator or ""], created=str(meta.creation_date)
    )
    writer = _Writer([styles, content])
    body = writer.html(content.find("{*}body"))
    return paragraphs_of(f"{body}<ol>{''.join(writer.notes)}</ol>"), declared


def _name(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def _attributes(element: Element) -> dict[str, str]:
    return {name.rpartition("}")[2]: value for name, value in element.items()}


class _Writer:
    def __init__(self, roots: list[Element]) -> None:
        def named(*kinds: str) -> dict[str | None, Element]:
            found = (each for root in roots for each in root.iter(*(f"{{*}}{k}" for k in kinds)))
            return {_attributes(each).get("name"): each for each in found}

        self._styles, self._list_styles = named("style"), named("list-style")
        self._outline = _levels(next(iter(named("outline-style").values()), ()))
        self._headings = Count()
        self._counts: dict[str | None, Count] = defaultdict(Count)
        self._label = ""
        self._lists: list[str | None] = []
        self.notes: list[str] = []

    def html(self, element: Element) -> str:
        name, given = _name(element), _attributes(element)
        look = self._look(given.get("style-name"))
        struck = look.get("text-line-through-style", "none") != "none"
        if name in _NOT_PROSE or struck or "none" in (look.get("display"), given.get("display")):
            return ""
        if name in ("s", "tab", "line-break"):
            return " "
        if name == "list":
            return self._list(element, given)
        if name == "list-item":
            style, start = self._lists[-1], given.get("start-value")
            levels = _levels(self._list_styles.get(style, ()))
            if len(element) and _name(element[0]) != "list":
                self._label = self._counts[style].label(
                    levels, len(self._lists) - 1, int(start) if start else None
                )
        label = ""
        if name in ("p", "h"):
            label, self._label = self._label, ""
        inner = escape(label) + self._inside(element)
        if name == "note":
            self.notes.append(f'<li id="footnote-{len(self.notes)}">{inner}</li>')
            return f"<sup>{len(self.notes)}</sup>"
        if name == "h" or look.get("is-title"):
            depth = int(given.get("outline-level", name == "h"))
            number = self._headings.label(self._outline, depth - 1) if depth and not label else ""
            return f"<h{min(depth + 1, 6)}>{escape(number)}{inner}</h{min(depth + 1, 6)}>"
        if name == "table-cell":
            columns, rows = (
                int(given.get(f"number-{each}-spanned", 1)) for each in ("columns", "rows")
            )
            repeats = min(int(given.get("number-columns-repeated", 1)), _MOST_REPEATS)
            return f"<td colspan={columns} rowspan={rows}>{inner}</td>" * repeats
        if look.get("font-weight") == "bold":
            inner = f"<b>{inner}</b>"
        position = look.get("text-position", "0").split()[0]
        tag = "sup" if position == "super" or position[0] in "123456789" else _TAGS.get(name)
        return f"<{tag}>{inner}</{tag}>" if tag else inner

    def _inside(self, element: Element) -> str:
        return escape(element.text or "") + "".join(
            self.html(e) + escape(e.tail or "") for e in element
        )

    def _list(self, element: Element, given: dict[str, str]) -> str:
        style = self._lists[-1] if self._lists else given.get("style-name")
        goes_on = given.get("continue-numbering") == "true" or "continue-list" in given
        if not (self._lists or goes_on):
            self._counts.pop(style, None)
        self._lists.append(style)
        inner = self._inside(element)
        self._lists.pop()
        return inner

    def _look(self, name: str | None) -> dict[str, str]:
        """A style's properties of text, with those that it inherits."""
        look: dict[str, str] = {}
        for _ in range(_DEEPEST_STYLE):
            if name == "Title":
                look["is-title"] = "true"
            if name is None or (style := self._styles.get(name)) is None:
                break
            for properties in style.findall("{*}text-properties"):
                look = _attributes(properties) | look
            name = _attributes(style).get("parent-style-name")
        return look


def _levels(style: Element) -> list[Level]:
    levels = []
    for depth, given in enumerate(map(_attributes, style), 1):
        form, shown = given.get("num-format", ""), int(given.get("display-levels", 1))
        numbers = ".".join(f"%{at}" for at in range(max(1, depth - shown + 1), depth + 1))
        pattern = given.get("num-prefix", "") + numbers + given.get("num-suffix", "")
        numerals = STYLE_OF_FIRST.get(form, "decimal") if form else "none"
        levels.append(Level(pattern * bool(form), numerals, int(given.get("start-value", 1))))
    return levels
