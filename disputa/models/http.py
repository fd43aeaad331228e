"""Shared HTTP clients. Making one reads every certificate, which takes longer than most calls."""

from functools import cache

import httpx

from disputa.models.ollama.address import is_loopback


def http_client(url: str) -> httpx.Client:
    # A proxy would take "loopback" to mean its own machine.
    return _client(through_proxy=not is_loopback(url))


@cache
def _client(*, through_proxy: bool) -> httpx.Client:
    return httpx.Client(timeout=20, trust_env=through_proxy)
