import threading

import httpx
import pytest

from disputa.errors import Stopped
from disputa.records.run import RunRecord
from disputa.runs import remote


def test_only_a_server_that_has_answered_is_waited_for(monkeypatch):
    monkeypatch.setattr(remote, "_POLL_SECONDS", 0.01)
    monkeypatch.setattr(remote, "_answered", set())
    run = RunRecord(id="a", kind="debate", status="running", topic="", created="")
    events, stop = [], threading.Event()
    ask = remote.RemoteRun("http://127.0.0.1:1", run, None, events.append, stop, None)._ask

    def failing(times):
        failures = [httpx.ConnectError("down")] * times

        def call():
            if failures:
                raise failures.pop()
            return "up"

        return call

    with pytest.raises(remote.Unreachable, match=r"ConnectError\)\. Check the address"):
        ask(failing(1))
    assert [ask(failing(0)), ask(failing(2))] == ["up", "up"]
    assert [event.text.endswith("Waiting.") for event in events] == [True, True]
    stop.set()
    with pytest.raises(Stopped):
        ask(failing(1))
