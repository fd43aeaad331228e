"""The debate formats that ship with Disputa, and reading a user's own."""

from pathlib import Path

from disputa.config import read_toml
from disputa.domain.errors import UsageError
from disputa.domain.formats import Format
from disputa.domain.validation import suggestion, validate

BUILT_IN = {path.stem: path for path in sorted(Path(__file__).parent.glob("*.toml"))}


def is_format_file(name: str) -> bool:
    return name.lower().endswith(".toml")


def load_format(name: str) -> Format:
    """By its name, or from a `.toml` file."""
    path = Path(name) if is_format_file(name) else BUILT_IN.get(name.lower())
    if path is None:
        raise UsageError(f"There is no format '{name}'. {suggestion(name, BUILT_IN)}")
    return validate(Format, {"name": path.stem} | read_toml(path), str(path))
