"""`disputa judge`."""

import time
from pathlib import Path

import click

from disputa.cli.options import cap_options, config_option, json_option, settings_from
from disputa.errors import UsageError


@click.command()
@click.argument("subject", metavar="RUN|FILE")
@click.option(
    "-m",
    "--judge-model",
    "--model",
    "judge_model",
    metavar="M",
    help="The judge's model. A,B,C makes a panel.",
)
@click.option("--winner", is_flag=True, help="Name a winner.")
@click.option("--strike", metavar="CARD", multiple=True, help="Leave out a card, such as A1.")
@click.option("--weigh", metavar="CLASH=N", multiple=True, help="Give a clash a weight, 0 to 5.")
@click.option("--motion", metavar="TEXT", help="The motion, where the file names none.")
@cap_options
@config_option
@json_option
def judge(
    subject: str,
    judge_model: str | None,
    winner: bool,
    strike: tuple[str, ...],
    weigh: tuple[str, ...],
    motion: str | None,
    config: Path | None,
    as_json: bool,
    **caps: float | None,
) -> None:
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
    settings = settings_from(
        config, "debate", judge_model=judge_model, winner=winner or None, **caps
    )

    from disputa.cli.following import follow
    from disputa.cli.results import finish
    from disputa.cli.terminal import Terminal
    from disputa.runs.judging import contest, require_no_judge, start_judging

    if not (strike or weigh):
        follow(start_judging(settings, subject, motion), as_json)
        return
    require_no_judge(judge_model, motion)
    started = time.monotonic()
    run = contest(settings, subject, _items(strike), dict(map(_weight, _items(weigh))))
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
