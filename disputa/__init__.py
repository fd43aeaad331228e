"""Language models that argue from your documents, with every quote checked."""

from pkgutil import extend_path
from typing import TYPE_CHECKING

from disputa.errors import CapReached, DisputaError, ModelError, UsageError

# graphs/, nodes/ and prompts/ sit beside this folder in a checkout, and inside it once installed.
__path__ = extend_path(__path__, __name__)

if TYPE_CHECKING:
    from disputa.api.checks import acheck, check, check_claim, side_of
    from disputa.api.experiments import Comparison, Tournament, compare, tournament
    from disputa.api.notebook import table, watch
    from disputa.api.runs import (
        Run,
        acase,
        achat,
        adebate,
        arefine,
        ask,
        case,
        chat,
        debate,
        fork,
        judge,
        list_runs,
        load,
        refine,
        resume,
    )
    from disputa.context import Context
    from disputa.retrieval.library import Library

__all__ = [
    "CapReached",
    "Comparison",
    "Context",
    "DisputaError",
    "Library",
    "ModelError",
    "Run",
    "Tournament",
    "UsageError",
    "acase",
    "achat",
    "acheck",
    "adebate",
    "arefine",
    "ask",
    "case",
    "chat",
    "check",
    "check_claim",
    "compare",
    "debate",
    "fork",
    "judge",
    "list_runs",
    "load",
    "refine",
    "resume",
    "side_of",
    "table",
    "tournament",
    "watch",
]


def __getattr__(name: str) -> object:
    """Names load on first use, so that the command line starts without LangGraph."""
    if name not in __all__:
        raise AttributeError(f"module 'disputa' has no attribute '{name}'")
    home: object
    if name == "Library":
        from disputa.retrieval import library as home
    elif name == "Context":
        from disputa import context as home
    elif name in ("Comparison", "Tournament", "compare", "tournament"):
        from disputa.api import experiments as home
    elif name in ("acheck", "check", "check_claim", "side_of"):
        from disputa.api import checks as home
    elif name in ("table", "watch"):
        from disputa.api import notebook as home
    else:
        from disputa.api import runs as home
    return getattr(home, name)


def __dir__() -> list[str]:
    return __all__
