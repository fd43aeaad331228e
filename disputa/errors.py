"""Errors meant for users. Each message says what went wrong and what to do about it."""

import base64
import os
import re
from collections.abc import Iterator
from urllib.parse import unquote


class DisputaError(Exception):
    """The job failed for a reason that the user can act on."""

    run_id: str | None = None
    """The run that this interrupted, which can be resumed."""
    way_on = "Nothing is lost. To go on: disputa resume {run}"


class UsageError(DisputaError):
    """The caller's input or settings are wrong, and nothing was started."""


class ModelError(DisputaError):
    """A model gave no usable reply, and asking again at once will not help."""


class AccountError(ModelError):
    """A provider refused the key, or the account has no credit."""


class AllowanceError(AccountError):
    """The account's allowance is used up, until the provider renews it."""


class StoreError(DisputaError):
    """Stored runs could not be read or written."""


class Stopped(DisputaError):
    """The run was asked to stop."""


class CapReached(Stopped):
    """Another call could pass the cap on tokens or cost."""

    def __init__(self, message: str, flag: str = "--max-tokens") -> None:
        super().__init__(message)
        self.way_on = f"Nothing is lost. To go on, raise the cap: disputa resume {{run}} {flag} N"


def unusable(path: object, reason: object) -> StoreError:
    return StoreError(
        f"Cannot use {path}: {reason}. Free some disk space, or set DISPUTA_HOME to a folder "
        "that you can write to."
    )


_SECRET_NAME = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD)$")
_URL_PASSWORD = re.compile(r"(?<=://)[^/@\s]+@")
_ADDRESS_NAME = re.compile(r"(HOST|URL|PROXY)$", re.IGNORECASE)
_LOGIN = re.compile(r"(?:.*://)?([^:/]*:(.*))@")
_SHORTEST_SECRET = 8


def _secrets() -> Iterator[str]:
    for name, value in os.environ.items():
        if _SECRET_NAME.search(name):
            yield value
        elif _ADDRESS_NAME.search(name) and (login := _LOGIN.match(value.strip(" \"'"))):
            # As it is written, as it is meant, and as it is sent.
            sent = base64.b64encode(unquote(login[1]).encode(errors="replace")).decode()
            yield from (login[2], unquote(login[2]), sent, sent.rstrip("="))


def redact(text: str, *more: str) -> str:
    """`text` without any key from the environment; servers echo them in error messages."""
    for secret in sorted((*_secrets(), *more), key=len, reverse=True):
        if len(secret.strip()) >= _SHORTEST_SECRET:
            text = text.replace(secret.strip(), "[hidden]")
    return _URL_PASSWORD.sub("", text)
