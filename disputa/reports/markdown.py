"""A run as Markdown."""

import re
from collections.abc import Iterator
from dataclasses import replace

from disputa.records.cards import Card
from disputa.records.marks import inline, mark_of
from disputa.records.run import RunRecord
from disputa.records.turns import Citation, Claim, Sourced, Turn
from disputa.records.versions import Document
from disputa.reports import check
from disputa.reports.brief import brief_sections, question_sections
from disputa.reports.labels import coaching_lines, evidence_line, turn_heading
from disputa.reports.method import method_sections
from disputa.reports.refinement import (
    change_sections,
    conclusions,
    ledger_lines,
    score_table,
    score_text,
)
from disputa.reports.sections import Item, Section
from disputa.text.printable import printable

_INLINE = re.compile(r"[\\`*_<]|!(?=\[)|(?<=\])[(:]|&(?=#?\w+;)")
_LINE_START = re.compile(r"^(\s*)([#>=~|+-])", re.MULTILINE)


def plain(text: str) -> str:
    """`text` escaped, so that a viewer shows it as written: no HTML, link, image or heading."""
    return _LINE_START.sub(r"\1\\\2", _INLINE.sub(r"\\\g<0>", printable(text)))


def one_line(text: str) -> str:
    return plain(" ".join(text.split()))


def to_markdown(run: RunRecord) -> str:
    if run.kind == "check" and run.settings:
        return _check(run)
    parts = [f"# {one_line(run.topic)}", f"Run {run.id}, {run.status}. {run.usage}."]
    if run.kind == "case" and run.settings:
        parts.insert(1, f"The case for the {run.settings['side']}.")
    parts += _sections([*brief_sections(run), *question_sections(run.questions)])
    if run.verdict or run.questions:
        parts.append("## Appendix: the transcript")
    parts += [_turn(turn, titled=run.kind == "case") for turn in run.turns]
    parts += _refinement(run.documents) if run.documents else []
    parts += _sections(method_sections(run.verdict))
    parts += ["## Cards", *map(_card, run.cards)] if run.cards else []
    return "\n\n".join(parts) + "\n"


def _sections(sections: list[Section]) -> Iterator[str]:
    def line(item: Item) -> str:
        label = f"**{one_line(item.label)}:** " if item.label else ""
        return label + one_line(str(replace(item, label="")))

    for section in sections:
        items = "\n".join(f"{bullet} {line(item)}" for bullet, item in section.listed())
        title = f"## {one_line(section.title)}"
        yield from filter(None, [title, *map(plain, section.paragraphs), items])


def _check(run: RunRecord) -> str:
    """The text comes first and as it was, so that it is still the writer's document."""
    text = check.with_marks(
        run,
        lambda note: f" [**{mark_of(note.claim)}**, note {note.n}]",
        escape=plain if check.is_extracted(run) else printable,
    )
    counts = ", ".join(f"**{mark}**: {count:,}" for mark, count in check.counts(run.claims))
    parts = [
        text.rstrip("\n"),
        "---",
        "## Notes from the check",
        f"{check.headline(run)} {counts}".strip(),
        *map(_note, check.notes(run)),
        *_sections(question_sections(run.questions)),
        f"*{one_line(check.method(run))}*",
    ]
    return "\n\n".join(parts) + "\n"


def _note(note: check.Note) -> str:
    claim = note.claim
    heading = f"**Note {note.n}.** {_mark(claim)}: “{one_line(check.claim_text(claim))}”"
    listed = "\n".join(f"- {one_line(detail)}" for detail in check.details(claim))
    return f"{heading}\n\n{listed}".strip()


def _refinement(documents: list[Document]) -> Iterator[str]:
    def cell(text: str) -> str:
        return one_line(text).replace("|", "\\|")

    header, *rows = ([cell(text) for text in row] for row in score_table(documents))
    table = (header, ["---"] * len(header), *rows)
    yield "\n".join(f"| {' | '.join(row)} |" for row in table)
    yield from map(one_line, conclusions(documents, paths=False))
    yield from _sections(change_sections(documents))
    for document in documents:
        yield f"## {document.id} ({one_line(document.model)})"
        for version in document.versions:
            yield f"### Round {version.round}: {score_text(version)}"
            notes = [*ledger_lines(version), *(f"Flag: {flag}" for flag in version.flags)]
            yield from ["\n".join(f"- {one_line(note)}" for note in notes)] if notes else []
            yield (
                _fenced(version.diff, "diff") if version.diff else _fenced(version.text, "markdown")
            )
            yield from ["\n".join(map(_citation, version.citations))] if version.citations else []
            for critique in version.critiques:
                score = "no score" if critique.score is None else f"{critique.score:g}"
                said = plain(critique.error or critique.comments)
                yield f"**{critique.critic}, {score}:** {said}"


def _fenced(text: str, language: str) -> str:
    text = printable(text)
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"


def _card(card: Card) -> str:
    quote = f"“{one_line(inline(card.quote))}”"
    claim = "" if card.claim == card.quote else f"{one_line(inline(card.claim))}\n\n> "
    return f"**{card.id}**, {card.side}: {claim}{quote} ({one_line(inline(card.place))})"


def _turn(turn: Turn, titled: bool) -> str:
    """A case's parts are `titled`, in the place of a speaker's name."""
    if turn.model is None and turn.side is None:
        return f"*{one_line(turn.speaker)}: {one_line(turn.text)}*"
    notes = [*map(_citation, turn.citations), *map(_claim, turn.claims)]
    notes += [f"- Flag: {one_line(flag)}" for flag in turn.flags]
    notes += [f"- Coach: {one_line(line)}" for line in coaching_lines(turn)]
    heading = f"### {turn.n}. {one_line(turn.speaker)} ({one_line(turn_heading(turn))})"
    heading = f"## {one_line(turn.speaker)}" if titled else heading
    return "\n\n".join(filter(None, (heading, plain(turn.text), "\n".join(notes))))


def _citation(citation: Citation) -> str:
    quote = f": “{one_line(citation.quote)}”" if citation.quote else ""
    return f"- \\[{citation.marker}] {one_line(inline(citation.place))}, {_mark(citation)}{quote}"


def _claim(claim: Claim) -> str:
    evidence = f": {one_line(line)}" if (line := evidence_line(claim)) else ""
    return f"- “{one_line(inline(claim.text))}”, {_mark(claim)}{evidence}"


def _mark(found: Sourced) -> str:
    mark = mark_of(found)
    return f"**{mark}**" + (f" ({one_line(mark.reason)})" if mark.reason else "")
