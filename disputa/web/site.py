"""What every route shares: settings, the store, the runs under way, and the templates."""

import json
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response

from disputa.errors import DisputaError, UsageError, redact
from disputa.options.settings import Settings
from disputa.records.run import RunRecord
from disputa.records.turns import Turn
from disputa.reports.html import cast_of, environment
from disputa.runs.available import available_models
from disputa.runs.store import RunStore
from disputa.web.advice import after_a_failure, for_the_page
from disputa.web.hub import Hub, Message

_MODELS_FRESH_SECONDS = 20


class NotFound(UsageError):
    """Answered with a 404."""


class Site:
    def __init__(self, settings: Settings, closing: Callable[[], bool]) -> None:
        """`closing` tells streams to end, since the server waits for them before it stops."""
        self.closing = closing
        self.settings = settings
        self.store = RunStore(settings.home)
        self._jinja = environment(Path(__file__).parent / "templates")
        self._jinja.globals["after_a_failure"] = after_a_failure
        self.asking = threading.BoundedSemaphore(settings.web.runs)
        self.hub = Hub(settings.web.runs, self.turn_message)
        self._models: tuple[float, list[str]] | None = None

    def close(self) -> None:
        self.hub.close()
        self.store.close()

    def load(self, run_id: str, *, last: int = -1) -> RunRecord:
        try:
            return self.store.load(run_id, last=last)
        except UsageError as error:
            raise NotFound(for_the_page(str(error))) from None

    def status(self, run: RunRecord) -> str:
        """The store calls a run that waits in our queue stopped."""
        live = self.hub.live(run.id)
        return run.status if live is None else live.status

    def models(self) -> list[str]:
        if self._models is None or time.monotonic() - self._models[0] > _MODELS_FRESH_SECONDS:
            self._models = (time.monotonic(), available_models(self.settings))
        return self._models[1]

    def page(self, template: str, status: int = 200, /, **values: Any) -> HTMLResponse:
        return HTMLResponse(self._jinja.get_template(template).render(values), status)

    def turn_message(self, run: RunRecord, turn: Turn) -> Message:
        macros: Any = self._jinja.get_template("turns.html").module
        html = macros.turn(turn, f"/runs/{run.id}", True, cast=cast_of(run))
        return {"type": "turn", "n": turn.n, "html": str(html)}


def site_of(request: Request) -> Site:
    site: Site = request.app.state.site
    return site


def number_of(request: Request, name: str) -> int:
    given = request.query_params.get(name, "")
    return int(given[:9]) if given.isdecimal() else 0


async def body_of(request: Request, most_bytes: int, refusal: str) -> bytes:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > most_bytes:
            raise UsageError(refusal)
    return bytes(body)


async def fields_of(request: Request) -> dict[str, Any]:
    body = await body_of(request, 10**6, "That is over 1 MB. Upload long texts as documents.")
    try:
        fields = json.loads(body or "{}")
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, dict):
        raise UsageError("Send a JSON object.")
    return fields


def show_error(request: Request, error: Exception) -> Response:
    missing = isinstance(error, NotFound) or not isinstance(error, DisputaError)
    status = 404 if missing else 400 if isinstance(error, UsageError) else 409
    message = redact(str(error)) if isinstance(error, DisputaError) else "There is no such page."
    if request.url.path.startswith("/api/"):
        return JSONResponse({"error": message}, status)
    return site_of(request).page("error.html", status, message=message)
