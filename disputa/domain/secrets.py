"""Keeping keys out of anything that is shown or stored."""

import os
import re

_SECRET_NAME = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD)$")
_URL_PASSWORD = re.compile(r"(?<=://)[^/@\s]+@")
_SHORTEST_SECRET = 8


def redact(text: str, *more: str) -> str:
    """`text` without any key from the environment; servers echo them in error messages."""
    secrets = [value for name, value in os.environ.items() if _SECRET_NAME.search(name)]
    for secret in sorted((*secrets, *more), key=len, reverse=True):
        if len(secret.strip()) >= _SHORTEST_SECRET:
            text = text.replace(secret.strip(), "[hidden]")
    return _URL_PASSWORD.sub("", text)
