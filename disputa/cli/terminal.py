"""Drawing events in a terminal. Turns go to standard output, and all else to standard error."""

import textwrap
from collections.abc import Iterable
from functools import partial
from typing import Self

from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from disputa.cli.progress import ProgressBars
from disputa.records.events import (
    DocumentUpdated,
    Event,
    Notice,
    Progress,
    Token,
    TurnAbandoned,
    TurnEnded,
    TurnRestarted,
    TurnStarted,
)
from disputa.records.marks import TONES, Mark, Tone, inline, notes_on, unmarked
from disputa.records.turns import Turn
from disputa.records.versions import Document
from disputa.reports.labels import coaching_lines, turn_heading
from disputa.reports.refinement import latest_news, ledger_lines
from disputa.text.printable import printable

_PIPED_WIDTH = 200
_SIDE_STYLES = {"affirmative": "bold cyan", "negative": "bold magenta", None: "bold green"}
_TONE_STYLES: dict[Tone, str] = {"good": "green", "neutral": "dim", "bad": "bold red"}
_QUOTED = "│ "


class Terminal:
    def __init__(self, *, quiet: bool = False, verbose: bool = False) -> None:
        """`quiet` keeps standard output free for JSON."""
        console = partial(Console, markup=False, highlight=False, emoji=False)
        self.errors = console(stderr=True)
        self.out = self.errors if quiet else console()
        self._verbose = verbose
        self._bars = ProgressBars(self.errors)
        # Tokens may be withdrawn, so they are drawn only where they can be rubbed out again.
        self._heading = Text()
        self._total: int | None = None
        self._draft = ""
        self._piped = not self.out.is_terminal
        if self._piped:
            self.out.width = _PIPED_WIDTH

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._bars.close()

    def emit(self, event: Event) -> None:
        match event:
            case Progress():
                self._bars.update(event.model_copy(update={"task": printable(event.task)}))
            case Notice() if self._verbose or event.level != "detail":
                self.say(event.text, "yellow" if event.level == "warning" else "dim")
            case TurnStarted(turn=turn, total=total) if turn.model:
                self._total, self._heading, self._draft = total, _heading(turn, total), ""
                self._bars.preview(self._heading, waiting="reading and thinking")
            case Token():
                self._draft += printable(event.text)
                draft = self._quoted(self._draft, self.errors)
                self._bars.preview(Text.assemble(self._heading, "\n", draft))
            case TurnRestarted():
                self._draft = ""
                self._bars.preview(self._heading, waiting=f"again: {printable(event.reason)}")
            case DocumentUpdated(document=document):
                self._document(document)
            case TurnAbandoned():
                self._bars.preview(None)
            case TurnEnded(turn=turn):
                self._bars.preview(None)
                self.turn(turn)

    def _document(self, document: Document) -> None:
        self.say(latest_news(document))
        if self._verbose and document.versions and not document.stopped:
            version = document.versions[-1]
            said = [
                f"{each.critic} gave {each.score}: {each.comments}" for each in version.critiques
            ]
            for line in said or ledger_lines(version):
                self.say(textwrap.indent(line, "  "), "dim")

    def table(self, rows: list[list[str]]) -> None:
        table = Table(
            *(Column(name, overflow="fold") for name in rows[0]), box=None, pad_edge=False
        )
        for row in rows[1:]:
            table.add_row(*(Text(printable(cell)) for cell in row))
        self.out.print(table)

    def say(self, text: str, style: str = "") -> None:
        self.errors.print(Text(unmarked(printable(text)), style), soft_wrap=True)

    def show(self, text: str, style: str = "") -> None:
        self._write(Text(unmarked(printable(text)), style))

    def show_marked(self, text: str) -> None:
        """For a text that holds our marks, and in which others' words are already `unmarked`."""
        self._write(_coloured(printable(text)))

    def note(self, text: str, indent: str = "") -> None:
        """Like `show_marked`, for one line. What does not fit goes on further in."""
        lines = self._lines(_coloured(printable(text)), len(indent) + 2, self.out)
        self._write(Text(indent) + Text(f"\n{indent}  ").join(lines))

    def turn(self, turn: Turn) -> None:
        if turn.model is None and turn.side is None:
            self.show(f"{turn.speaker}: {turn.text}".replace("\n", f"\n{_QUOTED}") + "\n", "italic")
            return
        self._write(_heading(turn, self._total))
        self._write(self._quoted(turn.text, self.out))
        for mark, what in notes_on(turn):
            self.note(f"{mark}  {what}")
        for flag in turn.flags:
            self.show(f"! {inline(flag)}", "yellow")
        for line in coaching_lines(turn):
            self.note(f"Coach · {line}")
        self.show("")

    def _quoted(self, text: str, console: Console) -> Text:
        """A bar before every line sets a speaker's words apart from ours, whatever they are."""
        lines = self._lines(Text("\n".join(printable(text).splitlines())), len(_QUOTED), console)
        return Text("\n").join(Text.assemble((_QUOTED, "dim"), line) for line in lines)

    def _lines(self, text: Text, margin: int, console: Console) -> Iterable[Text]:
        if console.is_terminal:
            return text.wrap(console, max(console.width - margin, 1))
        return text.split()

    def _write(self, text: Text) -> None:
        with self._bars.paused():
            self.out.print(text, soft_wrap=self._piped)


def _coloured(text: str) -> Text:
    coloured = Text(text)
    for label, tone in TONES.items():
        coloured.highlight_words([str(Mark(label))], _TONE_STYLES[tone])
    return coloured


def _heading(turn: Turn, total: int | None = None) -> Text:
    place = f"turn {turn.n}" + (f" of {total}" if total else "")
    answers = f", answers {', '.join(turn.answers)}" if turn.answers else ""
    details = printable(f"  {turn_heading(turn)}{answers} ({place})")
    return Text.assemble(
        (inline(printable(turn.speaker)), _SIDE_STYLES[turn.side]), (details, "dim")
    )
