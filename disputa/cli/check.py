"""`disputa check`."""

import sys
from pathlib import Path
from typing import Any

import click

from disputa.cli.options import FILE, run_options, server_option, settings_from


@click.command()
@click.argument("file", type=click.Path(path_type=Path, dir_okay=False, allow_dash=True))
@click.option(
    "--knowledge", type=click.Path(), metavar="PATH", help="Your sources: a folder or a file."
)
@click.option("--library", metavar="NAME", help="Documents that the settings or a server name.")
@click.option("-m", "--model", metavar="MODEL", help="The model that checks claims.")
@click.option("--embedding-model", metavar="M", help="The model that indexes documents.")
@click.option("--strict", is_flag=True, help="Exit with 1 if a claim is contradicted or not shown.")
@click.option(
    "-o",
    "--output",
    type=FILE,
    metavar="FILE",
    help="Write the text with its marks, as .md or .html.",
)
@server_option
@run_options
def check(
    file: Path, strict: bool, output: Path | None, config: Path | None, as_json: bool, **flags: Any
) -> None:
    """Mark each claim of a text as supported, contradicted or not shown by your sources.

    FILE is any kind of document that can be indexed, or - for standard input.

    \b
    Examples:
      disputa check draft.md --knowledge reports
      disputa check draft.docx --knowledge reports --strict -o checked.html
    """
    from disputa.cli.terminal import Terminal
    from disputa.runs.drafts import read_draft, read_piped_draft

    settings = settings_from(config, "check", **flags)
    piped = str(file) == "-"
    with Terminal(quiet=True) as terminal:
        text = read_piped_draft(sys.stdin.buffer) if piped else read_draft(file, terminal.emit)

    from disputa.cli.following import follow
    from disputa.reports.check import unchecked_notice
    from disputa.reports.export import export, require_exportable
    from disputa.runs.sources import Sources
    from disputa.runs.starting import start_check

    if output:
        if output.exists() and not piped and output.samefile(file):
            raise click.UsageError(f"{output} is the text to check. Name another file after -o.")
        require_exportable(output, "check")
    run = follow(start_check(settings, text, None if piped else file), as_json)
    if output:
        export(run, output, Sources(run, settings).clippings)
        click.echo(f"Wrote {output}.", err=True)
    if strict and (notice := unchecked_notice(run.claims)):
        click.echo(f"Warning: {notice} --strict does not fail for that.", err=True)
    if strict and any(claim.failed for claim in run.claims):
        raise click.exceptions.Exit(1)
