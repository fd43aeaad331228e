"""Word files. Mammoth reads them, once what it would miss has been written out or removed."""

import io
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import mammoth  # type: ignore[import-untyped]
from lxml import etree  # type: ignore[import-untyped]

from disputa.documents.about import Declared
from disputa.documents.cleaning import raised
from disputa.documents.markup import Contents, fraction, paragraphs_of
from disputa.documents.numbering import Count, Level

Element = Any

_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_M = "{http://schemas.openxmlformats.org/officeDocument/2006/math}"
_TEXT_PART = re.compile(r"word/(?:document\d*|footnotes|endnotes)\.xml")
_UNSEEN = ("vanish", "strike", "dstrike")
_DEEPEST_STYLE = 20
_LEVELS = 9
_STYLE_MAP = "\n".join(
    [
        "p[style-name='Title'] => h1:fresh",
        *(f"p.Outline{n} => h{min(n + 2, 6)}:fresh" for n in range(_LEVELS)),
    ]
)


def read_word(path: Path) -> Contents:
    with zipfile.ZipFile(path) as archive:
        parts = {n: archive.read(n) for n in archive.namelist() if n.endswith((".xml", ".rels"))}

    def parsed(name: str) -> Element:
        return etree.fromstring(
            parts.get(name, b"<none/>"), etree.XMLParser(resolve_entities=False)
        )

    styles = _Styles(parsed("word/styles.xml"))
    lists = _Lists(parsed("word/numbering.xml"), styles)
    # Their numbers are in the text by now, and mammoth would add its own.
    parts["word/numbering.xml"] = f'<w:numbering xmlns:w="{_W[1:-1]}"/>'.encode()
    for name in filter(_TEXT_PART.fullmatch, parts):
        root = parsed(name)
        _write_out(root, styles, lists)
        parts[name] = etree.tostring(root)
    plain = io.BytesIO()
    with zipfile.ZipFile(plain, "w") as archive:
        for name, data in parts.items():
            archive.writestr(name, data)
    html = mammoth.convert_to_html(
        plain, style_map=_STYLE_MAP, include_embedded_style_map=False, convert_image=lambda _: []
    ).value
    core = {etree.QName(each).localname: each.text or "" for each in parsed("docProps/core.xml")}
    declared = Declared(
        core.get("title", ""), [core.get("creator", "")], "", core.get("created", "")
    )
    return paragraphs_of(html), declared


def _value(element: Element, *path: str) -> str | None:
    """An element that has no value says "on"."""
    found = None if element is None else element.find("/".join(_W + name for name in path))
    return None if found is None else str(found.get(f"{_W}val", "on"))


class _Styles:
    def __init__(self, root: Element) -> None:
        self._styles = {style.get(f"{_W}styleId"): style for style in root.iter(f"{_W}style")}

    def of_paragraph(self, paragraph: Element, *path: str) -> str | None:
        style = _value(paragraph, "pPr", "pStyle")
        return _value(paragraph, "pPr", *path) or self.value(style, "pPr", *path)

    def of_run(self, run: Element, name: str) -> str | None:
        paragraph = next(run.iterancestors(f"{_W}p"), None)
        styles = _value(run, "rPr", "rStyle"), _value(paragraph, "pPr", "pStyle")
        inherited = (self.value(style, "rPr", name) for style in styles)
        return _value(run, "rPr", name) or next(filter(None, inherited), None)

    def value(self, name: str | None, *path: str) -> str | None:
        for _ in range(_DEEPEST_STYLE):
            if (style := self._styles.get(name)) is None:
                break
            if found := _value(style, *path):
                return found
            name = _value(style, "basedOn")
        return None

    def outline_level(self, paragraph: Element) -> int:
        style = _value(paragraph, "pPr", "pStyle") or ""
        named = re.fullmatch(r"(?i)heading ?([1-9])", self.value(style, "name") or style)
        return int(
            self.of_paragraph(paragraph, "outlineLvl") or (int(named[1]) - 1 if named else _LEVELS)
        )


