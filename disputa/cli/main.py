"""The `disputa` command. Each command imports what it needs itself, so that starting is quick."""

import atexit
import gc
import io
import signal
import sys
from typing import NoReturn

import click

from disputa.cli import (
    case,
    chat,
    check,
    debate,
    experiments,
    knowledge,
    refine,
    runs,
    serve,
    setup,
)
from disputa.cli.options import HELP, one_line
from disputa.errors import CapReached, DisputaError, Stopped, UsageError, redact

FAILED, BAD_USAGE, INTERRUPTED = 1, 2, 130


@click.group(context_settings=HELP)
@click.version_option(package_name="disputa")
def disputa() -> None:
    """Language models that argue from your documents, with every quote checked.

    \b
    Example:
      disputa debate --example --format quick
    """


# Each command in these files is one of ours.
for module in (case, chat, check, debate, experiments, knowledge, refine, runs, serve, setup):
    for value in vars(module).values():
        if isinstance(value, click.Command):
            disputa.add_command(value)


def main() -> NoReturn:
    _run(disputa, "disputa")


def debaite() -> NoReturn:
    _run(refine.refine, "debaite")


def _run(command: click.Command, name: str) -> NoReturn:
    for stream in (sys.stdout, sys.stderr):
        # A console in a legacy code page shows a "?" where it would otherwise crash. A file or
        # a pipe on Windows would get that code page too, and lose whole scripts.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")
    # The libraries make many objects that never die. Looking for garbage among them would slow
    # the start, and again the end.
    gc.set_threshold(10_000)
    atexit.register(gc.freeze)
    # A service manager's "stop" deserves the same clean end as Ctrl-C.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        sys.exit(command.main(prog_name=name, standalone_mode=False))
    except click.ClickException as error:
        error.show()
        sys.exit(error.exit_code)
    except (click.Abort, KeyboardInterrupt):
        sys.exit(INTERRUPTED)
    except DisputaError as error:
        sys.exit(report(error))


def report(error: DisputaError) -> int:
    """Print the error as one line, and return the exit code."""
    line = one_line(redact(str(error)))
    click.echo(line if isinstance(error, Stopped) else f"Error: {line}", err=True)
    if error.run_id:
        click.echo(error.way_on.format(run=error.run_id), err=True)
    if isinstance(error, Stopped) and not isinstance(error, CapReached):
        return INTERRUPTED
    return BAD_USAGE if isinstance(error, UsageError) else FAILED
