"""Opening a citation's document. The browser names a citation, never a path."""

from collections.abc import Iterator
from contextlib import contextmanager

from starlette.requests import Request
from starlette.responses import FileResponse, PlainTextResponse, Response
from starlette.routing import Route

from disputa.documents.pages import MAX_TEXT_BYTES
from disputa.documents.readers import PACKED, suffix
from disputa.errors import UsageError
from disputa.records.quotations import has_a_page, key_of, quotations
from disputa.runs.sources import Sources
from disputa.text.files import read_text
from disputa.web.site import NotFound, site_of


@contextmanager
def _or_not_found() -> Iterator[None]:
    try:
        yield
    except UsageError as error:
        raise NotFound(str(error)) from None


def page_picture(request: Request) -> Response:
    site, key = site_of(request), request.path_params["key"]
    run = site.load(request.path_params["run"])
    for quoted, library in quotations(run):
        if key_of(quoted) == key and has_a_page(quoted):
            with _or_not_found():
                picture = Sources(run, site.settings).picture(quoted, library)
            return Response(picture, 200, {"Cache-Control": "private, max-age=3600"}, "image/png")
    raise NotFound("This run cites no such page.")


def source(request: Request) -> Response:
    site, asked = site_of(request), request.path_params
    run = site.load(asked["run"])
    turn = next((turn for turn in run.turns if turn.n == asked["turn"]), None)
    if turn is None or asked["citation"] >= len(turn.citations):
        raise NotFound("There is no such citation.")
    seats = {seat["name"]: seat["library"] for seat in run.settings.get("speakers", ())}
    with _or_not_found():
        cited = turn.citations[asked["citation"]].source
        path = Sources(run, site.settings).file(cited, seats.get(turn.speaker))

    if suffix(path.name) == ".pdf":
        # The page's own policy would keep the browser's PDF viewer from starting.
        headers = {"Content-Security-Policy": "frame-ancestors 'none'"}
        return FileResponse(path, headers=headers, media_type="application/pdf")
    if suffix(path.name) in PACKED:
        return FileResponse(path, media_type="application/octet-stream", filename=path.name)
    return PlainTextResponse(read_text(path, MAX_TEXT_BYTES // 10**6))


ROUTES = [
    Route("/runs/{run}/sources/{turn:int}/{citation:int}", source),
    Route("/runs/{run}/pages/{key}.png", page_picture),
]
