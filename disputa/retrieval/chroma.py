"""Chroma, imported and set up so that nothing around us steers it."""

import sys
from importlib import import_module
from importlib.util import find_spec, module_from_spec
from typing import Any, cast

import httpx
from pydantic_settings import SettingsConfigDict

GREETING_SECONDS, _ANSWER_SECONDS = 10, 120
# No variable's name can hold "=", so none has this prefix.
_NO_SURROUNDINGS = SettingsConfigDict(env_file=None, env_prefix="=")


def _import_chroma() -> None:
    """Chroma reads its settings while it is imported, and fails on a .env in UTF-16.

    So its settings class is loaded and configured first, and the rest of the package after.
    Changing folder for the import would mislead the program's other threads.
    """
    if "chromadb" in sys.modules or not (spec := find_spec("chromadb")) or not spec.loader:
        return
    package = sys.modules["chromadb"] = module_from_spec(spec)
    try:
        settings = import_module("chromadb.config").Settings
        usual = settings.model_config
        settings.model_config = usual | _NO_SURROUNDINGS
        try:
            spec.loader.exec_module(package)
        finally:
            settings.model_config = usual
    except BaseException:
        del sys.modules["chromadb"]
        raise


_import_chroma()

import chromadb  # noqa: E402
from chromadb.api import ClientAPI  # noqa: E402
from chromadb.config import Settings  # noqa: E402
from chromadb.errors import ChromaError  # noqa: E402
from langchain_chroma import Chroma  # noqa: E402

__all__ = ["Chroma", "ChromaError", "ClientAPI", "local_client", "server_client"]


class _Settings(Settings):
    model_config = _NO_SURROUNDINGS
    anonymized_telemetry: bool = False


def local_client(folder: str) -> ClientAPI:
    return chromadb.PersistentClient(folder, _Settings())


def server_client(url: str) -> ClientAPI:
    """Chroma's client has no timeout, and makes its first calls before one can be set."""
    httpx.get(f"{url.rstrip('/')}/api/v2/heartbeat", timeout=GREETING_SECONDS)
    client = chromadb.HttpClient(url, settings=_Settings())
    cast(Any, client)._server._session.timeout = _ANSWER_SECONDS
    return client
