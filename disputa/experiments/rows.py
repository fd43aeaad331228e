"""Rows from a file as people save it: lines of text, CSV, TSV, JSON or JSON lines."""

import csv
import io
import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from disputa.errors import UsageError
from disputa.records.events import Emit, Notice
from disputa.text.files import read_text

_DELIMITERS = ",;\t|"
_EXCEL_HINT = re.compile(r'\A"?sep=(.)"?\n', re.IGNORECASE)
# Markdown's fences and a terminal's colours.
_PASTED = re.compile(r"(?m)^```\w*$|\x1b\[[\d;]*m")
_MOST_TITLE_LINES = 10
_MOST_NAMED = 10
_MOST_MEGABYTES = 50
_BULLET = re.compile(r"^(?:\d{1,4}[.)]|[-*•])\s+")
_ONE_QUOTED_CELL = re.compile(r'"((?:[^"]|"")*)"')


class Row(NamedTuple):
    place: str
    text: str
    fields: dict[str, Any]
    """Its columns, by their names in lower case."""


def read_rows(path: Path, names: Sequence[str], emit: Emit) -> list[Row]:
    """`names` are what the column of the text may be called, the usual one first."""
    content, suffix = _PASTED.sub("", read_text(path, _MOST_MEGABYTES)), path.suffix.lower()
    if suffix in (".json", ".jsonl", ".ndjson") or content.lstrip().startswith(('{"', "[{")):
        found = _from_json(content, path)
    elif suffix in (".csv", ".tsv") or _header(content.lstrip().partition("\n")[0], names):
        found = _from_table(content, path, names)
    else:
        found = _from_lines(content, names)

    rows, without = [], []
    for place, item in found:
        given = item if isinstance(item, dict) else {names[0]: item}
        fields = {_column(name): value for name, value in given.items()}
        text = next((fields[name] for name in names if name in fields), None)
        if not isinstance(text, str):
            raise UsageError(f"{path}, {place}: give it a `{names[0]}`, as text.")
        if text.strip():
            text = " ".join(text.encode(errors="replace").decode().split())
            rows.append(Row(f"{path}, {place}", text, fields))
        elif any(str(value).strip() for value in fields.values()):
            without.append(place)
    if not rows:
        raise UsageError(f"{path} holds no {names[0]}. Write one on each line.")
    if without:
        places = ", ".join(without[:_MOST_NAMED]) + " and more" * (len(without) > _MOST_NAMED)
        emit(Notice(text=f"{path} has no {names[0]} in {places}; left out.", level="warning"))
    return rows


def _column(name: str) -> str:
    return name.strip(' "\ufeff\xa0').casefold().replace(" ", "_")


def _from_json(content: str, path: Path) -> list[tuple[str, Any]]:
    """Any run of values, so that lines, an array and indented objects all read alike."""
    decoder, found, at, line = json.JSONDecoder(), [], 0, 1
    gap = re.compile(r"[\s,\ufeff]*")
    while (start := next(gap.finditer(content, at)).end()) < len(content):
        line += content.count("\n", at, start)
        try:
            value, at = decoder.raw_decode(content, start)
        except (ValueError, RecursionError) as error:
            raise UsageError(f"{path} is not valid JSON: {error}.") from None
        if isinstance(value, list):
            found += [(f"item {n}", item) for n, item in enumerate(value, 1)]
        else:
            found.append((f"line {line}", value))
        line += content.count("\n", start, at)
    return found


def _from_lines(content: str, names: Sequence[str]) -> list[tuple[str, Any]]:
    lines = [(n, line.strip()) for n, line in enumerate(content.split("\n"), 1)]
    return [
        (f"line {n}", _unquoted(_BULLET.sub("", line)))
        for n, line in lines
        if not line.startswith("# ") and _column(line).rstrip("s:") not in names
    ]


def _unquoted(line: str) -> str:
    cell = _ONE_QUOTED_CELL.fullmatch(line)
    return cell[1].replace('""', '"') if cell else line


def _header(content: str, names: Sequence[str]) -> tuple[int, str] | None:
    """Its line, from 0, and its delimiter. Titles and notes may stand above it."""
    found = [
        (names.index(cell), number, delimiter)
        for number, line in enumerate(content.split("\n")[:_MOST_TITLE_LINES])
        for delimiter in _DELIMITERS
        for cell in map(_column, line.split(delimiter))
        if delimiter in line and cell in names
    ]
    return min(found)[1:] if found else None


def _from_table(content: str, path: Path, names: Sequence[str]) -> list[tuple[str, Any]]:
    content = _EXCEL_HINT.sub("\n", content)
    if (found := _header(content, names)) is None:
        return _one_column(content, path, names)
    above, delimiter = found
    content = "\n" * above + content.split("\n", above)[-1]
    (_, header), *rows = _cells(content, delimiter, path)
    for line, cells in rows:
        if any(cell.strip() for cell in cells[len(header) :]):
            raise UsageError(
                f"{path}, line {line} has more cells than the header. "
                f"Put quotes round text that holds a '{delimiter}'."
            )
    blank = dict.fromkeys(header, "")
    return [
        (f"line {line}", blank | dict(zip(header, cells, strict=False)))
        for line, cells in rows
        if cells != header
    ]


def _one_column(content: str, path: Path, names: Sequence[str]) -> list[tuple[str, Any]]:
    """Here a comma is part of the text, unless every line is parted alike."""
    for delimiter in _DELIMITERS:
        parted = re.compile(rf"{re.escape(delimiter)}(?! )")
        lines = [_ONE_QUOTED_CELL.sub("", line) for line in content.split("\n") if line.strip()]
        if len(lines) > 1 and all(map(parted.search, lines)):
            raise UsageError(f"{path} has several columns. Head the right one `{names[0]}`.")
    # A quoted cell may hold line breaks.
    joined = re.sub(
        rf"(?m)^{_ONE_QUOTED_CELL.pattern}$", lambda cell: cell[0].replace("\n", " "), content
    )
    return _from_lines(joined, names)


def _cells(content: str, delimiter: str, path: Path) -> list[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(content), delimiter=delimiter, skipinitialspace=True)
    try:
        return [(reader.line_num, cells) for cells in reader if any(map(str.strip, cells))]
    except csv.Error as error:
        raise UsageError(f"{path}, line {reader.line_num} is not valid CSV: {error}.") from None
