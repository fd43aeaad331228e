"""The part of the screen that is redrawn: progress bars, and the speech being written."""

from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console, Group, RenderableType
from rich.filesize import decimal
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.spinner import Spinner
from rich.table import Table
from rich.text import Text

from disputa.records.events import Progress

_LOGGED_STEPS = 4


class ProgressBars:
    def __init__(self, console: Console) -> None:
        self._console = console
        self._tasks: dict[str, Progress] = {}
        self._logged: dict[str, int] = {}
        self._preview: list[RenderableType] = []
        self._spinner = Spinner("dots")
        self._live = Live(
            console=console, transient=True, redirect_stdout=False, get_renderable=self._draw
        )

    def update(self, progress: Progress) -> None:
        if progress.over:
            self._tasks.pop(progress.task, None)
        else:
            self._tasks[progress.task] = progress
        if not self._console.is_terminal:
            self._log(progress)
        self._show_or_hide()

    def preview(self, text: Text | None, waiting: str = "") -> None:
        self._preview = [] if text is None else [text]
        if waiting:
            self._preview.append(Spinner("dots", Text(waiting, "dim")))
        self._show_or_hide()

    @contextmanager
    def paused(self) -> Iterator[None]:
        """For writing to the other stream, which may be the same screen."""
        self.close()
        yield
        self._show_or_hide()

    def close(self) -> None:
        self._live.stop()

    def _show_or_hide(self) -> None:
        if self._console.is_terminal and (self._tasks or self._preview):
            self._live.start()
        else:
            self.close()

    def _log(self, progress: Progress) -> None:
        """A log gets a line when a task starts, and a few more on its way."""
        step = int(_LOGGED_STEPS * progress.done / progress.total) if progress.total else 0
        if progress.over:
            self._logged.pop(progress.task, None)
        elif step > self._logged.get(progress.task, -1):
            self._logged[progress.task] = step
            self._console.print(f"{progress.task}… {_amount(progress)}".strip(), soft_wrap=True)

    def _draw(self) -> RenderableType:
        rows = Table.grid(padding=(0, 1))
        for task in list(self._tasks.values()):
            bar = ProgressBar(task.total, task.done, width=24) if task.total else ""
            rows.add_row(self._spinner, Text(task.task), bar, Text(_amount(task), "dim"))
        return Group(*self._preview, rows)


def _amount(progress: Progress) -> str:
    if not progress.total:
        return ""
    if progress.unit == "s":
        return f"{progress.total - progress.done:.0f} s left"
    if progress.unit in ("B", "bytes"):
        return f"{decimal(int(progress.done))} of {decimal(int(progress.total))}"
    return f"{progress.done:,.0f} of {progress.total:,.0f} {progress.unit}".strip()
