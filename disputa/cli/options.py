"""Options and output that commands share."""

import json
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click
from click.shell_completion import CompletionItem

from disputa.errors import DisputaError

if TYPE_CHECKING:
    from disputa.options.settings import Settings
    from disputa.runs.store import RunStore

Command = TypeVar("Command", bound=Callable[..., Any])

HELP = {"help_option_names": ["-h", "--help"], "max_content_width": 100}
PATH, FILE = click.Path(path_type=Path), click.Path(path_type=Path, dir_okay=False)

config_option = click.option(
    "-c", "--config", type=PATH, metavar="FILE", help="A settings file, in place of disputa.toml."
)
server_option = click.option("--server", metavar="URL", help="Run on an Agent Protocol server.")
json_option = click.option(
    "--json", "as_json", is_flag=True, help="Print the result as JSON, and nothing else."
)


def cap_options(command: Command) -> Command:
    tokens = click.option("--max-tokens", type=int, metavar="N", help="A cap on its tokens.")
    cost = click.option("--max-cost", type=float, metavar="DOLLARS", help="A cap on its cost.")
    return tokens(cost(command))


def run_options(command: Command) -> Command:
    """Of a command that asks a model. All but `as_json` are keywords of `settings_from`."""
    return cap_options(config_option(json_option(command)))


def settings_from(config: Path | None, job: str = "", **flags: Any) -> "Settings":
    from disputa.options.loading import load_settings
    from disputa.options.resolving import resolve

    return resolve(load_settings(config), job, flags) if job else load_settings(config, flags)


def open_store(config: Path | None) -> "RunStore":
    from disputa.runs.store import RunStore

    return RunStore(settings_from(config).home)


def _run_ids(
    context: click.Context, parameter: click.Parameter, typed: str
) -> list[CompletionItem]:
    with suppress(DisputaError), open_store(context.params.get("config")) as store:
        return [
            CompletionItem(run.id, help=one_line(run.topic)[:60])
            for run in store.headings()
            if run.id.startswith(typed)
        ]
    return []


run_argument = click.argument("run_id", metavar="RUN", shell_complete=_run_ids)


def one_line(text: str) -> str:
    return "".join(filter(str.isprintable, " ".join(text.split())))


def print_json(data: object) -> None:
    """Records, or plain data that holds some."""

    # ASCII only, so that no console encoding can break it and no control character gets out.
    click.echo(json.dumps(data, indent=2, default=lambda record: record.model_dump(mode="json")))
