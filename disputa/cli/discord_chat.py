"""Following a chat in Discord from the terminal, which serves as its log."""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from disputa.cli.options import print_json
from disputa.cli.results import finish
from disputa.cli.terminal import Terminal
from disputa.discord.access import read_access
from disputa.discord.bot import talk
from disputa.errors import DisputaError, Stopped
from disputa.options.settings import Settings
from disputa.records.run import RunRecord
from disputa.runs.store import RunStore

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def follow_in_discord(settings: Settings, as_json: bool) -> None:
    access, started = read_access(), time.monotonic()

    def load() -> RunRecord:
        # Weeks of turns are read only for someone who asked for them.
        with RunStore(settings.home) as store:
            return store.load(access.run_id, last=-1 if as_json else 0)

    with Terminal(quiet=as_json) as terminal, _stop_on_signal() as stop:
        try:
            talk(settings, access, terminal.emit, stop)
        except DisputaError as error:
            with RunStore(settings.home) as store:
                began = store.has(access.run_id) and (error.run_id or isinstance(error, Stopped))
            if as_json and began:
                print_json(load())
            # `disputa resume` would go on in the terminal; the same command goes on in Discord.
            error.run_id = None
            raise
    finish(load(), terminal, as_json, started)


@contextmanager
def _stop_on_signal() -> Iterator[threading.Event]:
    """The first signal stops the chat cleanly, and a second ends the process at once."""
    stop = threading.Event()

    def ask_to_stop(number: int, frame: object) -> None:
        signal.signal(number, signal.SIG_DFL)
        stop.set()

    before = {number: signal.signal(number, ask_to_stop) for number in _STOP_SIGNALS}
    try:
        yield stop
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
