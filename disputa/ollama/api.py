"""Ollama's management API over HTTP, with every failure turned into one line."""

import json
import os
from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any, BinaryIO

import httpx

from disputa.errors import ModelError
from disputa.ollama.address import is_loopback, without_login

Json = dict[str, Any]

_CONNECT_TIMEOUT = 5.0
_REPLY_TIMEOUT = 60.0
_UPLOAD_TIMEOUT = 600.0
# Left to itself, each client would read all the certificates again.
_tls = cache(httpx.create_ssl_context)


def client_options(url: str) -> dict[str, Any]:
    # A proxy would take "loopback" to mean its own machine.
    trust_env = not is_loopback(url)
    return {"trust_env": trust_env, "verify": _tls(trust_env=trust_env)}


class Unreachable(ModelError):
    """The server did not answer, or stopped answering."""


class Refused(ModelError):
    """The server answered with an error."""

    def __init__(self, url: str, reason: str, status: int | None = None) -> None:
        self.reason = " ".join(reason.split())[:300].rstrip(".")
        self.status = status
        super().__init__(f"Ollama at {without_login(url)} answered: {self.reason}.")


class Api:
    def __init__(self, url: str) -> None:
        self.url = url
        key = os.environ.get("OLLAMA_API_KEY")
        self._http = httpx.Client(
            base_url=url,
            headers={"Authorization": f"Bearer {key}"} if key else None,
            # Calls are rare, and an idle socket would outlive a restarted server.
            limits=httpx.Limits(max_keepalive_connections=0),
            **client_options(url),
        )

    def greet(self) -> str | None:
        """The server's version, if it tells. Raises unless something like Ollama answers."""
        with suppress(Refused):  # Look-alikes often lack this route.
            if version := self.call("GET", "version", patience=_CONNECT_TIMEOUT).get("version"):
                return str(version)
        if "models" not in self.call("GET", "tags", patience=_CONNECT_TIMEOUT):
            raise Refused(self.url, "something other than a list of models")
        return None

    def call(
        self, method: str, route: str, body: Json | None = None, patience: float = _REPLY_TIMEOUT
    ) -> Json:
        with self._request(method, route, patience, json=body) as response:
            return self._parse(response.read().strip() or "{}")

    def call_if_known(self, method: str, route: str, body: Json | None = None) -> Json | None:
        """None when the server lacks the route, or the model that it is asked about."""
        try:
            return self.call(method, route, body)
        except Refused as error:
            if error.status in (404, 405, 501):
                return None
            raise

    def stream(self, route: str, body: Json, patience: float | None) -> Generator[Json]:
        """The status lines of a long job. Ends normally only if the job succeeded."""
        with self._request("POST", route, patience, json=body) as response:
            for line in filter(str.strip, response.iter_lines()):
                update = self._parse(line)
                if update.get("status") == "success":
                    return
                yield update
        raise Unreachable(f"Ollama at {without_login(self.url)} broke off before it had finished.")

    def upload(self, file: BinaryIO, digest: str) -> None:
        """Unless the server has it."""
        with suppress(Refused), self._request("HEAD", f"blobs/{digest}", _REPLY_TIMEOUT):
            return
        with self._request("POST", f"blobs/{digest}", _UPLOAD_TIMEOUT, content=file):
            return

    @contextmanager
    def _request(
        self, method: str, route: str, patience: float | None, **body: Any
    ) -> Iterator[httpx.Response]:
        timeout = httpx.Timeout(patience, connect=_CONNECT_TIMEOUT)
        try:
            with self._http.stream(method, f"/api/{route}", timeout=timeout, **body) as response:
                if not response.is_success:
                    raise Refused(self.url, _reason(response), response.status_code)
                yield response
        except httpx.RequestError as error:
            cause = str(error).rstrip(".") or type(error).__name__
            raise Unreachable(
                f"Ollama at {without_login(self.url)} does not answer ({cause})."
            ) from error

    def _parse(self, text: str | bytes) -> Json:
        try:
            reply = json.loads(text)
        except ValueError:
            reply = None
        if not isinstance(reply, dict):
            raise Refused(self.url, "something other than Ollama's JSON")
        if reply.get("error"):
            raise Refused(self.url, str(reply["error"]))
        return reply


def _reason(response: httpx.Response) -> str:
    try:
        return str(json.loads(response.read())["error"])
    except (ValueError, KeyError, TypeError):
        return f"HTTP {response.status_code} {response.reason_phrase}"
