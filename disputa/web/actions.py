"""The JSON routes, which the pages' buttons call."""

from collections.abc import Awaitable, Callable
from typing import Any

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from disputa.controls import shown_name
from disputa.errors import DisputaError, ModelError, UsageError
from disputa.objects import Objects
from disputa.options.loading import override
from disputa.records.events import ignore
from disputa.records.people import PERSON
from disputa.runs import asking, forking, judging, starting
from disputa.runs.available import distinct
from disputa.validation import validate
from disputa.web.advice import for_the_page
from disputa.web.forms import AskForm, ContestForm, ForkForm, SayForm
from disputa.web.launching import check_offered, launch
from disputa.web.site import Site, fields_of, site_of
from disputa.web.uploads import remove_unused_uploads

Fields = dict[str, Any]


def action(work: Callable[[Site, str, Fields], object]) -> Callable[[Request], Awaitable[Response]]:
    """`work` gets the run's whole id, if the route names one, and the request's JSON."""

    async def endpoint(request: Request) -> Response:
        site, fields = site_of(request), await fields_of(request)

        def answer() -> object:
            named = request.path_params.get("run")
            return work(site, site.load(named, last=0).id if named else "", fields)

        return JSONResponse(await run_in_threadpool(answer))

    return endpoint


def models(site: Site, run_id: str, fields: Fields) -> object:
    return distinct(site.models())


def runs(site: Site, run_id: str, fields: Fields) -> object:
    return [heading.model_dump() for heading in site.store.headings()]


def show(site: Site, run_id: str, fields: Fields) -> object:
    return site.load(run_id).model_dump(mode="json")


def start(site: Site, run_id: str, fields: Fields) -> object:
    return {"id": site.hub.submit(lambda: launch(site, fields))}


def stop(site: Site, run_id: str, fields: Fields) -> object:
    site.hub.stop(run_id)
    return {"id": run_id}


def resume(site: Site, run_id: str, fields: Fields) -> object:
    """With the fields of an `Answer`, for a run that waits for a person."""
    if site.load(run_id, last=0).status == "running":
        raise DisputaError("That run is already under way.")
    return {"id": site.hub.submit(lambda: starting.resume(site.settings, run_id, fields or None))}


def fork(site: Site, run_id: str, fields: Fields) -> object:
    form = validate(ForkForm, fields)
    check_offered(site, form.model)
    return {"id": site.hub.submit(lambda: forking.fork(site.settings, run_id, **form.model_dump()))}


def say(site: Site, run_id: str, fields: Fields) -> object:
    form, live = validate(SayForm, fields), site.hub.live(run_id)
    if live is None or site.load(run_id, last=0).kind != "chat":
        raise DisputaError("Only a chat that is running here can be spoken to.")
    message = {"name": shown_name(form.name), "text": form.text}
    site.store.receive(run_id, PERSON, message)
    if not live.driver.controls.say(**message):
        site.store.discard(run_id, PERSON, message)
        raise UsageError("Write something, and wait until your earlier messages are answered.")
    return {"id": run_id}


def ask(site: Site, run_id: str, fields: Fields) -> object:
    question = validate(AskForm, fields).question
    if not site.asking.acquire(blocking=False):
        raise DisputaError("Other questions are being answered. Ask again in a moment.")
    try:
        return asking.ask(site.settings, run_id, question, ignore, Objects()).model_dump()
    except ModelError as error:
        raise ModelError(for_the_page(str(error))) from None
    finally:
        site.asking.release()


def contest(site: Site, run_id: str, fields: Fields) -> object:
    form, settings = validate(ContestForm, fields), override(site.settings, {"debate.winner": True})
    return {"id": judging.contest(settings, run_id, form.strike, form.weigh).id}


def delete(site: Site, run_id: str, fields: Fields) -> object:
    if site.hub.live(run_id):
        raise DisputaError("Stop the run before you delete it.")
    used = site.store.origin(run_id)[1]["knowledge"]["path"]
    site.store.delete(run_id)
    remove_unused_uploads(site, used)
    return {"deleted": run_id}


ROUTES = [
    Route("/api/models", action(models)),
    Route("/api/runs", action(runs)),
    Route("/api/runs", action(start), methods=["POST"]),
    Route("/api/runs/{run}", action(show)),
    Route("/api/runs/{run}", action(delete), methods=["DELETE"]),
    *(
        Route(f"/api/runs/{{run}}/{work.__name__}", action(work), methods=["POST"])
        for work in (stop, resume, fork, say, ask, contest)
    ),
]
