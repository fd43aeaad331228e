"""Settings from flags, then the environment and `.env`, then a file, then defaults."""

import io
import os
from collections.abc import Mapping
from pathlib import Path

from dotenv import load_dotenv

from disputa.errors import UsageError
from disputa.options.formats import is_format_file
from disputa.options.settings import Settings
from disputa.text.files import read_text, read_toml
from disputa.validation import validate

SETTINGS_FILE = Path("disputa.toml")
VARIABLES = {
    "DISPUTA_HOME": "home",
    "DISPUTA_CACHE": "cache",
    "DISPUTA_MODEL": "model",
    "DISPUTA_EMBEDDING_MODEL": "knowledge.embedding_model",
    "DISPUTA_CHROMA_URL": "knowledge.chroma_url",
    "DISPUTA_DOWNLOADS": "downloads",
}


def load_settings(
    file: str | Path | None = None, overrides: Mapping[str, object] | None = None
) -> Settings:
    """`overrides` maps dotted keys, such as `debate.rounds`, to values; None means not given."""
    if Path(".env").is_file():
        load_dotenv(stream=io.StringIO(read_text(Path(".env"))))
    path = Path(file).expanduser() if file else SETTINGS_FILE
    from_file = read_toml(path) if file or path.is_file() else {}
    settings = _anchor(validate(Settings, from_file, str(path)), path.absolute().parent)

    from_environment = {key: os.environ.get(name) or None for name, key in VARIABLES.items()}
    for layer in (from_environment, overrides or {}):
        settings = override(settings, layer)
    return settings


def override(settings: Settings, values: Mapping[str, object]) -> Settings:
    """A copy with the dotted keys in `values` replaced."""
    data = settings.model_dump()
    if values.get("model") is not None:
        # A model from a higher layer outranks the file's default for each job too.
        for job in ("debate", "case", "check", "chat"):
            data[job]["model"] = None
    for key, value in values.items():
        if value is not None:
            *tables, name = key.split(".")
            table = data
            for part in tables:
                table = table.setdefault(part, {})
                if not isinstance(table, dict):
                    raise UsageError(f"There is no setting {key}: {part} is not a table.")
            table[name] = value
    return _anchor(validate(Settings, data), Path.cwd())


def _anchor(settings: Settings, folder: Path) -> Settings:
    """Make paths absolute, so that a run resumes from any working folder."""

    def absolute(path: Path) -> Path:
        return Path(os.path.normpath(folder / path.expanduser()))

    settings.home, settings.cache = absolute(settings.home), absolute(settings.cache)
    settings.prompts = settings.prompts and absolute(settings.prompts)
    settings.refine.output_dir = settings.refine.output_dir and absolute(settings.refine.output_dir)
    knowledge = settings.knowledge
    knowledge.path = knowledge.path and absolute(knowledge.path)
    knowledge.libraries = {name: absolute(path) for name, path in knowledge.libraries.items()}
    if isinstance(settings.debate.format, str) and is_format_file(settings.debate.format):
        settings.debate.format = str(absolute(Path(settings.debate.format)))
    return settings
