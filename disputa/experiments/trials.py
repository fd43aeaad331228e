"""A debate that is held once, however often it is asked for."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from disputa.options.debate import DebateInput
from disputa.options.settings import Settings
from disputa.runs.driver import Driver
from disputa.runs.starting import start
from disputa.runs.store import RunStore

# Only these shape a debate. Retries, a pause or an address may change between attempts.
_SHAPING: Any = {
    "knowledge": {"path", "embedding_model", "chunk_size", "chunk_overlap", "passages"},
    "models": {"context", "hosted_context"},
    "prompts": True,
}


@dataclass(frozen=True)
class Trial:
    experiment: str
    settings: Settings
    request: DebateInput
    variant: str = ""
    contents: str = ""
    """The fingerprint of the files that it reads."""

    @cached_property
    def id(self) -> str:
        plain = self._id_by_settings()
        if not self.contents or self._was_held_as(plain):
            return plain
        return _digest([plain, self.contents])

    def _id_by_settings(self) -> str:
        """Without defaults, so that a setting added by a later release changes no id."""
        own = self.settings.model_dump(mode="json", include=_SHAPING, exclude_defaults=True)
        shaping = "server" if self.settings.server else {k: v for k, v in own.items() if v}
        request = self.request.model_dump(mode="json", exclude={"pause"}, exclude_defaults=True)
        return _digest([self.experiment, self.variant, request, shaping])

    def _was_held_as(self, run_id: str) -> bool:
        """The first release's ids say nothing of files, so those first seen are taken as theirs."""
        seen = {"fingerprint": self.contents}
        with RunStore(self.settings.home) as store:
            if store.has(run_id) and not store.received(run_id, "contents"):
                store.receive(run_id, "contents", seen)
            return seen in store.received(run_id, "contents")

    def has_begun(self) -> bool:
        with RunStore(self.settings.home) as store:
            return store.has(self.id)

    def driver(self) -> Driver:
        graph_input = self.request.model_dump(mode="json")
        driver = start(self.settings, "debate", self.request.motion, graph_input, run_id=self.id)
        # Its record is how a server's copy of the debate is found again.
        driver.disposable = False
        return driver


def _digest(what: object) -> str:
    return hashlib.sha256(json.dumps(what, sort_keys=True).encode()).hexdigest()[:14]
