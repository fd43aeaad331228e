"""Tournaments and comparisons."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from disputa.api.options import File, settings_from
from disputa.errors import UsageError
from disputa.experiments.comparison import compare_methods
from disputa.experiments.inputs import read_motions, read_questions
from disputa.experiments.tournament import hold_tournament
from disputa.options.settings import Settings
from disputa.records.events import Emit, ignore
from disputa.records.experiments import ComparisonRecord, TournamentRecord
from disputa.reports.experiments import findings
from disputa.reports.export import export_experiment
from disputa.reports.html import findings_to_html, framed


class Tournament(TournamentRecord):
    """A tournament's results, with the fields of its JSON."""

    def export(self, folder: File = ".") -> list[Path]:
        """Write its report and its CSV files."""
        return export_experiment(self, Path(folder), self.name)

    def _repr_html_(self) -> str:
        return framed(findings_to_html(findings(self)), self.name)


class Comparison(ComparisonRecord):
    """A comparison's results, with the fields of its JSON."""

    def export(self, folder: File = ".") -> list[Path]:
        """Write its report and its CSV files."""
        return export_experiment(self, Path(folder), "comparison")

    def _repr_html_(self) -> str:
        return framed(findings_to_html(findings(self)), "comparison")


def tournament(
    motions: File | Iterable[str],
    models: str | list[str] | None = None,
    *,
    config: File | None = None,
    on_event: Emit = ignore,
    **options: Any,
) -> Tournament:
    """Rate `models` on `motions`, a list or a file. The same call again goes on where it stopped.

    `options` are those of `debate`, and the keys of `[tournament]`, such as `name` and `sweep`.
    """
    settings = _settings(config, "tournament", options | {"models": models})
    name = settings.tournament.name
    name = name or (Path(motions).stem if isinstance(motions, str | Path) else "tournament")
    return Tournament(
        **dict(hold_tournament(settings, name, read_motions(motions, on_event), on_event))
    )


def compare(
    questions: File,
    *,
    limit: int | None = None,
    minutes: float | None = None,
    config: File | None = None,
    on_event: Emit = ignore,
    **options: Any,
) -> Comparison:
    """Answer a file's questions directly, by a vote and by debate. `options` are `debate`'s."""
    settings = _settings(config, "debate", options)
    asked = read_questions(Path(questions).expanduser(), on_event)
    return Comparison(**dict(compare_methods(settings, asked, on_event, limit, minutes)))


def _settings(config: File | None, job: str, options: dict[str, Any]) -> Settings:
    settings, objects = settings_from(config, job, options)
    if objects:
        # Finished debates are found again by name, and two objects may have the same one.
        raise UsageError(
            f"An experiment takes names and paths, not LangChain objects ({', '.join(objects)}). "
            "Name models as in openai/gpt-4o, or add their server under [models.servers]."
        )
    return settings
