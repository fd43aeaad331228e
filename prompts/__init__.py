"""Every word sent to a model, as Jinja templates that a user's folder can replace."""

from functools import cache
from pathlib import Path

from jinja2 import FunctionLoader, StrictUndefined, TemplateError, meta
from jinja2.sandbox import SandboxedEnvironment

from disputa.errors import UsageError
from disputa.text.files import read_text
from disputa.validation import suggestion

FOLDER = Path(__file__).parent
# Every prompt in these folders is given the motion, whether or not ours uses it.
_DEBATE = ("debate/", "examples/")
# Users' folders may still hold these.
_RETIRED = {
    "debate/weigh.md": "check/side.md",
    "debate/weigh_lead.md": "check/lead.md",
    "judge/summary.md": "judge/clash.md",
    "judge/summary_lead.md": "judge/clash_lead.md",
    "judge/support.md": "check/support.md",
    "refine/revise.md": "refine/edits.md",
    "refine/revise_again.md": "refine/edits_again.md",
    "refine/revise_lead.md": "refine/reword.md",
    **{
        f"judge/{name}.md": "the rule in docs/judging.md"
        for name in ("criterion", "reason", "reason_lead", "score")
    },
}


def _templates(folder: Path) -> dict[str, Path]:
    return {path.relative_to(folder).as_posix(): path for path in sorted(folder.rglob("*.md"))}


def _environment(sources: dict[str, str]) -> SandboxedEnvironment:
    return SandboxedEnvironment(
        loader=FunctionLoader(sources.get),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


class Prompts:
    def __init__(self, overrides: Path | None = None) -> None:
        self._sources = dict(_our_sources())
        self.notices: list[str] = []
        self._jinja = _our_environment() if overrides is None else _environment(self._sources)
        if overrides is not None:
            if not overrides.is_dir():
                raise UsageError(f"The prompts folder {overrides} does not exist.")
            for name, path in _templates(overrides).items():
                self._replace(name, path)

    def render(self, name: str, /, **values: object) -> str:
        try:
            return self._jinja.get_template(f"{name}.md").render(values).strip()
        except TemplateError as error:
            raise UsageError(f"The prompt {name}.md cannot be filled in: {error}.") from None

    def _replace(self, name: str, path: Path) -> None:
        """Mistakes are found now, not an hour into a run."""
        ours = _our_sources()
        if name in _RETIRED:
            self.notices.append(
                f"{path} is no longer used. Its place is taken by {_RETIRED[name]}."
            )
            return
        if name not in ours:
            raise UsageError(f"{path} replaces no prompt. {suggestion(name, ours)}")
        self._sources[name] = read_text(path)
        try:
            used = self._variables(self._sources[name])
        except TemplateError as error:
            raise UsageError(f"{path} is not a valid template: {error}.") from None
        offered = self._variables(ours[name]) | ({"motion"} if name.startswith(_DEBATE) else set())
        for variable in sorted(used - offered):
            raise UsageError(
                f"{path} uses '{variable}', which it is not given. {suggestion(variable, offered)}"
            )

    def _variables(self, source: str) -> set[str]:
        """Those of the files that it includes too."""
        tree = self._jinja.parse(source)
        found = meta.find_undeclared_variables(tree)
        for included in meta.find_referenced_templates(tree):
            found |= self._variables(_our_sources().get(included or "", ""))
        return found


@cache
def _our_environment() -> SandboxedEnvironment:
    """Shared by all runs, so that each template is compiled once."""
    return _environment(_our_sources())


@cache
def _our_sources() -> dict[str, str]:
    return {name: path.read_text(encoding="utf-8") for name, path in _templates(FOLDER).items()}
