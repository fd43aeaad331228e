"""`disputa ask`."""

from pathlib import Path
from typing import Any

import click

from disputa.cli.options import (
    cap_options,
    config_option,
    json_option,
    print_json,
    run_argument,
    settings_from,
)


@click.command()
@run_argument
@click.argument("question")
@click.option("-m", "--model", metavar="M", help="The model that answers. Default: the run's.")
@click.option(
    "--knowledge",
    type=click.Path(path_type=Path),
    metavar="PATH",
    help="The documents, if they have moved.",
)
@cap_options
@config_option
@json_option
def ask(
    run_id: str,
    question: str,
    model: str | None,
    knowledge: Path | None,
    config: Path | None,
    as_json: bool,
    **caps: Any,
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

    settings = settings_from(config, **caps)
    with Terminal(quiet=as_json) as terminal:
        asked = asking.ask(settings, run_id, question, terminal.emit, Objects(), model, knowledge)
        if as_json:
            print_json(asked.model_dump(mode="json"))
        else:
            show_sections(question_sections([asked]), terminal)
        terminal.say(f"Answered with {asked.usage}.", "dim")