class _Lists:
    def __init__(self, root: Element, styles: _Styles) -> None:
        self._styles = styles
        self._lists = {each.get(f"{_W}numId"): each for each in root.iter(f"{_W}num")}
        self._kinds = {e.get(f"{_W}abstractNumId"): e for e in root.iter(f"{_W}abstractNum")}
        self._counts: dict[Element, Count] = defaultdict(Count)
        self._begun: set[tuple[Element, int]] = set()

    def label(self, paragraph: Element) -> str:
        listing = self._lists.get(self._styles.of_paragraph(paragraph, "numPr", "numId"))
        kind = self._kinds.get(_value(listing, "abstractNumId"))
        if linked := self._styles.value(_value(kind, "numStyleLink"), "pPr", "numPr", "numId"):
            kind = self._kinds.get(_value(self._lists.get(linked), "abstractNumId"))
        if kind is None or listing is None:
            return ""
        depth = int(self._styles.of_paragraph(paragraph, "numPr", "ilvl") or 0)
        defined = {
            e.get(f"{_W}ilvl"): e for holder in (kind, listing) for e in holder.iter(f"{_W}lvl")
        }
        levels = [_level(defined.get(str(at))) for at in range(_LEVELS)]
        # Lists of one kind count on from each other, unless one is told to start again.
        override = listing.find(f"{_W}lvlOverride[@{_W}ilvl='{depth}']")
        start = None if (listing, depth) in self._begun else _value(override, "startOverride")
        self._begun.add((listing, depth))
        return self._counts[kind].label(levels, depth, int(start) if start else None)


def _level(defined: Element) -> Level:
    style = _value(defined, "numFmt") or "decimal"
    pattern = None if defined is None or style == "bullet" else defined.find(f"{_W}lvlText")
    text = "" if pattern is None else pattern.get(f"{_W}val", "")
    return Level(text, style, int(_value(defined, "start") or 1))


def _write_out(root: Element, styles: _Styles, lists: _Lists) -> None:
    for run in list(root.iter(f"{_W}r")):
        if any(styles.of_run(run, name) not in (None, "0", "false", "off") for name in _UNSEEN):
            run.getparent().remove(run)
            continue
        is_raised = styles.of_run(run, "vertAlign") == "superscript"
        for text in run.iter(f"{_W}t") if is_raised else ():
            text.text = raised(text.text or "")
        # What is switched off here would be taken for on.
        etree.strip_elements(run, f"{_W}strike", f"{_W}vertAlign")
    for name in ("oMathPara", "oMath"):
        for equation in list(root.iter(_M + name)):
            equation.getparent().replace(equation, _run(_formula(equation)))
    for paragraph in root.iter(f"{_W}p"):
        if paragraph.find(f"{_W}pPr/{_W}rPr/{_W}del") is not None:
            continue
        label, level = lists.label(paragraph), styles.outline_level(paragraph)
        properties = paragraph.find(f"{_W}pPr")
        if label and paragraph.find(f".//{_W}t") is not None:
            paragraph.insert(properties is not None, _run(label))
        if level < _LEVELS:
            etree.strip_elements(properties, f"{_W}pStyle")
            etree.SubElement(properties, f"{_W}pStyle", {f"{_W}val": f"Outline{level}"})


def _run(text: str) -> Element:
    run = etree.Element(f"{_W}r")
    etree.SubElement(run, f"{_W}t").text = text
    return run


def _formula(element: Element) -> str:
    """On one line, as it would be typed."""

    def parts(name: str) -> Iterator[str]:
        return map(_formula, element.findall(_M + name))

    def part(name: str) -> str:
        return "".join(parts(name))

    def sign(name: str, default: str) -> str:
        given = element.find(f"*/{_M}{name}")
        return default if given is None else str(given.get(f"{_M}val", ""))

    power, index = part("sup"), part("sub")
    scripts = f"_{index}" * bool(index) + (
        raised(power) if re.fullmatch(r"[-−+]?\d*|n", power) else f"^({power})"
    )
    match element.tag.removeprefix(_M):
        case "t":
            return str(element.text or "")
        case "f":
            return fraction(part("num"), part("den"))
        case "sSup" | "sSub" | "sSubSup":
            return part("e") + scripts
        case "rad":
            return f"{raised(part('deg'))}√({part('e')})"
        case "d":
            return sign("begChr", "(") + sign("sepChr", "|").join(parts("e")) + sign("endChr", ")")
        case "nary":
            return f"{sign('chr', '∫')}{scripts} {part('e')}"
        case "func":
            return f"{part('fName')} {part('e')}"
        case "m" | "mr" | "eqArr" | "oMathPara" | "limLow" | "limUpp":
            return ", ".join(filter(None, map(_formula, element)))
    return "" if element.tag == f"{_W}del" else "".join(map(_formula, element.iterchildren("*")))
