"""Commands on stored runs."""

import time
from datetime import datetime
from pathlib import Path
from typing import Any

import click

from disputa.cli.options import (
    FILE,
    PATH,
    config_option,
    json_option,
    one_line,
    open_store,
    print_json,
    run_argument,
    run_options,
    settings_from,
)
from disputa.errors import UsageError


@click.command()
@click.argument("text", default="")
@config_option
@json_option
def runs(text: str, config: Path | None, as_json: bool) -> None:
    """List stored runs, newest first.

    With TEXT, only those whose topic or turns hold it.

    \b
    Example:
      disputa runs vehicles
    """
    with open_store(config) as store:
        headings = store.headings(text)
        there_are_others = not headings and bool(store.headings())
    if as_json:
        print_json(headings)
        return
    if there_are_others:
        click.echo(f"No run holds {text!r}. To list them all: disputa runs", err=True)
    elif not headings:
        click.echo("No runs found. Start one with: disputa debate --example", err=True)
    for run in headings:
        when = datetime.fromisoformat(run.created).astimezone()
        topic = one_line(run.topic)
        topic = topic if len(topic) <= 90 else f"{topic[:89]}…"
        click.echo(f"{run.id}  {when:%Y-%m-%d %H:%M}  {run.kind:6}  {run.status:7}  {topic}")


@click.command()
@run_argument
@config_option
@json_option
def show(run_id: str, config: Path | None, as_json: bool) -> None:
    """Show a run. The start of its id is enough.

    \b
    Example:
      disputa show 3f2a --json
    """
    with open_store(config) as store:
        run = store.load(run_id)
    if as_json:
        print_json(run)
        return
    from disputa.cli.results import show_outcome
    from disputa.cli.terminal import Terminal

    with Terminal() as terminal:
        for turn in run.turns:
            terminal.turn(turn)
        show_outcome(run, terminal)
        terminal.say(f"Run {run.id} {run.status}: {run.usage}. {run.error or ''}".strip(), "dim")


@click.command()
@run_argument
@click.option(
    "--say", metavar="TEXT", help="Your speech, question or reasons, if it waits for you."
)
@click.option(
    "--winner", type=click.Choice(["affirmative", "negative", "undecided"]), help="Your verdict."
)
@run_options
def resume(run_id: str, say: str | None, winner: str | None, as_json: bool, **flags: Any) -> None:
    """Go on with a run that was stopped, failed, or waits for you.

    \b
    Example:
      disputa resume 3f2a
    """
    from disputa.cli.following import follow
    from disputa.runs import starting

    answer = starting.answer_from(say, winner)
    follow(starting.resume(settings_from(**flags), run_id, answer), as_json, ask=answer is None)


@click.command()
@run_argument
@click.option("--at", required=True, type=int, metavar="TURN", help="The first turn that differs.")
@click.option("-m", "--model", metavar="MODEL", help="Another model for the speakers.")
@click.option("--judge-model", metavar="M", help="Another model for the judge.")
@click.option("--text", help="Your own words for that turn.")
@click.option("--edit", is_flag=True, help="Open that turn in your editor.")
@click.option("--seed", type=int, metavar="N", help="Another seed.")
@run_options
def fork(run_id: str, at: int, text: str | None, edit: bool, as_json: bool, **flags: Any) -> None:
    """Start a new debate from a turn of an old one.

    The old one stays as it is.

    \b
    Examples:
      disputa fork 3f2a --at 5 -m qwen3:4b-instruct
      disputa fork 3f2a --at 5 --text "The real question is who pays."
    """
    from disputa.cli.following import follow
    from disputa.runs import forking

    changes = {name: flags.pop(name) for name in ("model", "judge_model", "seed")}
    if edit:
        with open_store(flags["config"]) as store:
            old = [turn.text for turn in store.load(run_id).turns if turn.n == at]
        text = click.edit(text or old[0], require_save=False) if old else ""
    follow(forking.fork(settings_from(**flags), run_id, at, text=text, **changes), as_json)


