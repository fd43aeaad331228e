"""Telling the operator what went wrong, in one line and without secrets."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import aiohttp
import discord

Warn = Callable[[str], None]
NETWORK_ERRORS = (aiohttp.ClientError, OSError)
DISCORD_ERRORS = (discord.HTTPException, *NETWORK_ERRORS)
_LONGEST_REASON = 200


def reason(error: BaseException) -> str:
    # A network error may quote the address, and a webhook's address holds its token.
    if isinstance(error, NETWORK_ERRORS):
        return type(error).__name__
    return " ".join(str(error).split())[:_LONGEST_REASON]


class _Forwarder(logging.Handler):
    def __init__(self, warn: Warn) -> None:
        super().__init__(logging.WARNING)
        self._warn = warn

    def emit(self, record: logging.LogRecord) -> None:
        message = record.getMessage().partition("\n")[0]
        error = record.exc_info and record.exc_info[1]
        if "voice will NOT be supported" not in message:
            self._warn(f"Discord: {message}" + (f" ({reason(error)})" if error else ""))


@contextmanager
def forwarding_library_log(warn: Warn) -> Iterator[None]:
    """discord.py reports rate limits and reconnections itself, but with tracebacks."""
    logger, handler = logging.getLogger("discord"), _Forwarder(warn)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
