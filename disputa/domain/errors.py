"""Errors meant for users. Each message says what went wrong and what to do about it."""


class DisputaError(Exception):
    """The job failed for a reason that the user can act on."""

    run_id: str | None = None
    """The run that this interrupted, which can be resumed."""


class UsageError(DisputaError):
    """The caller's input or settings are wrong, and nothing was started."""


class ModelError(DisputaError):
    """A model gave no usable reply, and asking again at once will not help."""


class AccountError(ModelError):
    """A provider refused the key, or the account has no credit."""


class StoreError(DisputaError):
    """Stored runs could not be read or written."""


class Stopped(DisputaError):
    """The run was asked to stop."""
