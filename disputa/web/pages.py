"""The pages."""

from itertools import zip_longest
from pathlib import Path
from typing import Any

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from disputa.debating.schedule import make_schedule, position_after
from disputa.documents.readers import READABLE
from disputa.judging.verdict import contested
from disputa.options.debate import EXAMPLE_MOTION, Plan
from disputa.options.formats import BUILT_IN, load_format
from disputa.records.people import PERSON
from disputa.records.run import RunRecord
from disputa.records.turns import Turn
from disputa.reports.export import best_text, rendered
from disputa.retrieval.library import has_documents
from disputa.runs.sources import Sources
from disputa.validation import validate
from disputa.web.forms import FORMS, ContestForm
from disputa.web.site import NotFound, number_of, site_of
from disputa.web.uploads import named_sets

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
    asked = request.query_params.get("kind", "")
    kind = asked if asked in FORMS else "debate"
    return site.page(
        "start.html",
        kind=kind,
        default_model=dict(getattr(site.settings, kind)).get("model") or site.settings.model,
        sets=named_sets(site),
        settings=site.settings,
        formats={name: load_format(name) for name in BUILT_IN},
        has_documents=has_documents(site.settings),
        example=EXAMPLE_MOTION,
        endings=",".join(sorted(READABLE)),
        recent=site.store.headings()[:4],
    )


def history(request: Request) -> Response:
    site = site_of(request)
    query, first = request.query_params.get("q", "").strip(), number_of(request, "skip")
    runs, end = site.store.headings(query), first + _RUNS_A_PAGE
    more = end if len(runs) > end else None
    return site.page("history.html", runs=runs[first:end], query=query, more=more)


def run_page(request: Request) -> Response:
    return site_of(request).page("run.html", **_view(request, whole=True))


def panels(request: Request) -> Response:
    """The parts of a run's page that change as a whole."""
    return site_of(request).page("panels.html", **_view(request, whole=False))


def _view(request: Request, *, whole: bool) -> dict[str, Any]:
    site = site_of(request)
    run = site.load(request.path_params["run"], last=0)
    if run.kind != "chat" or whole:
        run = site.load(run.id, last=_CHAT_TURNS_SHOWN if run.kind == "chat" else -1)
    if not run.settings:
        # A fork that could not begin has its turns, and a person's words, in its input alone.
        run.turns = list(map(Turn.model_validate, site.store.origin(run.id)[0].get("history", ())))
    _contest(run, request)
    return {
        "run": run,
        "base": f"/runs/{run.id}",
        "query": f"?{request.url.query}" * bool(request.url.query),
        "status": site.status(run),
        "ours": site.hub.live(run.id) is not None,
        "left": _speeches_left(run),
        "sent": site.store.received(run.id, run.waiting.key if run.waiting else PERSON),
    }


def _contest(run: RunRecord, request: Request) -> None:
    """Gives it the verdict that the reader has made, and not yet kept."""
    query = request.query_params
    clashes = run.verdict.clashes if run.verdict else []
    weights = {clash.id: query[clash.id] for clash in clashes if query.get(clash.id)}
    changes = {"strike": query.getlist("strike"), "weigh": weights}
    if any(changes.values()):
        form, plan = validate(ContestForm, changes), Plan(**run.settings | {"winner": True})
        run.verdict = contested(run, plan, form.strike, form.weigh)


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
    for run in runs:
        run.status = "running" if site.hub.live(run.id) else run.status
    return site.page("compare.html", runs=runs, shared=runs[0].turns[:shared], pairs=pairs[shared:])


def export(request: Request) -> Response:
    site, ending = site_of(request), f".{request.path_params['ending']}"
    run = site.load(request.path_params["run"])
    if ending not in _EXPORT_TYPES:
        raise NotFound(f"A run is exported as one of: {', '.join(_EXPORT_TYPES)}.")
    _contest(run, request)
    name = Path(f"disputa-{run.id}{ending}")
    return _download(rendered(run, name, Sources(run, site.settings).clippings), name)


def best_version(request: Request) -> Response:
    run = site_of(request).load(request.path_params["run"])
    return _download(best_text(run), Path(f"document-{run.id}.md"))


def _download(content: str | bytes, name: Path) -> Response:
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return Response(content, headers=headers, media_type=_EXPORT_TYPES[name.suffix])


ROUTES = [
    Route("/", start),
    Route("/runs", history),
    Route("/runs/{run}", run_page),
    Route("/runs/{run}/panels", panels),
    Route("/runs/{run}/best.md", best_version),
    Route("/runs/{run}/export.{ending}", export),
    Route("/runs/{one}/beside/{other}", side_by_side),
]
