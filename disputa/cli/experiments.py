"""`disputa tournament` and `disputa compare`."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from disputa.cli.debate import debate_flags, debate_options
from disputa.cli.options import FILE, cap_options, print_json, settings_from

if TYPE_CHECKING:
    from disputa.records.events import Emit
    from disputa.reports.export import Experiment

_output_option = click.option(
    "-o",
    "--output-dir",
    type=click.Path(path_type=Path, file_okay=False),
    default=".",
    help="Where the report and the CSV files go.  [default: .]",
)


@click.command()
@click.argument("motions", type=FILE)
@click.option("-m", "--models", metavar="A,B,C", help="The contestants, with commas.  [required]")
@click.option("--name", help="Names its files.  [default: the name of MOTIONS]")
@click.option("--concurrency", type=int, metavar="N", help="Debates at once.")
@cap_options
@_output_option
@debate_options
def tournament(
    motions: Path, output_dir: Path, config: Path | None, as_json: bool, **flags: Any
) -> None:
    """Rate models: every pair debates every motion, from both sides.

    MOTIONS holds one on each line, or is CSV or JSONL with a column `motion`. The same command
    again goes on where it stopped.

    \b
    Example:
      disputa tournament motions.txt -m llama3.2:3b,qwen3:4b-instruct --format quick --name cup
    """
    from disputa.cli.terminal import Terminal
    from disputa.experiments.inputs import read_motions

    settings = settings_from(config, "tournament", **debate_flags(flags))
    with Terminal(quiet=True) as terminal:
        listed = read_motions(motions, terminal.emit)
    name = settings.tournament.name or motions.stem

    from disputa.experiments.tournament import hold_tournament

    _conduct(lambda emit: hold_tournament(settings, name, listed, emit), output_dir, name, as_json)


@click.command()
@click.argument("questions", type=FILE)
@click.option("-m", "--model", metavar="MODEL", help="The model for all three methods.")
@click.option("--limit", type=click.IntRange(1), metavar="N", help="Take a sample of N questions.")
@click.option(
    "--minutes",
    type=click.FloatRange(0, min_open=True),
    metavar="N",
    help="Begin no question after this long.",
)
@_output_option
@cap_options
@debate_options
def compare(
    questions: Path,
    limit: int | None,
    minutes: float | None,
    output_dir: Path,
    config: Path | None,
    as_json: bool,
    **flags: Any,
) -> None:
    """Measure debate against one answer and an equally costly vote.

    QUESTIONS is JSONL or CSV, with a `claim` or `question` and its `answer`. The same command
    again goes on where it stopped.

    \b
    Example:
      disputa compare questions.jsonl --knowledge papers --format quick --limit 50
    """
    from disputa.experiments.comparison import compare_methods
    from disputa.experiments.inputs import read_questions

    settings = settings_from(config, "debate", **debate_flags(flags))

    def run(emit: "Emit") -> "Experiment":
        return compare_methods(settings, read_questions(questions, emit), emit, limit, minutes)

    _conduct(run, output_dir, questions.stem, as_json)


def _conduct(run: Callable[["Emit"], "Experiment"], folder: Path, name: str, as_json: bool) -> None:
    from disputa.cli.terminal import Terminal
    from disputa.errors import Stopped
    from disputa.reports.experiments import findings
    from disputa.reports.export import export_experiment
    from disputa.text.files import require_writable

    require_writable(folder, "Name another output folder.")
    with Terminal(quiet=as_json) as terminal:
        try:
            result = run(terminal.emit)
        except KeyboardInterrupt:
            raise Stopped("Stopped. The same command goes on from here.") from None
    if as_json:
        print_json(result)
    else:
        found = findings(result)
        terminal.table(found.table)
        terminal.show("\n" + "\n".join(found.notes))
    written = export_experiment(result, folder, name)
    terminal.say(f"Wrote {', '.join(map(str, written))}.", "dim")
    sys.exit(int(result.failed))
