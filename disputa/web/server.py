"""Putting the web app on a port."""

import mimetypes
import os
import secrets
import socket
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.staticfiles import StaticFiles

from disputa.errors import DisputaError, UsageError
from disputa.ollama.address import is_loopback
from disputa.options.settings import Settings
from disputa.reports.html import TEMPLATES
from disputa.web import actions, pages, sources, streams, uploads
from disputa.web.guard import Guard
from disputa.web.site import Site, show_error

_SHORTEST_TOKEN = 16


def make_app(site: Site, token: str | None = None) -> Starlette:
    # On Windows the registry may call these plain text, which a browser refuses to run.
    mimetypes.add_type("text/javascript", ".js")
    mimetypes.add_type("text/css", ".css")
    mimetypes.add_type("image/svg+xml", ".svg")
    folders = {"/static": Path(__file__).parent / "static", "/shared": TEMPLATES}
    app = Starlette(
        routes=[*pages.ROUTES, *actions.ROUTES, *streams.ROUTES, *sources.ROUTES, *uploads.ROUTES],
        middleware=[Middleware(Guard, token=token)],
        exception_handlers={DisputaError: show_error, 404: show_error},
    )
    for path, folder in folders.items():
        # A checkout's installed files are links.
        app.mount(path, StaticFiles(directory=folder, follow_symlink=True))
    app.state.site = site
    return app


class WebServer:
    def __init__(self, settings: Settings, host: str = "127.0.0.1", port: int = 0) -> None:
        name = f"[{host}]" if ":" in host else host
        token = given = os.environ.get("DISPUTA_TOKEN", "").strip() or None
        if token and len(token) < _SHORTEST_TOKEN:
            raise UsageError(
                f"DISPUTA_TOKEN is too easy to guess. Use {_SHORTEST_TOKEN} characters or more."
            )
        if host in ("0.0.0.0", "::", "") or not is_loopback(f"http://{name}"):
            token = token or secrets.token_urlsafe(24)
        try:
            family = socket.AF_INET6 if ":" in host else socket.AF_INET
            self._socket = socket.create_server((host, port), family=family)
        except OSError as error:
            raise DisputaError(
                f"Cannot listen on {name}:{port}: {error.strerror}. Try another --port."
            ) from None

        name = "localhost" if host in ("0.0.0.0", "::", "") else name
        self.url = f"http://{name}:{self._socket.getsockname()[1]}"
        self.link = f"{self.url}/" + (f"?token={token}" if token != given else "")
        self.site = Site(settings, lambda: self._uvicorn.should_exit)
        config = uvicorn.Config(
            make_app(self.site, token), log_level="warning", timeout_graceful_shutdown=5
        )
        self._uvicorn: uvicorn.Server = uvicorn.Server(config)

    def serve(self) -> None:
        """Until Ctrl-C or `stop`. Runs that are under way stop resumably."""
        try:
            self._uvicorn.run([self._socket])
        finally:
            self.site.close()

    def stop(self) -> None:
        self._uvicorn.should_exit = True
