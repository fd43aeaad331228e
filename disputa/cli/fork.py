"""`disputa fork`."""

from pathlib import Path
from typing import Any

import click

from disputa.cli.options import (
    cap_options,
    config_option,
    json_option,
    open_store,
    run_argument,
    settings_from,
)


@click.command()
@run_argument
@click.option("--at", required=True, type=int, metavar="TURN", help="The first turn that differs.")
@click.option("-m", "--model", metavar="MODEL", help="Another model for the speakers.")
@click.option("--judge-model", metavar="M", help="Another model for the judge.")
@click.option("--text", help="Your own words for that turn.")
@click.option("--edit", is_flag=True, help="Open that turn in your editor.")
@click.option("--seed", type=int, metavar="N", help="Another seed.")
@cap_options
@config_option
@json_option
def fork(
    run_id: str,
    at: int,
    text: str | None,
    edit: bool,
    config: Path | None,
    as_json: bool,
    max_tokens: int | None,
    max_cost: float | None,
    **flags: Any,
) -> None:
    """Start a new debate from a turn of an old one.

    The old one stays as it is.

    \b
    Examples:
      disputa fork 3f2a --at 5 -m qwen3:4b-instruct
      disputa fork 3f2a --at 5 --text "The real question is who pays."
    """
    from disputa.cli.following import follow
    from disputa.runs import forking

    if edit:
        with open_store(config) as store:
            old = [turn.text for turn in store.load(run_id).turns if turn.n == at]
        text = click.edit(text or old[0], require_save=False) if old else ""
    settings = settings_from(config, max_tokens=max_tokens, max_cost=max_cost)
    follow(forking.fork(settings, run_id, at, text=text, **flags), as_json)
