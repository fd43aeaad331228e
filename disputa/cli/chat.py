"""`disputa chat`."""

from pathlib import Path
from typing import Any

import click

from disputa.cli.options import run_options, settings_from


@click.command()
@click.argument("topic", required=False)
@click.option("-m", "--model", metavar="MODEL", help="The model for personas that name none.")
@click.option("--turns", type=int, metavar="N", help="End after N messages.  [default: never]")
@click.option("--pause", type=float, metavar="SECONDS", help="Wait between turns.  [default: 10]")
@click.option("--seats", type=int, metavar="N", help="Personas awake at once.  [default: 3]")
@click.option("--knowledge", type=click.Path(), metavar="PATH", help="Documents to cite.")
@click.option("--checker-model", metavar="M", help="The model that checks claims.")
@click.option("--seed", type=int, metavar="N", help="Make the run repeatable.")
@click.option("--discord", is_flag=True, help="Talk in the channel DISCORD_CHANNEL_ID.")
@run_options
def chat(discord: bool, config: Path | None, as_json: bool, **flags: Any) -> None:
    """Let personas talk without end, here or in Discord.

    \b
    Examples:
      disputa chat "Is free will real?" --turns 12 --pause 0
      disputa chat --discord
    """
    settings = settings_from(config, "chat", **flags)
    if discord:
        from disputa.cli.discord_chat import follow_in_discord

        follow_in_discord(settings, as_json)
        return

    from disputa.cli.following import follow
    from disputa.runs.starting import start_chat

    follow(start_chat(settings), as_json)
