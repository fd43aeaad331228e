"""Holding a tournament. Its only state is its debates, in the run store."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from statistics import fmean

from disputa.context import Services
from disputa.errors import AccountError, DisputaError, StoreError, redact
from disputa.experiments.draw import Fixture, draw, variants
from disputa.experiments.pace import Pace
from disputa.experiments.statistics import rate, side_bias, supported, verified
from disputa.locks import driving
from disputa.ollama.naming import resolve_model
from disputa.options.settings import Settings
from disputa.records.events import Emit, Notice, ignore
from disputa.records.experiments import Bout, TournamentRecord
from disputa.records.marks import notes_on
from disputa.records.run import Status
from disputa.records.turns import SIDES
from disputa.records.usage import Usage
from disputa.runs.driver import Driver
from disputa.runs.remote import Unreachable
from disputa.runs.starting import pin_knowledge
from disputa.runs.store import RunStore

_HOSTED_CONCURRENCY = 8
_WAKE_SECONDS = 0.2
_MOST_FAILURES_IN_A_ROW = 5
# Every other debate would fail in the same way.
_FATAL = (AccountError, StoreError, Unreachable)


def hold_tournament(
    settings: Settings, name: str, motions: Sequence[str], emit: Emit
) -> TournamentRecord:
    settings = settings if settings.server else pin_knowledge(settings)
    fixtures = draw(settings, name, motions, emit)
    lock = "tournament-" + hashlib.sha256(name.encode()).hexdigest()[:10]
    with RunStore(settings.home) as store, driving(store.home, lock, f"The tournament {name}"):
        _Organiser(settings, fixtures, store, emit).hold()
    return _record(settings, name, [fixture.bout for fixture in fixtures])


class _Organiser:
    def __init__(
        self, settings: Settings, fixtures: list[Fixture], store: RunStore, emit: Emit
    ) -> None:
        self._settings, self._store, self._emit = settings, store, emit
        self._fixtures = fixtures
        self._running: dict[Future[None], tuple[Driver, Bout]] = {}
        self._failures: Counter[tuple[str, ...]] = Counter()

    def hold(self) -> None:
        for fixture in self._fixtures:
            self._read_back(fixture.bout)
        due = [fixture for fixture in self._fixtures if fixture.bout.status != "done"]
        if not due:
            return
        local = not self._settings.server and self._check(due)
        limit = self._settings.tournament.concurrency or (1 if local else _HOSTED_CONCURRENCY)
        pace = Pace("Debating", len(self._fixtures) - len(due), len(self._fixtures), self._emit)
        with ThreadPoolExecutor(limit) as pool:
            try:
                while True:
                    while due and len(self._running) < limit and self._affords_another():
                        trial, bout = due.pop(0)
                        driver = trial.driver()
                        self._running[pool.submit(driver.drive, ignore)] = (driver, bout)
                    if not self._running:
                        break
                    for ended in wait(self._running, _WAKE_SECONDS, FIRST_COMPLETED).done:
                        due = self._unless_hopeless(self._collect(ended, pace), due)
            finally:
                for driver, _ in self._running.values():
                    driver.stop.set()
                pace.end()
        if due:
            self._warn(f"The budget does not cover the last {len(due)} debates. Raise it to go on.")

    def _check(self, due: Sequence[Fixture]) -> bool:
        """Find a wrong name or key once, and now. Returns whether Ollama is used."""
        local = False
        for trial in {trial.variant: trial for trial, _ in due}.values():
            models = [*trial.settings.tournament.models, *trial.request.panel]
            Services(trial.settings).check_models(models, self._emit)
            local |= any(resolve_model(model, trial.settings).on_ollama for model in models)
        return local

    def _affords_another(self) -> bool:
        """At the price of the finished ones. Until there is one, debates go one at a time."""
        caps = self._settings.tournament
        if caps.max_tokens is None and caps.max_cost is None:
            return True
        bouts = [fixture.bout for fixture in self._fixtures]
        finished = [bout.usage for bout in bouts if bout.status == "done"]
        if not finished and self._running:
            return False
        for cap, field in ((caps.max_tokens, "tokens"), (caps.max_cost, "cost")):
            spent = sum(getattr(bout.usage, field) or 0 for bout in bouts)
            each = fmean(getattr(usage, field) or 0 for usage in finished) if finished else 0
            if cap is not None and spent + each * (len(self._running) + 1) > cap:
                return False
        return True

    def _collect(self, ended: Future[None], pace: Pace) -> Bout:
        _, bout = self._running.pop(ended)
        self._read_back(bout)
        pairing = f"{bout.affirmative} (for) against {bout.negative}"
        if (error := ended.exception()) is None:
            pace.advance(f"{pairing}: {bout.winner}.")
            if self._settings.tournament.max_cost and bout.usage.cost is None:
                self._warn("No cost was reported for that debate, so --max-cost cannot count it.")
        elif isinstance(error, _FATAL):
            error.run_id = None
            raise error
        else:
            bout.status = "failed"
            bout.error = redact(str(error) if isinstance(error, DisputaError) else repr(error))
            pace.advance(f"{pairing} failed. {bout.error}", warning=True)
        return bout

    def _unless_hopeless(self, ended: Bout, due: list[Fixture]) -> list[Fixture]:
        """A pair that fails time after time has a model that is down, or a wrong setting."""
        pair = _pair(ended)
        self._failures[pair] = self._failures[pair] + 1 if ended.status == "failed" else 0
        if self._failures[pair] != _MOST_FAILURES_IN_A_ROW:
            return due
        text = f"{' against '.join(pair)} keeps failing, so its other debates are left for later."
        self._warn(text)
        return [fixture for fixture in due if _pair(fixture.bout) != pair]

    def _warn(self, text: str) -> None:
        self._emit(Notice(text=text, level="warning"))

    def _read_back(self, bout: Bout) -> None:
        if not self._store.has(bout.id):
            return
        run = self._store.load(bout.id)
        bout.status, bout.error, bout.usage = run.status, run.error, run.usage
        bout.winner = run.verdict.winner if run.verdict else None
        # The first release marked a false quote but no true claim, which would make a share of 0.
        checked = "checker_model" in run.settings
        for side in SIDES:
            turns = [turn for turn in run.turns if turn.side == side]
            cited = [each for turn in turns for each in turn.citations]
            tones = Counter(mark.tone for turn in turns for mark, _ in notes_on(turn) if checked)
            bout.citations[side] = len(cited)
            bout.verified[side] = sum(each.status == "verified" for each in cited)
            bout.claims[side] = tones["good"] + tones["bad"]
            bout.supported[side] = tones["good"]


def _pair(bout: Bout) -> tuple[str, ...]:
    return tuple(sorted((bout.affirmative, bout.negative)))


def _record(settings: Settings, name: str, bouts: list[Bout]) -> TournamentRecord:
    judged = [bout for bout in bouts if bout.status == "done" and bout.winner]
    states = {bout.status for bout in bouts}
    status: Status = "done" if states == {"done"} else "failed" if "failed" in states else "stopped"
    groups = [
        ([bout for bout in judged if bout.variant == variant], variant)
        for variant in variants(settings)
    ]
    teams = [(bout, side) for bout in judged for side in SIDES]
    return TournamentRecord(
        name=name,
        status=status,
        runs=bouts,
        ratings=[rating for group in groups for rating in rate(*group)],
        bias=[side_bias(*group) for group in groups],
        verified=verified(teams),
        supported=supported(teams),
        usage=sum((bout.usage for bout in bouts), Usage()),
    )
