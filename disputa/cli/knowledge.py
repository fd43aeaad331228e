"""`disputa index` and `disputa search`."""

import shutil
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from disputa.cli.options import FILE, PATH, config_option, json_option, print_json, settings_from

if TYPE_CHECKING:
    from disputa.retrieval.library import Library

embedding_model_option = click.option(
    "--embedding-model",
    metavar="MODEL",
    help="An Ollama or OpenAI-compatible model. Default: MiniLM, in process.",
)
password_option = click.option(
    "--password",
    metavar="TEXT",
    help="Opens protected PDFs. DISPUTA_PDF_PASSWORD keeps it out of your shell's history.",
)


@click.command()
@click.argument("path", required=False, type=PATH)
@click.option("--publish", metavar="NAME", help="Share it, under NAME, on the Chroma server.")
@click.option(
    "--show", metavar="FILE", type=FILE, help="Print one document as it is read, and index nothing."
)
@config_option
@embedding_model_option
@password_option
@json_option
def index(
    path: Path | None, publish: str | None, show: Path | None, as_json: bool, **flags: Any
) -> None:
    """Index the documents in PATH, a folder or a file.

    The default is knowledge/. Only new and changed files are read. A debate or a search does
    this by itself; run it to do the slow part early, or to see what cannot be read.

    \b
    Example:
      disputa index ~/papers
    """
    from disputa.cli.terminal import Terminal

    if show and (path or publish):
        raise click.UsageError("--show takes one file, and goes without PATH or --publish.")
    library = _library(show or path, **flags)
    if show:
        _show_document(library, as_json)
        return
    with Terminal() as terminal:
        report = library.update(terminal.emit)
        if publish and report.passages:
            from disputa.retrieval import sharing

            sharing.publish(library, publish, terminal.emit)
            terminal.say(f"Published. Debate with: --library {publish}")
    if as_json:
        print_json(report)
    elif report.passages:
        lists = {what: getattr(report, what) for what in ("added", "changed", "removed", "skipped")}
        news = ", ".join(f"{len(files):,} {what}" for what, files in lists.items() if files)
        click.echo(
            f"{_count(report.passages, 'passage')} from {_count(report.files, 'file')} "
            f"({news or 'nothing changed'})."
        )
    if not report.passages:
        raise _nothing_to_read(library)


@click.command()
@click.argument("query", nargs=-1, required=True)
@click.option("--knowledge", type=PATH, help="The folder or file to search. Default: knowledge/.")
@click.option(
    "-k", type=click.IntRange(min=1), default=5, metavar="N", help="Passages to show. Default: 5."
)
@config_option
@embedding_model_option
@password_option
@json_option
def search(
    query: tuple[str, ...], knowledge: Path | None, k: int, as_json: bool, **flags: Any
) -> None:
    """Find the passages that best match QUERY.

    \b
    Example:
      disputa search "emergency braking" --knowledge ~/papers -k 3
    """
    from disputa.cli.terminal import Terminal
    from disputa.records.events import Notice

    library = _library(knowledge, **flags)
    with Terminal() as terminal:
        passages = library.search(" ".join(query), k, on_event=terminal.emit)
        if not passages:
            terminal.emit(Notice(text=str(_nothing_to_read(library)), level="warning"))
    if as_json:
        print_json(passages)
        return
    for rank, passage in enumerate(passages, 1):
        _show_text(f"{rank}. {passage.place}  score {passage.score:.2f}", passage.text)


def _show_text(heading: str, text: str) -> None:
    from disputa.text.printable import printable

    width = min(shutil.get_terminal_size().columns, 100)
    click.secho(printable(heading), bold=True)
    for paragraph in printable(text).split("\n\n"):
        lines = textwrap.wrap(paragraph, max(width - 3, 20), break_on_hyphens=False)
        click.echo(textwrap.indent("\n".join(lines), "   "))
    click.echo()


def _show_document(library: "Library", as_json: bool) -> None:
    from disputa.cli.terminal import Terminal

    with Terminal() as terminal:
        document = library.read(terminal.emit)
    about, stretches = document.about, [each for page in document.pages for each in page.stretches]
    if as_json:
        texts = [stretch._asdict() for stretch in stretches]
        print_json(about.model_dump() | {"text": texts, "pages_without_text": document.unread})
        return
    facts = {"Title": about.title, "Authors": "; ".join(about.authors), "Year": about.year}
    listed = (f"{name}: {fact or 'none found'}" for name, fact in facts.items())
    _show_text(library.path.name, "\n\n".join(listed))
    for text, page, label, section, part in stretches:
        printed = f" (printed {label})" * (label not in (None, str(page)))
        place = (
            page and f"page {page}{printed}",
            section and f"§ {section}",
            part != "body" and part,
        )
        heading = ", ".join(each for each in place if isinstance(each, str)) or "no section"
        _show_text(f"[{heading}]", text)


def _library(path: Path | None, config: Path | None, **flags: Any) -> "Library":
    from disputa.retrieval.library import Library

    return Library(path, settings=settings_from(config), **flags)


def _nothing_to_read(library: "Library") -> Exception:
    from disputa.documents.readers import KINDS
    from disputa.errors import DisputaError

    return DisputaError(f"No text was found in {library.path}. Add {KINDS} files.")


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
