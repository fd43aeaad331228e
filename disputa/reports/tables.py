"""Results as flat rows, for spreadsheets and for pandas."""

import csv
import io
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, get_args, get_origin

from pydantic import BaseModel

from disputa.records.experiments import ComparisonRecord, TournamentRecord
from disputa.records.run import RunHeading, RunRecord
from disputa.records.turns import Citation, Claim, Turn
from disputa.records.usage import Usage
from disputa.text.printable import printable

Row = dict[str, Any]
_VERSION_FIELDS = ("round", "text", "file", "score", "score_without_author")
_TURN_LISTS = ("points", "citations", "claims")
_FORMULA_STARTS = tuple("=+-@＝＋－＠")


class Table(NamedTuple):
    rows: list[Row]
    fixed_columns: list[str]
    """Those that do not depend on a run's settings."""

    @property
    def columns(self) -> list[str]:
        found = dict.fromkeys(column for row in self.rows for column in row)
        return list(found or self.fixed_columns)


def _columns(kind: Any, *path: str, without: Sequence[str] = ()) -> list[str]:
    """The keys that `flat` gives for a value of this type."""
    if get_origin(kind) is dict:
        keys, value = get_args(kind)
        parts = dict.fromkeys(get_args(keys), value)
    elif isinstance(kind, type) and issubclass(kind, BaseModel):
        parts = {name: field.annotation for name, field in kind.model_fields.items()}
    else:
        return ["_".join(path)]
    kept = (name for name in parts if name not in without)
    return [column for name in kept for column in _columns(parts[name], *path, name)]


def flat(data: Row, prefix: str = "") -> Row:
    """`{"usage": {"tokens": 1}}` becomes `{"usage_tokens": 1}`."""
    row: Row = {}
    for key, value in data.items():
        row |= flat(value, f"{prefix}{key}_") if isinstance(value, dict) else {prefix + key: value}
    return row


def _runs(run: RunRecord) -> Iterator[Row]:
    citations = [citation for turn in run.turns for citation in turn.citations]
    options = {k: v for k, v in run.settings.items() if isinstance(v, str | int | float | None)}
    if isinstance(format := run.settings.get("format"), dict):
        options["format"] = format["name"]
    yield flat(
        run.model_dump(include={*RunHeading.model_fields, "usage"} - {"format"})
        | {
            "winner": run.verdict and run.verdict.winner,
            "turns": len(run.turns),
            "citations": len(citations),
            "verified": sum(citation.status == "verified" for citation in citations),
            "settings": options,
        }
    )


def _turns(run: RunRecord) -> Iterator[Row]:
    for turn in run.turns:
        counts = {"words": len(turn.text.split()), "citations": len(turn.citations)}
        yield {"run": run.id} | turn.model_dump(exclude=set(_TURN_LISTS)) | counts


def _said(run: RunRecord, turn: Turn | None) -> Row:
    whose = {"side": turn and turn.side, "model": turn and turn.model}
    return {"run": run.id, "turn": turn and turn.n} | whose


def _citations(run: RunRecord) -> Iterator[Row]:
    return (_said(run, turn) | each.model_dump() for turn in run.turns for each in turn.citations)


def _claims(run: RunRecord) -> Iterator[Row]:
    yield from (_said(run, None) | each.model_dump() for each in run.claims)
    yield from (_said(run, turn) | each.model_dump() for turn in run.turns for each in turn.claims)


def _versions(run: RunRecord) -> Iterator[Row]:
    for document in run.documents:
        whose = {"run": run.id, "document": document.id, "model": document.model}
        for version in document.versions:
            kept = version.model_dump(include=set(_VERSION_FIELDS))
            yield whose | kept | {"best": version.round == document.best}


RUN_TABLES: dict[str, tuple[Callable[[RunRecord], Iterable[Row]], list[str]]] = {
    "runs": (
        _runs,
        [
            *_columns(RunHeading, without=["format"]),
            *_columns(Usage, "usage"),
            *("winner", "turns", "citations", "verified"),
        ],
    ),
    "turns": (_turns, ["run", *_columns(Turn, without=_TURN_LISTS), "words", "citations"]),
    "citations": (_citations, ["run", "turn", "side", "model", *_columns(Citation)]),
    "claims": (_claims, ["run", "turn", "side", "model", *_columns(Claim)]),
    "versions": (_versions, ["run", "document", "model", *_VERSION_FIELDS, "best"]),
}


def run_table(runs: Iterable[RunRecord], name: str) -> Table:
    rows_of, columns = RUN_TABLES[name]
    return Table([row for run in runs for row in rows_of(run)], columns)


def experiment_tables(result: TournamentRecord | ComparisonRecord) -> dict[str, Table]:
    """The main one first."""

    def table(name: str) -> Table:
        [kind] = get_args(type(result).model_fields[name].annotation)
        return Table([flat(each.model_dump()) for each in getattr(result, name)], _columns(kind))

    names = (
        ("ratings", "runs") if isinstance(result, TournamentRecord) else ("methods", "questions")
    )
    return {name: table(name) for name in names}


def to_csv(table: Table) -> str:
    """With a byte order mark, without which Excel garbles accents."""
    columns, text = table.columns, io.StringIO()
    cells = ([row.get(column) for column in columns] for row in table.rows)
    lines: list[Sequence[object]] = [columns, *cells]
    # All text is quoted, or a semicolon would start a cell where that is the separator.
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows([_inert(cell) for cell in line] for line in lines)
    return f"\ufeff{text.getvalue()}"


def _inert(cell: object) -> object:
    """A spreadsheet runs text that begins like a formula, unless an apostrophe comes first."""
    if isinstance(cell, list):
        cell = json.dumps(cell, ensure_ascii=False)
    if not isinstance(cell, str):
        return cell
    text = printable(cell)
    return f"'{text}" if text[:1].isspace() or text.startswith(_FORMULA_STARTS) else text
