"""Showing in the terminal how a run ended."""

import time

from disputa.cli.options import print_json
from disputa.cli.terminal import Terminal
from disputa.records.marks import inline, mark_of
from disputa.records.run import RunRecord
from disputa.reports import check
from disputa.reports.brief import brief_sections, question_sections
from disputa.reports.method import method_sections
from disputa.reports.refinement import change_sections, conclusions, score_table
from disputa.reports.sections import Section

_CLAIMS_ON_A_SCREEN = 5


def show_outcome(run: RunRecord, terminal: Terminal) -> None:
    if run.kind == "check":
        _show_check(run, terminal)
    if run.kind == "case" and run.cards:
        terminal.show("Cards", "bold")
        for card in run.cards:
            lines = [inline(card.claim)] * (card.claim != card.quote) + [f"“{inline(card.quote)}”"]
            terminal.note(f"{card.id}  {card.side}, {inline(card.place)}")
            for line in lines:
                terminal.note(line, indent="  ")
    if run.documents:
        show_sections(change_sections(run.documents), terminal)
        terminal.table(score_table(run.documents))
        terminal.show("\n" + "\n".join(conclusions(run.documents)))
    show_sections(method_sections(run.verdict) + brief_sections(run), terminal)
    show_sections(question_sections(run.questions), terminal)


def show_sections(sections: list[Section], terminal: Terminal) -> None:
    for section in sections:
        terminal.show(section.title, "bold")
        if section.paragraphs:
            terminal.show_marked("\n\n".join(section.paragraphs))
        for bullet, item in section.listed():
            terminal.note(f"{bullet} {item}")
        terminal.show("")


def _show_check(run: RunRecord, terminal: Terminal) -> None:
    def summary() -> None:
        terminal.show(check.headline(run), "bold")
        if counts := check.counts(run.claims):
            terminal.note("   ".join(f"{mark}: {count:,}" for mark, count in counts))

    summary()
    for _, claim, where in check.notes(run):
        mark = mark_of(claim)
        terminal.show("")
        terminal.note(f"{mark}{f' ({where})' if where else ''}{mark.reason and f': {mark.reason}'}")
        for line in filter(None, [check.claim_text(claim), *check.details(claim)]):
            terminal.note(line, indent="  ")
    if len(run.claims) > _CLAIMS_ON_A_SCREEN:
        terminal.show("")
        summary()


def finish(run: RunRecord, terminal: Terminal, as_json: bool, started: float) -> None:
    if as_json:
        print_json(run)
    else:
        show_outcome(run, terminal)
    terminal.say(
        f"Run {run.id} {run.status} in {time.monotonic() - started:.0f} s: {run.usage}.", "dim"
    )