@click.command()
@click.argument("subject", metavar="RUN|FILE")
@click.option(
    "-m", "--judge-model", "--model", metavar="M", help="The judge's model. A,B,C makes a panel."
)
@click.option("--winner", is_flag=True, default=None, help="Name a winner.")
@click.option("--strike", metavar="CARD", multiple=True, help="Leave out a card, such as A1.")
@click.option("--weigh", metavar="CLASH=N", multiple=True, help="Give a clash a weight, 0 to 5.")
@click.option("--motion", metavar="TEXT", help="The motion, where the file names none.")
@run_options
def judge(subject: str, motion: str | None, as_json: bool, **flags: Any) -> None:
    """Judge a stored debate again, or a transcript file.

    The verdict is stored as a new run. A file may be an export, JSON with `motion` and
    `speeches`, or text in which each speech begins with "Pro:" or "Con:". With --strike or
    --weigh, a run's verdict is worked out again with no model call.

    \b
    Examples:
      disputa judge 3f2a --winner -m qwen3:4b-instruct,llama3.2:3b
      disputa judge 3f2a --strike N1 --weigh C2=5
      disputa judge final.txt --motion "Cities should ban cars"
    """
    strike, weigh = _items(flags.pop("strike")), _items(flags.pop("weigh"))
    settings = settings_from(job="debate", **flags)

    from disputa.cli.following import follow
    from disputa.cli.results import finish
    from disputa.cli.terminal import Terminal
    from disputa.runs.judging import contest, require_no_judge, start_judging

    if not (strike or weigh):
        follow(start_judging(settings, subject, motion), as_json)
        return
    require_no_judge(flags["judge_model"], motion)
    started = time.monotonic()
    run = contest(settings, subject, strike, dict(map(_weight, weigh)))
    with Terminal(quiet=as_json) as terminal:
        finish(run, terminal, as_json, started)


def _items(given: tuple[str, ...]) -> list[str]:
    return [item for each in given for item in each.split(",")]


def _weight(text: str) -> tuple[str, float]:
    clash, _, weight = text.partition("=")
    try:
        return clash, float(weight)
    except ValueError:
        raise UsageError(f"--weigh takes a clash and a number, as in C2=5, not '{text}'.") from None


@click.command()
@run_argument
@click.argument("question")
@click.option("-m", "--model", metavar="M", help="The model that answers. Default: the run's.")
@click.option("--knowledge", type=PATH, metavar="PATH", help="The documents, if they have moved.")
@run_options
def ask(
    run_id: str,
    question: str,
    model: str | None,
    knowledge: Path | None,
    as_json: bool,
    **flags: Any,
) -> None:
    """Answer a question from a run and its documents.

    The answer's citations are checked, and it is kept with the run.

    \b
    Example:
      disputa ask 3f2a "How many trucks were in the trial?"
    """
    from disputa.cli.results import show_sections
    from disputa.cli.terminal import Terminal
    from disputa.objects import Objects
    from disputa.reports.brief import question_sections
    from disputa.runs import asking

    settings = settings_from(**flags)
    with Terminal(quiet=as_json) as terminal:
        asked = asking.ask(settings, run_id, question, terminal.emit, Objects(), model, knowledge)
        if as_json:
            print_json(asked)
        else:
            show_sections(question_sections([asked]), terminal)
        terminal.say(f"Answered with {asked.usage}.", "dim")


@click.command()
@run_argument
@config_option
@json_option
def delete(run_id: str, config: Path | None, as_json: bool) -> None:
    """Delete a run and its checkpoints.

    \b
    Example:
      disputa delete 3f2a
    """
    with open_store(config) as store:
        store.delete(deleted := store.resolve(run_id))
    if as_json:
        print_json({"deleted": deleted})
    click.echo(f"Deleted run {deleted}.", err=True)


@click.command()
@run_argument
@click.option(
    "-o",
    "--output",
    required=True,
    type=FILE,
    metavar="FILE",
    help="Its ending chooses the form: .html, .docx, .md or .json.",
)
@config_option
def export(run_id: str, output: Path, config: Path | None) -> None:
    """Write a run to a file.

    \b
    Example:
      disputa export 3f2a -o report.html
    """
    from disputa.reports import export as exporting
    from disputa.runs.sources import Sources

    with open_store(config) as store:
        run = store.load(run_id)
    exporting.export(run, output, Sources(run, settings_from(config)).clippings)
    click.echo(f"Wrote {output}.", err=True)
