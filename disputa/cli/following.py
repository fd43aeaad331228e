"""Driving a run from the terminal."""

import signal
import time

from disputa.cli.options import print_json
from disputa.cli.results import finish
from disputa.cli.terminal import Terminal
from disputa.domain.errors import DisputaError, Stopped
from disputa.domain.run import RunRecord
from disputa.runs.driver import Driver
from disputa.runs.store import RunStore


def follow(driver: Driver, as_json: bool, *, verbose: bool = False) -> RunRecord:
    started = time.monotonic()
    # A service manager's "stop" deserves the same clean end as Ctrl-C.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with Terminal(quiet=as_json, verbose=verbose) as terminal:
        try:
            run = _run(driver, terminal)
        except DisputaError as error:
            if as_json and error.run_id:
                print_json(driver.load().model_dump(mode="json"))
            raise
    finish(run, terminal, as_json, started)
    return run


def _run(driver: Driver, terminal: Terminal) -> RunRecord:
    try:
        return driver.run(terminal.emit)
    except KeyboardInterrupt:
        stopped = Stopped("Stopped.")
        with RunStore(driver.settings.home) as store:
            stopped.run_id = driver.id if store.has(driver.id) else None
        raise stopped from None
