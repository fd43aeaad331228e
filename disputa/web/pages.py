"""The pages."""

from itertools import zip_longest
from typing import Any

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from disputa.debating.schedule import make_schedule, position_after
from disputa.documents.readers import READABLE
from disputa.options.debate import EXAMPLE_MOTION, Plan
from disputa.options.formats import BUILT_IN, load_format
from disputa.records.run import RunRecord
from disputa.reports.export import RENDERERS
from disputa.retrieval.library import has_documents
from disputa.web.site import NotFound, Site, site_of

_CHAT_TURNS_SHOWN = 1000
_RUNS_A_PAGE = 100
_EXPORT_TYPES = {
    ".html": "text/html",
    ".md": "text/markdown",
    ".json": "application/json",
    ".docx": "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
}


def start(request: Request) -> Response:
    site = site_of(request)
    kind = request.query_params.get("kind")
    return site.page(
        "start.html",
        kind=kind if kind in ("refine", "chat") else "debate",
        settings=site.settings,
        formats={name: load_format(name) for name in BUILT_IN},
        has_documents=has_documents(site.settings),
        example=EXAMPLE_MOTION,
        endings=",".join(sorted(READABLE)),
        recent=site.store.headings()[:4],
    )


def history(request: Request) -> Response:
    site = site_of(request)
    query, skip = request.query_params.get("q", "").strip(), request.query_params.get("skip", "")
    first = int(skip[:9]) if skip.isdecimal() else 0
    runs = site.store.headings(query)
    more = first + _RUNS_A_PAGE if len(runs) > first + _RUNS_A_PAGE else None
    return site.page(
        "history.html", runs=runs[first : first + _RUNS_A_PAGE], query=query, more=more
    )


def run_page(request: Request) -> Response:
    site = site_of(request)
    return site.page("run.html", **_view(site, request.path_params["run"], whole=True))


def panels(request: Request) -> Response:
    """The parts of a run's page that change as a whole."""
    site = site_of(request)
    return site.page("panels.html", **_view(site, request.path_params["run"], whole=False))


def _view(site: Site, run_id: str, *, whole: bool) -> dict[str, Any]:
    run = site.load(run_id, last=0)
    if run.kind != "chat" or whole:
        run = site.load(run.id, last=_CHAT_TURNS_SHOWN if run.kind == "chat" else -1)
    ours = site.hub.live(run.id) is not None
    return {"run": run, "status": site.status(run), "ours": ours, "left": _speeches_left(run)}


def _speeches_left(run: RunRecord) -> int:
    if run.kind != "debate" or not run.settings or run.status == "done":
        return 0
    schedule = make_schedule(Plan.model_validate(run.settings))
    return sum(bool(slot.side) for slot in schedule[position_after(run.turns, schedule) :])


def side_by_side(request: Request) -> Response:
    site = site_of(request)
    runs = [site.load(request.path_params[name]) for name in ("one", "other")]
    pairs = list(zip_longest(runs[0].turns, runs[1].turns))
    shared = next((n for n, (one, other) in enumerate(pairs) if one != other), len(pairs))
    return site.page("compare.html", runs=runs, shared=runs[0].turns[:shared], pairs=pairs[shared:])


def export(request: Request) -> Response:
    run, ending = (
        site_of(request).load(request.path_params["run"]),
        f".{request.path_params['ending']}",
    )
    if ending not in _EXPORT_TYPES:
        raise NotFound(f"A run is exported as one of: {', '.join(_EXPORT_TYPES)}.")
    headers = {"Content-Disposition": f'attachment; filename="disputa-{run.id}{ending}"'}
    return Response(RENDERERS[ending](run), headers=headers, media_type=_EXPORT_TYPES[ending])


ROUTES = [
    Route("/", start),
    Route("/runs", history),
    Route("/runs/{run}", run_page),
    Route("/runs/{run}/panels", panels),
    Route("/runs/{run}/export.{ending}", export),
    Route("/runs/{one}/beside/{other}", side_by_side),
]
