"""A server's refusal, however it is wrapped: what it says, and whether waiting will help."""

import json
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime

from disputa.errors import AccountError, AllowanceError, redact
from disputa.llm.calls import Throttled, Transient
from disputa.llm.endpoints import Endpoint

_LONGEST_MESSAGE = 300
_AN_HOUR = 3600
_BAD_KEY = re.compile(r"API key not valid|pass a valid API key|API_KEY_INVALID")
_NO_CREDIT = re.compile(r"insufficient_quota|credit balance is too low")
_DAILY = re.compile(r"per[ _-]?day|\bdaily\b", re.IGNORECASE)
_RESET = re.compile(r"x-ratelimit-reset\W+(\d{13})\b", re.IGNORECASE)
_DELAY = re.compile(r"(?:retryDelay\W+|(?:retry|try again) in )(?:(\d+)m)?(\d+(?:\.\d+)?)s")


@dataclass(frozen=True)
class Refusal:
    status: int | None
    """None for an error inside a stream that names none."""
    message: str
    whole: str
    """With the details that the message leaves out."""
    wait: float | None
    where: Endpoint

    @classmethod
    def read(
        cls, status: int | None, body: object, headers: Mapping[str, str], where: Endpoint
    ) -> "Refusal":
        whole = body if isinstance(body, str) else json.dumps(body)
        message = " ".join(redact(_message(body), where.api_key).split())[:_LONGEST_MESSAGE]
        return cls(status, message, whole, _wait(headers, whole), where)

    def __str__(self) -> str:
        return f"HTTP {self.status} ({self.message})" if self.status else self.message

    @property
    def of_the_account(self) -> AccountError | None:
        if self.status == 401 or _BAD_KEY.search(self.whole):
            variable = self.where.key_variable
            mend = f"Check {variable}" if variable else "Set its api_key_env"
            # The message is left out: servers echo part of a bad key.
            return AccountError(
                f"{self.where.base_url} refused the key (HTTP {self.status}). {mend}."
            )
        if _NO_CREDIT.search(self.whole) or (self.status == 402 and self.wait is None):
            return AccountError(f"the account has no credit: {self}. Add some, or change model.")
        if self.status == 429 and (_DAILY.search(self.whole) or (self.wait or 0) > _AN_HOUR):
            return AllowanceError(
                f"the account has used up its allowance ({self.message}). "
                "Go on when that is renewed, or change model."
            )
        return None

    @property
    def passing(self) -> Transient | None:
        if self.status == 429:
            return Throttled(str(self), self.wait)
        if self.status is None or self.status in (402, 408, 409) or self.status >= 500:
            return Transient(str(self), self.wait and min(self.wait, _AN_HOUR))
        return None


def _message(body: object) -> str:
    if isinstance(body, str):
        with suppress(ValueError, RecursionError):
            body = json.loads(body)
    if isinstance(body, list) and body:
        return "; ".join(map(_message, body))
    if not isinstance(body, dict):
        return str(body)
    # OpenRouter's own message is generic, and the provider's is beside it.
    details = body.get("metadata")
    parts = [body.get("error") or body.get("message") or body.get("detail")]
    parts.append(details.get("raw") if isinstance(details, dict) else None)
    return ": ".join(map(_message, filter(None, parts))) or json.dumps(body)


def _wait(headers: Mapping[str, str], body: str) -> float | None:
    asked = headers.get("retry-after", "")
    with suppress(ValueError):
        return max(0.0, float(asked))
    with suppress(ValueError):
        return max(0.0, parsedate_to_datetime(asked).timestamp() - time.time())
    if reset := _RESET.search(f"{dict(headers)} {body}"):
        return max(0.0, int(reset[1]) / 1000 - time.time())
    return 60 * int(delay[1] or 0) + float(delay[2]) if (delay := _DELAY.search(body)) else None
