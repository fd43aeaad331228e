"""`disputa refine`, which is also `debaite`."""

from pathlib import Path
from typing import Any

import click

from disputa.cli.options import FILE, HELP, run_options, settings_from


@click.command(context_settings=HELP)
@click.option("-m", "--models", metavar="A,B", help="The models, with commas.  [required]")
@click.option("-i", "--input", "brief", type=FILE, help="The brief; optional with --draft.")
@click.option("-r", "--rounds", type=int, metavar="N", help="The last round.  [default: 10]")
@click.option("--min-rounds", type=int, metavar="N", help="Stop no sooner.  [default: 3]")
@click.option("-t", "--threshold", type=float, help="Good enough, on 0-10.  [default: 8.0]")
@click.option(
    "-o", "--output-dir", type=click.Path(file_okay=False), help="Where files go.  [default: .]"
)
@click.option("-v", "--verbose", is_flag=True, help="Show each critique and the author's ledger.")
@click.option("--exclude-self", is_flag=True, default=None, help="Leave out authors' own scores.")
@click.option("--patience", type=int, metavar="N", help="Stop after N scorings with no new best.")
@click.option("--rubric", type=FILE, help="A file that says what a good document is.")
@click.option("--draft", type=FILE, help="Start from this draft: text, Word, PDF and more.")
@click.option("--knowledge", type=click.Path(), metavar="PATH", help="Documents to cite.")
@click.option("--merge", is_flag=True, default=None, help="End by merging the best versions.")
@click.option("--checker-model", metavar="M", help="The model that checks claims.")
@click.option("--seed", type=int, metavar="N", help="Make the run repeatable.")
@run_options
def refine(
    brief: Path | None,
    rubric: Path | None,
    draft: Path | None,
    verbose: bool,
    as_json: bool,
    **flags: Any,
) -> None:
    """Have models write a document, and improve it under critique.

    \b
    Example:
      disputa refine -m llama3.2:3b,openrouter/meta-llama/llama-3.3-70b-instruct -i summary.txt
    """
    from disputa.text.files import read_text

    if not (named := brief or draft):
        raise click.UsageError("Missing option '-i' / '--input'. Give a brief, or a --draft.")
    settings = settings_from(job="refine", rubric=rubric and read_text(rubric), **flags)
    brief_text = read_text(brief) if brief else None

    from disputa.cli.following import follow
    from disputa.cli.terminal import Terminal
    from disputa.runs.drafts import read_draft_to_refine
    from disputa.runs.starting import start_refine

    with Terminal(quiet=True) as terminal:
        draft_text = read_draft_to_refine(draft, terminal.emit) if draft else None
    follow(start_refine(settings, brief_text, named.stem, draft_text), as_json, verbose=verbose)
