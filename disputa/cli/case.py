"""`disputa case`."""

from pathlib import Path
from typing import Any

import click

from disputa.cli.debate import depth_option
from disputa.cli.options import run_options, server_option, settings_from


@click.command()
@click.argument("motion")
@click.option(
    "--side",
    type=click.Choice(["affirmative", "negative"], case_sensitive=False),
    required=True,
    help="The side to prepare.",
)
@click.option(
    "--knowledge", type=click.Path(), metavar="PATH", help="Your documents: a folder or a file."
)
@click.option("--library", metavar="NAME", help="Documents that the settings or a server name.")
@click.option("--no-rag", is_flag=True, help="Use no documents.")
@click.option("-m", "--model", metavar="MODEL", help="The model that researches and writes.")
@click.option("--checker-model", metavar="M", help="The model that checks claims.")
@click.option("--embedding-model", metavar="M", help="The model that indexes documents.")
@depth_option
@click.option(
    "--length", metavar="LENGTH", help="Of a contention: short, medium, long, or a number of words."
)
@click.option("--seed", type=int, metavar="N", help="Make the run repeatable.")
@server_option
@run_options
def case(
    motion: str, side: str, no_rag: bool, config: Path | None, as_json: bool, **flags: Any
) -> None:
    """Prepare one side's case: contentions with cards, answers, questions and weak spots.

    \b
    Examples:
      disputa case "THW ban homework" --side negative
      disputa case "We should move to a four-day week" --side affirmative --knowledge reports
    """
    for name in ("knowledge", "library"):
        if no_rag and flags[name]:
            raise click.UsageError(f"Give --{name} or --no-rag, not both.")
    settings = settings_from(config, "case", rag=False if no_rag else None, **flags)

    from disputa.cli.following import follow
    from disputa.runs.starting import start_case

    follow(start_case(settings, motion, side), as_json)
