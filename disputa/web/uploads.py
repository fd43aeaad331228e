"""Documents dropped into the page. Each set is a library of its own under the home folder."""

import asyncio
import json
import re
import secrets
import shutil
import time
from collections.abc import AsyncIterator
from pathlib import Path

import anyio
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.routing import Route

from disputa.documents.readers import KINDS, READABLE, suffix
from disputa.errors import DisputaError, UsageError
from disputa.retrieval.library import Library
from disputa.text.files import base_name
from disputa.web.site import NotFound, Site, site_of

_MOST_FILES = 500
_ABANDONED_SECONDS = 86400


def upload_folder(site: Site, upload: str) -> Path:
    folder = site.settings.home / "uploads" / upload
    if not re.fullmatch("[0-9a-f]{16}", upload) or not folder.is_dir():
        raise NotFound("Those uploads are gone. Drop the documents in again.")
    return folder


def remove_unused_uploads(site: Site, just_freed: str | None = None) -> None:
    """Those that no run cites, once they are a day old or their last run is deleted."""
    folders = list((site.settings.home / "uploads").glob("*"))
    used = site.store.knowledge_paths() if folders else set()
    for folder in folders:
        old = time.time() - folder.stat().st_mtime > _ABANDONED_SECONDS
        if str(folder) not in used and (old or str(folder) == just_freed):
            Library(folder, settings=site.settings).forget()
            shutil.rmtree(folder, ignore_errors=True)


def create(request: Request) -> Response:
    site, upload = site_of(request), secrets.token_hex(8)
    remove_unused_uploads(site)
    (site.settings.home / "uploads" / upload).mkdir(parents=True)
    return JSONResponse({"id": upload})


async def put(request: Request) -> Response:
    site, given = site_of(request), request.path_params["name"]
    folder = upload_folder(site, request.path_params["upload"])
    if suffix(given) not in READABLE:
        raise UsageError(f"{given} is not a {KINDS} file.")
    path = folder / f"{base_name(given[: -len(suffix(given))])}{suffix(given)}"
    others = [other.stat().st_size for other in folder.iterdir() if other != path]
    megabytes = site.settings.web.upload_megabytes
    room = megabytes * 10**6 - sum(others)

    # Hidden, and so never indexed, until it is whole.
    partial = folder / f".{secrets.token_hex(8)}"
    try:
        async with await anyio.open_file(partial, "wb") as file:
            async for chunk in request.stream():
                room -= len(chunk)
                if room < 0 or len(others) >= _MOST_FILES:
                    limit = f"Uploads are limited to {megabytes} MB and {_MOST_FILES} files in all."
                    return JSONResponse(
                        {"error": f"{limit} For more, use the knowledge folder."}, 413
                    )
                await file.write(chunk)
        partial.replace(path)
    except OSError as error:
        raise DisputaError(f"Cannot save {given}: {error.strerror}.") from None
    finally:
        partial.unlink(missing_ok=True)
    return JSONResponse({"name": path.name})


async def index(request: Request) -> Response:
    """Lines of JSON: progress and notices, and then a report or an error."""
    site, loop = site_of(request), asyncio.get_running_loop()
    library = Library(upload_folder(site, request.path_params["upload"]), settings=site.settings)
    inbox: asyncio.Queue[dict[str, object] | None] = asyncio.Queue()

    def send(message: dict[str, object] | None) -> None:
        loop.call_soon_threadsafe(inbox.put_nowait, message)

    def work() -> None:
        try:
            report = library.update(lambda event: send(event.model_dump()))
            send({"type": "report", "files": report.files, "passages": report.passages})
        except DisputaError as error:
            send({"type": "error", "text": str(error)})
        finally:
            send(None)

    async def lines() -> AsyncIterator[str]:
        working = asyncio.ensure_future(run_in_threadpool(work))
        while message := await inbox.get():
            yield json.dumps(message) + "\n"
        await working

    return StreamingResponse(lines(), media_type="application/x-ndjson")


ROUTES = [
    Route("/api/uploads", create, methods=["POST"]),
    Route("/api/uploads/{upload}/files/{name}", put, methods=["PUT"]),
    Route("/api/uploads/{upload}/index", index, methods=["POST"]),
]
