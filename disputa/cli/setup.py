"""`disputa init`, `disputa doctor` and `disputa completion`."""

import sys
from pathlib import Path

import click
from click.shell_completion import shell_complete

from disputa.cli.options import FILE, config_option, json_option, print_json, settings_from
from disputa.errors import UsageError

_STYLES = {"ok": "green", "note": "yellow", "problem": "red"}


@click.command()
@click.argument("file", type=FILE, default="disputa.toml")
def init(file: Path) -> None:
    """Write a settings file with every setting explained.

    \b
    Example:
      disputa init
    """
    from disputa.options.manual import commented_file
    from disputa.text.files import write_whole

    if file.exists():
        raise UsageError(f"{file} exists, and was left as it is. Name another file.")
    write_whole(file, commented_file())
    click.echo(f"Wrote {file}.", err=True)


@click.command()
@click.option("-m", "--model", metavar="MODEL", help="Try this model, with a few tiny calls.")
@config_option
@json_option
def doctor(model: str | None, config: Path | None, as_json: bool) -> None:
    """Check settings, folders, servers, models and keys.

    \b
    Examples:
      disputa doctor
      disputa doctor -m qwen3:4b-instruct
    """
    from disputa.cli.terminal import Terminal
    from disputa.runs.doctor import Finding, examine
    from disputa.runs.model_trial import try_model

    try:
        settings = settings_from(config)
        with Terminal(quiet=True) as terminal:
            found = try_model(model, settings, terminal.emit) if model else examine(settings)
            findings = list(found)
    except UsageError as error:
        findings = [Finding(subject="settings", level="problem", text=str(error))]
    if as_json:
        print_json(findings)
    for finding in [] if as_json else findings:
        level = click.style(f"{finding.level:7}", fg=_STYLES[finding.level])
        click.echo(f"{level} {finding.subject}: {finding.text}")
    sys.exit(int(any(finding.level == "problem" for finding in findings)))


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(shell: str) -> None:
    """Print the script that completes commands, flags and run ids.

    \b
    Examples:
      disputa completion fish | source       # in config.fish
      eval "$(disputa completion bash)"      # in ~/.bashrc
    """
    root = click.get_current_context().find_root().command
    shell_complete(root, {}, "disputa", "_DISPUTA_COMPLETE", f"{shell}_source")
