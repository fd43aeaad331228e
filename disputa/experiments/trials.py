"""A debate that is held once, however often it is asked for."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property

from disputa.domain.debate import DebateInput
from disputa.domain.settings import Settings
from disputa.runs.driver import Driver
from disputa.runs.starting import start
from disputa.runs.store import RunStore

# Which of the operator's settings shape a debate. Retries or a key may change between attempts.
_SHAPING = {"knowledge": True, "prompts": True, "models": {"context", "hosted_context"}}


@dataclass(frozen=True)
class Trial:
    experiment: str
    settings: Settings
    request: DebateInput
    variant: str = ""

    @cached_property
    def id(self) -> str:
        """Without defaults, so that a setting added by a later release changes no id."""
        shaping = self.settings.model_dump(mode="json", include=_SHAPING, exclude_defaults=True)  # type: ignore[arg-type]
        shaping = {key: value for key, value in shaping.items() if value}
        request = self.request.model_dump(mode="json", exclude_defaults=True)
        what = json.dumps([self.experiment, self.variant, request, shaping], sort_keys=True)
        return hashlib.sha256(what.encode()).hexdigest()[:14]

    def driver(self, store: RunStore) -> Driver:
        if not store.has(self.id):
            graph_input = self.request.model_dump(mode="json")
            start(self.settings, "debate", self.request.motion, graph_input, run_id=self.id)
        return Driver(self.settings, self.id)
