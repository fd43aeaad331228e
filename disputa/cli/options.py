"""Options and output that commands share."""

import json
from pathlib import Path

import click

config_option = click.option(
    "-c",
    "--config",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="A settings file, in place of disputa.toml.",
)
json_option = click.option(
    "--json", "as_json", is_flag=True, help="Print the result as JSON, and nothing else."
)
run_argument = click.argument("run_id", metavar="RUN")


def print_json(data: object) -> None:
    # ASCII only, so that no console encoding can break it and no control character gets out.
    click.echo(json.dumps(data, indent=2))
