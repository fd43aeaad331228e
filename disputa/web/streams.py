"""A run as server-sent events. The store is the truth, so a run in another process streams too."""

import asyncio
import json
from collections.abc import AsyncIterator

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import StreamingResponse
from starlette.routing import Route

from disputa.errors import DisputaError
from disputa.web.hub import LOOK, Message
from disputa.web.site import Site, number_of, site_of

_LOOK_SECONDS = 1


async def events(request: Request) -> StreamingResponse:
    stream = Stream(site_of(request), request.path_params["run"], number_of(request, "after"))
    lines = (f"data: {json.dumps(message)}\n\n" async for message in stream.messages())
    return StreamingResponse(
        lines, headers={"X-Accel-Buffering": "no"}, media_type="text/event-stream"
    )


class Stream:
    def __init__(self, site: Site, run_id: str, after: int) -> None:
        self._site, self._id, self._after = site, run_id, after
        self._state: Message | None = None

    async def messages(self) -> AsyncIterator[Message]:
        with self._site.hub.watching(self._id) as inbox:
            while not self._site.closing():
                try:
                    async with asyncio.timeout(_LOOK_SECONDS):
                        message = await inbox.get()
                except TimeoutError:
                    message = LOOK
                gap = message["type"] == "turn" and message["n"] > self._after + 1
                if message is LOOK or gap:
                    for found in await run_in_threadpool(self._look):
                        yield found
                        if found["type"] == "gone":
                            return
                if message["type"] == "turn":
                    if message["n"] != self._after + 1:
                        continue
                    self._after += 1
                if message is not LOOK:
                    yield message

    def _look(self) -> list[Message]:
        site = self._site
        try:
            run = site.load(self._id, last=0)
            turns = site.store.turns(run.id, after=self._after)
        except DisputaError as error:
            return [{"type": "gone", "text": str(error)}]
        found = [site.turn_message(run, turn) for turn in turns]
        self._after = turns[-1].n if turns else self._after
        state = {
            "type": "state",
            "status": site.status(run),
            "version": hash((run.model_dump_json(), site.store.length(run.id))),
        }
        if state != self._state:
            self._state = state
            found.append(state)
        # Something is always sent, so that a page that has gone is noticed.
        return found or [{"type": "alive"}]


ROUTES = [Route("/api/runs/{run}/events", events)]
