"""Following a run in the terminal, and showing how it ended."""

import time

from disputa.cli.options import print_json
from disputa.cli.terminal import Terminal
from disputa.domain.run import RunRecord


def show_outcome(run: RunRecord, terminal: Terminal) -> None:
    if run.verdict:
        terminal.show("Verdict", "bold")
        terminal.show(run.verdict.summary + "\n")


def finish(run: RunRecord, terminal: Terminal, as_json: bool, started: float) -> None:
    if as_json:
        print_json(run.model_dump(mode="json"))
    else:
        show_outcome(run, terminal)
    terminal.say(
        f"Run {run.id} {run.status} in {time.monotonic() - started:.0f} s: {run.usage}.", "dim"
    )
