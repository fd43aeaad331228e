"""Opening a citation's document. The browser names a citation, never a path."""

from pathlib import Path

from starlette.requests import Request
from starlette.responses import FileResponse, PlainTextResponse, Response
from starlette.routing import Route

from disputa.context import Services
from disputa.documents.folders import list_files
from disputa.documents.pages import MAX_TEXT_BYTES
from disputa.documents.readers import PACKED, suffix
from disputa.options.debate import EXAMPLE_LIBRARY
from disputa.options.models import is_object_name
from disputa.retrieval.sharing import SharedLibrary
from disputa.runs.starting import settings_of
from disputa.text.files import read_text
from disputa.web.site import NotFound, site_of


def source(request: Request) -> Response:
    site, asked = site_of(request), request.path_params
    run = site.load(asked["run"])
    turn = next((turn for turn in run.turns if turn.n == asked["turn"]), None)
    if turn is None or asked["citation"] >= len(turn.citations):
        raise NotFound("There is no such citation.")
    seats = {seat["name"]: seat["library"] for seat in run.settings.get("speakers", ())}
    name = seats.get(turn.speaker) or run.settings.get("library")
    settings = settings_of(site.store, run.id, site.settings)
    elsewhere = is_object_name(name or "") or (settings.server and name != EXAMPLE_LIBRARY)
    library = Services(settings).find_library(name) if name and not elsewhere else None
    if library is None or isinstance(library, SharedLibrary):
        raise NotFound("This run has no documents on this computer.")

    root = library.path
    listed = list_files(root).get(turn.citations[asked["citation"]].source or "")
    if listed is None:
        raise NotFound("That document has been moved or deleted since the run.")
    path = Path(listed)
    # In a checkout the example's own files are links.
    if name != EXAMPLE_LIBRARY and not path.resolve().is_relative_to(root.resolve()):
        raise NotFound("That document is a link to a file outside the knowledge folder.")

    if suffix(path.name) == ".pdf":
        # The page's own policy would keep the browser's PDF viewer from starting.
        headers = {"Content-Security-Policy": "frame-ancestors 'none'"}
        return FileResponse(path, headers=headers, media_type="application/pdf")
    if suffix(path.name) in PACKED:
        return FileResponse(path, media_type="application/octet-stream", filename=path.name)
    return PlainTextResponse(read_text(path, MAX_TEXT_BYTES // 10**6))


ROUTES = [Route("/runs/{run}/sources/{turn:int}/{citation:int}", source)]
