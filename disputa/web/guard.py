"""Who may talk to the web app. Any page on the internet can make a browser call loopback."""

import secrets
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")
_COOKIE = "disputa-token"
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-cache",
}


class Guard:
    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app, self._token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        refusal = self._check(Request(scope)) if scope["type"] == "http" else None
        await (refusal or self._app)(scope, receive, send_with_headers)

    def _check(self, request: Request) -> Response | None:
        host = request.headers.get("host", "")
        own_names = (*_LOOPBACK_NAMES, request.scope["server"][0])
        # A foreign name that resolves to loopback would make its pages our own origin.
        if self._token is None and _name(host) not in own_names:
            return PlainTextResponse("Open Disputa at localhost, not under another name.", 403)
        origin = request.headers.get("origin")
        foreign_link = request.headers.get("sec-fetch-site") in ("cross-site", "same-site")
        if (origin and origin.partition("://")[2] != host) or (
            foreign_link
            and (request.method != "GET" or request.headers.get("sec-fetch-dest") != "document")
        ):
            return PlainTextResponse("Requests from other sites are refused.", 403)
        if self._token is None:
            return None

        if self._matches(request.query_params.get("token")):
            # Out of the address bar, and so out of the history and of screenshots.
            response = RedirectResponse("/", 303)
            response.set_cookie(_COOKIE, self._token, httponly=True, samesite="lax")
            return response
        bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
        if self._matches(request.cookies.get(_COOKIE)) or self._matches(bearer):
            return None
        return PlainTextResponse("This needs the token. Add ?token=… to the address.", 401)

    def _matches(self, given: str | None) -> bool:
        return secrets.compare_digest((given or "").encode(), (self._token or "").encode())


def _name(host: str) -> str | None:
    try:
        return None if "@" in host else urlsplit(f"//{host}").hostname
    except ValueError:
        return None
