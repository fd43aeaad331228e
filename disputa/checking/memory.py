"""A model's answers to small questions, kept between runs. Only hashes of the texts are stored."""

import hashlib
import json
import sqlite3
from contextlib import closing
from dataclasses import asdict

from disputa.checking.choice import Choice
from disputa.llm.calls import Reply, Request
from disputa.records.run import Json
from disputa.step import Step


class Memory:
    def __init__(self, step: Step, model: str) -> None:
        services, settings = step.services, step.services.settings
        self._step, self._model, self._path = step, model, settings.home / "checks.sqlite"
        # A caller's object has no name that would tell it from the next one.
        self._on = settings.models.remember_checks and model not in services.objects

    def choice(self, question: str) -> Choice | None:
        kept = self._get(question)
        return None if kept is None else Choice(**kept)

    def keep_choice(self, question: str, answer: Choice | None) -> None:
        if answer:
            self._put(question, asdict(answer))

    def reply(self, request: Request) -> Reply:
        """The model is asked only if it was not before."""
        if (kept := self._get(request.key)) is not None:
            return Reply(**kept)
        reply = self._step.ask(request)
        self._put(request.key, reply.model_dump(include={"text", "cut", "prefill"}))
        return reply

    def _get(self, question: str) -> Json | None:
        rows = self._run("SELECT answer FROM checks WHERE key = ?", question)
        if not rows:
            return None
        kept: Json = json.loads(rows[0][0])
        task, attempt = kept.pop("by", ("", ""))
        # A step that is run again asks its run's journal, or its calls would go uncounted.
        is_rerun = task and task == self._step.task and attempt != self._step.attempt
        return None if is_rerun else kept

    def _put(self, question: str, answer: Json) -> None:
        kept = answer | {"by": (self._step.task, self._step.attempt)}
        self._run("REPLACE INTO checks VALUES (?, ?)", question, json.dumps(kept))

    def _run(self, statement: str, question: str, *values: str) -> list[tuple[str]]:
        if not self._on:
            return []
        key = hashlib.sha256(json.dumps([self._model, question]).encode()).digest()[:16]
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(self._path, isolation_level=None)) as database:
                database.execute("PRAGMA synchronous = OFF")
                database.execute("CREATE TABLE IF NOT EXISTS checks (key PRIMARY KEY, answer)")
                return database.execute(statement, (key, *values)).fetchall()
        except (sqlite3.Error, OSError):
            # The model can be asked again, so a damaged file or a full disk only costs time.
            return []
