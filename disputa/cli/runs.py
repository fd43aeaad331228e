"""Commands on stored runs."""

from pathlib import Path
from typing import Any

import click

from disputa.cli.options import (
    cap_options,
    config_option,
    json_option,
    open_store,
    print_json,
    run_argument,
    settings_from,
)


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
    from datetime import datetime

    with open_store(config) as store:
        headings = store.headings(text)
        there_are_others = not headings and bool(store.headings())
    if as_json:
        print_json([heading.model_dump() for heading in headings])
        return
    if there_are_others:
        click.echo(f"No run holds {text!r}. To list them all: disputa runs", err=True)
    elif not headings:
        click.echo("No runs found. Start one with: disputa debate --example", err=True)
    for run in headings:
        when = datetime.fromisoformat(run.created).astimezone()
        topic = "".join(filter(str.isprintable, run.topic))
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
        print_json(run.model_dump(mode="json"))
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
@cap_options
@config_option
@json_option
def resume(
    run_id: str,
    say: str | None,
    winner: str | None,
    config: Path | None,
    as_json: bool,
    **caps: Any,
) -> None:
    """Go on with a run that was stopped, failed, or waits for you.

    \b
    Example:
      disputa resume 3f2a
    """
    from disputa.cli.following import follow
    from disputa.runs import starting

    answer = starting.answer_from(say, winner)
    driver = starting.resume(settings_from(config, **caps), run_id, answer)
    follow(driver, as_json, ask=answer is None)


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
    from disputa.runs.folders import delete_run

    with open_store(config) as store:
        deleted = delete_run(store, run_id)
    if as_json:
        print_json({"deleted": deleted})
    click.echo(f"Deleted run {deleted}.", err=True)


@click.command()
@run_argument
@click.option(
    "-o",
    "--output",
    required=True,
    type=click.Path(path_type=Path, dir_okay=False),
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
