"""Documents dropped into the page. Each set is a library of its own under the home folder."""

import asyncio
import json
import re
import secrets
import shutil
import tempfile
import time
from collections.abc import AsyncIterator
from itertools import count
from pathlib import Path

import anyio
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.routing import Route

from disputa.documents.readers import KINDS, READABLE, suffix
from disputa.errors import DisputaError, UsageError
from disputa.records.events import Event
from disputa.retrieval.library import Library
from disputa.runs.drafts import LARGEST_DRAFT, read_draft_to_refine
from disputa.text.files import base_name, write_whole
from disputa.text.printable import printable
from disputa.validation import validate
from disputa.web.advice import for_the_page
from disputa.web.forms import NameForm
from disputa.web.site import NotFound, Site, body_of, fields_of, site_of

_MOST_FILES = 500
_ABANDONED_SECONDS = 86400
_NAME = ".name"


def upload_folder(site: Site, upload: str) -> Path:
    folder = site.settings.home / "uploads" / upload
    if not re.fullmatch("[0-9a-f]{16}", upload) or not folder.is_dir():
        raise NotFound("Those uploads are gone. Drop the documents in again.")
    return folder


def _site_and_folder(request: Request) -> tuple[Site, Path]:
    return site_of(request), upload_folder(site_of(request), request.path_params["upload"])


def remove_unused_uploads(site: Site, just_freed: str | None = None) -> None:
    """Unnamed ones that no run cites, once they are a day old or their last run is deleted."""
    folders = list((site.settings.home / "uploads").glob("*"))
    used = site.store.knowledge_paths() if folders else set()
    for folder in folders:
        old = time.time() - folder.stat().st_mtime > _ABANDONED_SECONDS
        is_kept = str(folder) in used or (folder / _NAME).exists()
        if not is_kept and (old or str(folder) == just_freed):
            Library(folder, settings=site.settings).forget()
            shutil.rmtree(folder, ignore_errors=True)


def named_sets(site: Site) -> dict[str, str]:
    """Names, by id."""
    files = (site.settings.home / "uploads").glob(f"*/{_NAME}")
    names = {file.parent.name: file.read_text(encoding="utf-8") for file in files}
    return dict(sorted(names.items(), key=lambda named: named[1].casefold()))


def show(request: Request) -> Response:
    site, folder = _site_and_folder(request)
    files = sorted(path.name for path in folder.glob("[!.]*"))
    name = named_sets(site).get(folder.name)
    return JSONResponse({"id": folder.name, "name": name, "files": files})


async def rename(request: Request) -> Response:
    name = validate(NameForm, await fields_of(request)).name
    site, folder = _site_and_folder(request)
    if any(other == name and key != folder.name for key, other in named_sets(site).items()):
        raise UsageError(f"Another set is called {name}. Choose another name.")
    if name:
        write_whole(folder / _NAME, printable(name))
    else:
        (folder / _NAME).unlink(missing_ok=True)
    return show(request)


def remove(request: Request) -> Response:
    site, folder = _site_and_folder(request)
    name = request.path_params["name"]
    if name not in (path.name for path in folder.glob("[!.]*")):
        raise NotFound(f"{name} is not among these documents.")
    folder = _to_change(site, folder)
    (folder / name).unlink()
    return JSONResponse({"id": folder.name})


def _to_change(site: Site, folder: Path) -> Path:
    """A set that a run has used stays as it was for that run, and a copy takes its place."""
    if str(folder) not in site.store.knowledge_paths():
        return folder
    copy = shutil.copytree(folder, folder.with_name(secrets.token_hex(8)))
    (folder / _NAME).unlink(missing_ok=True)
    return Path(copy)


async def text_of(request: Request) -> Response:
    """A draft, as Markdown. The file is not kept."""
    given, notices = request.path_params["name"], list[Event]()
    refusal = f"{given} is over the limit of {LARGEST_DRAFT // 10**6} MB."
    data = await body_of(request, LARGEST_DRAFT, refusal)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, _safe_name(given))
        await anyio.Path(path).write_bytes(data)
        try:
            text = await run_in_threadpool(read_draft_to_refine, path, notices.append)
        except UsageError as error:
            raise UsageError(str(error).replace(str(path), given)) from None
    return JSONResponse({"text": text, "notices": [each.model_dump() for each in notices]})


def _safe_name(given: str) -> str:
    if suffix(given) not in READABLE:
        raise UsageError(f"{given} is not a {KINDS} file.")
    return f"{base_name(given[: -len(suffix(given))])}{suffix(given)}"


def create(request: Request) -> Response:
    site, upload = site_of(request), secrets.token_hex(8)
    remove_unused_uploads(site)
    (site.settings.home / "uploads" / upload).mkdir(parents=True)
    return JSONResponse({"id": upload})


async def put(request: Request) -> Response:
    """PUT replaces a file of that name, and POST keeps both."""
    site, folder = _site_and_folder(request)
    given = request.path_params["name"]
    name = _safe_name(given)
    if request.method == "POST":
        folder = await run_in_threadpool(_to_change, site, folder)
    path = wanted = folder / name
    numbered = (wanted.with_stem(f"{wanted.stem} ({n})") for n in count(2))
    while request.method == "POST" and path.exists():
        path = next(numbered)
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
    return JSONResponse({"name": path.name, "id": folder.name})


async def index(request: Request) -> Response:
    """Lines of JSON: progress and notices, and then a report or an error."""
    site, folder = _site_and_folder(request)
    library, loop = Library(folder, settings=site.settings), asyncio.get_running_loop()
    inbox: asyncio.Queue[dict[str, object] | None] = asyncio.Queue()

    def send(message: dict[str, object] | None) -> None:
        loop.call_soon_threadsafe(inbox.put_nowait, message)

    def work() -> None:
        try:
            report = library.update(lambda event: send(event.model_dump()))
            send({"type": "report", "files": report.files, "passages": report.passages})
        except DisputaError as error:
            send({"type": "error", "text": for_the_page(str(error))})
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
    Route("/api/uploads/{upload}/files/{name}", put, methods=["PUT", "POST"]),
    Route("/api/uploads/{upload}/files/{name}", remove, methods=["DELETE"]),
    Route("/api/uploads/{upload}", show),
    Route("/api/uploads/{upload}/name", rename, methods=["POST"]),
    Route("/api/text/{name}", text_of, methods=["POST"]),
    Route("/api/uploads/{upload}/index", index, methods=["POST"]),
]
