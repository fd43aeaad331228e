"""Driving a run from the terminal, where a person may take part."""

import sys
import time

from disputa.cli.options import print_json
from disputa.cli.results import finish
from disputa.cli.terminal import Terminal
from disputa.errors import DisputaError, Stopped
from disputa.records.people import Answer, Waiting
from disputa.records.run import RunRecord
from disputa.records.verdict import Winner
from disputa.runs.driver import Driver
from disputa.runs.starting import resume
from disputa.runs.store import RunStore
from disputa.text.words import content_words

_WINNERS: dict[str, Winner] = {"a": "affirmative", "n": "negative", "u": "undecided"}


def follow(driver: Driver, as_json: bool, *, verbose: bool = False, ask: bool = True) -> RunRecord:
    started = time.monotonic()
    with Terminal(quiet=as_json, verbose=verbose) as terminal:
        try:
            run = _run(driver, terminal, ask)
        except DisputaError as error:
            if as_json and error.run_id:
                print_json(driver.load())
            raise
    finish(run, terminal, as_json, started)
    if run.waiting:
        terminal.say(f"{run.waiting.prompt} It will wait. To go on: disputa resume {run.id}")
    return run


def _run(driver: Driver, terminal: Terminal, ask: bool) -> RunRecord:
    try:
        run = driver.run(terminal.emit)
        while ask and run.waiting and (answer := _ask_person(run.waiting, terminal)):
            driver = resume(driver.settings, run.id, answer.model_dump() | {"n": run.waiting.n})
            run = driver.run(terminal.emit)
        return run
    except KeyboardInterrupt:
        stopped = Stopped("Stopped.")
        with RunStore(driver.settings.home) as store:
            stopped.run_id = driver.id if store.has(driver.id) else None
        raise stopped from None


def _ask_person(waiting: Waiting, terminal: Terminal) -> Answer | None:
    """None if the input ends first, which leaves the run waiting."""
    terminal.say(waiting.prompt, "bold")
    if waiting.target:
        terminal.say(f"Answer point {waiting.target.id}: {waiting.target.text}")
    for item in waiting.evidence:
        terminal.say(f"[{item.label}] {item.sentence} ({item.passage.source})", "dim")
        if item.claim and content_words(item.claim) - content_words(item.sentence):
            terminal.say(f"    In other words: {item.claim}", "dim")
    try:
        winner = None
        while waiting.kind == "verdict" and winner is None:
            winner = _WINNERS.get(_line("(a)ffirmative, (n)egative or (u)ndecided> ").lower()[:1])
        text = _line("Reasons> " if winner else "> ")
        while waiting.kind == "speech" and not text:
            text = _line("> ")
    except (EOFError, OSError):
        return None
    return Answer(text=text, winner=winner)


def _line(prompt: str) -> str:
    print(prompt, end="", file=sys.stderr, flush=True)
    return input().strip()
