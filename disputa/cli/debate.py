"""`disputa debate`."""

from pathlib import Path
from typing import Any

import click

from disputa.cli.options import (
    Command,
    cap_options,
    config_option,
    json_option,
    server_option,
    settings_from,
)

depth_option = click.option(
    "--depth",
    type=click.Choice(["quick", "standard", "deep"]),
    help="How much of the documents research reads.",
)
length_option = click.option(
    "--length", metavar="LENGTH", help="Of a speech: short, medium, long, or a number of words."
)
_OPTIONS = (
    config_option,
    click.option(
        "--knowledge", type=click.Path(), metavar="PATH", help="Your documents: a folder or a file."
    ),
    click.option("--library", metavar="NAME", help="Documents that the settings or a server name."),
    click.option("--no-rag", is_flag=True, help="Use no documents."),
    click.option("--rounds", type=int, metavar="N", help="Rebuttal rounds.  [default: 2]"),
    click.option("--team-size", type=int, metavar="N", help="Speakers a side.  [default: 2]"),
    click.option(
        "--format",
        metavar="NAME|FILE",
        help="classic, quick, oxford, lincoln-douglas, round-table, or your own .toml file.",
    ),
    depth_option,
    length_option,
    click.option("--judge-model", metavar="M", help="The judge's model. A,B,C makes a panel."),
    click.option("--no-judge", is_flag=True, help="End without a judge."),
    click.option("--winner", is_flag=True, help="Have the judge score speeches and name a winner."),
    click.option("--checker-model", metavar="M", help="The model that checks claims."),
    click.option("--embedding-model", metavar="M", help="The model that indexes documents."),
    click.option("--pause", type=float, metavar="SECONDS", help="Wait between turns."),
    click.option("--seed", type=int, metavar="N", help="Make the run repeatable."),
    server_option,
    json_option,
)


def debate_options(command: Command) -> Command:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def debate_flags(flags: dict[str, Any]) -> dict[str, Any]:
    """The flags of `debate_options`, by the names of the settings."""
    for one, other in (
        ("knowledge", "library"),
        ("library", "no_rag"),
        ("knowledge", "no_rag"),
        ("judge_model", "no_judge"),
        ("winner", "no_judge"),
    ):
        if flags[one] and flags[other]:
            raise click.UsageError(f"Give --{one} or --{other}, not both.".replace("_", "-"))
    options = flags | {"winner": flags["winner"] or None}
    for name in ("rag", "judge"):
        options[name] = False if options.pop(f"no_{name}") else None
    return options


@click.command()
@click.argument("motion", required=False)
@click.option("--example", is_flag=True, help="Use the example's motion and documents.")
@click.option("-m", "--model", metavar="MODEL", help="The model for every role that names none.")
@click.option(
    "--you",
    multiple=True,
    metavar="SEAT",
    help="Take a seat: affirmative, negative, a name, or judge.",
)
@click.option(
    "--questions", is_flag=True, default=None, help="Put a question to both sides between rounds."
)
@cap_options
@debate_options
def debate(
    example: bool, you: tuple[str, ...], config: Path | None, as_json: bool, **flags: Any
) -> None:
    """Debate a motion from your documents.

    \b
    Examples:
      disputa debate --example --format quick
      disputa debate "We should move to a four-day week" --knowledge reports --winner
    """
    settings = settings_from(config, "debate", you=you or None, **debate_flags(flags))

    from disputa.cli.following import follow
    from disputa.runs.starting import start_debate

    follow(start_debate(settings, example=example), as_json)
