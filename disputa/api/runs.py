"""The jobs that argue, and stored runs. They work inside a running event loop, as in a notebook."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from disputa.api.options import File, Model, settings_from
from disputa.objects import Objects
from disputa.options.loading import load_settings
from disputa.options.settings import Settings
from disputa.records.events import Emit, ignore
from disputa.records.run import FollowUp, RunRecord
from disputa.reports.export import export
from disputa.reports.html import framed, to_html
from disputa.runs import asking, forking, judging, starting
from disputa.runs.drafts import read_draft_to_refine
from disputa.runs.driver import Driver
from disputa.runs.sources import Sources
from disputa.runs.store import RunStore
from disputa.text.files import read_text


class Run(RunRecord):
    """A run, with the fields of its JSON."""

    def export(self, path: File) -> None:
        """Write it to a file, whose ending chooses the form."""
        export(self, Path(path), lambda: Sources(self, load_settings()).clippings())

    def __repr__(self) -> str:
        return f"<Run {self.id}: {self.kind}, {self.status}, {self.topic!r}>"

    def _repr_html_(self) -> str:
        return framed(to_html(self), self.topic)


def debate(
    motion: str | None = None,
    *,
    example: bool = False,
    config: File | None = None,
    on_event: Emit = ignore,
    **options: Any,
) -> Run:
    """Debate a motion.

    `options` are the keys of the `[debate]` and `[knowledge]` settings, such as `rounds`,
    `team_size`, `rag`, `model` and `chunk_size`; `knowledge` is the path of the documents.
    In every job, LangChain objects may stand for models, `embedding_model` and `knowledge`.
    """
    return follow(_debate(motion, example, config, options), on_event)


async def adebate(
    motion: str | None = None,
    *,
    example: bool = False,
    config: File | None = None,
    on_event: Emit = ignore,
    **options: Any,
) -> Run:
    """`debate`, awaited. Cancelling it stops the run resumably."""
    return await follow_awaited(lambda _: _debate(motion, example, config, options), on_event)


def case(
    motion: str,
    side: str = "affirmative",
    *,
    config: File | None = None,
    on_event: Emit = ignore,
    **options: Any,
) -> Run:
    """Prepare one side's case, which is in the result's `case`, beside its `cards`.

    `options` are the keys of the `[case]` and `[knowledge]` settings, such as `depth` and `model`;
    `knowledge` is the path of the documents.
    """
    return follow(_case(motion, side, config, options), on_event)


async def acase(
    motion: str,
    side: str = "affirmative",
    *,
    config: File | None = None,
    on_event: Emit = ignore,
    **options: Any,
) -> Run:
    """`case`, awaited. Cancelling it stops the run resumably."""
    return await follow_awaited(lambda _: _case(motion, side, config, options), on_event)


def refine(
    brief: str | Path,
    models: Model | Sequence[Model] | None = None,
    *,
    draft: str | Path | None = None,
    config: File | None = None,
    on_event: Emit = ignore,
    **options: Any,
) -> Run:
    """Have `models` write and improve a document. A `Path` is read; a string is the text itself.

    `options` are the keys of the `[refine]` and `[knowledge]` settings, such as `rounds`,
    `threshold` and `output_dir`; `knowledge` is the path of documents to cite.
    """
    return follow(_refine(brief, draft, config, options | {"models": models}), on_event)


async def arefine(
    brief: str | Path,
    models: Model | Sequence[Model] | None = None,
    *,
    draft: str | Path | None = None,
    config: File | None = None,
    on_event: Emit = ignore,
    **options: Any,
) -> Run:
    """`refine`, awaited. Cancelling it stops the run resumably."""
    return await follow_awaited(
        lambda _: _refine(brief, draft, config, options | {"models": models}), on_event
    )


def chat(
    topic: str | None = None, *, config: File | None = None, on_event: Emit = ignore, **options: Any
) -> Run:
    """Let personas talk. Without `turns`, they go on until interrupted.

    `options` are the keys of the `[chat]` and `[knowledge]` settings, such as `turns` and `pause`.
    """
    return follow(_chat(topic, config, options), on_event)


async def achat(
    topic: str | None = None, *, config: File | None = None, on_event: Emit = ignore, **options: Any
) -> Run:
    """`chat`, awaited. Cancelling it stops the run resumably."""
    return await follow_awaited(lambda _: _chat(topic, config, options), on_event)


def resume(
    run_id: str,
    *,
    say: str | None = None,
    winner: str | None = None,
    max_tokens: int | None = None,
    max_cost: float | None = None,
    config: File | None = None,
    on_event: Emit = ignore,
    **objects: Any,
) -> Run:
    """Go on with a run that was stopped or failed, or answer one that waits for you.

    A run that began with LangChain objects needs them again, under the same keywords.
    """
    answer = starting.answer_from(say, winner)
    settings = _capped(config, max_tokens, max_cost)
    return follow(starting.resume(settings, run_id, answer, **objects), on_event)


def fork(
    run_id: str,
    at: int,
    *,
    model: Model | None = None,
    text: str | None = None,
    max_tokens: int | None = None,
    max_cost: float | None = None,
    config: File | None = None,
    on_event: Emit = ignore,
    **options: Any,
) -> Run:
    """A new debate with the turns before `at`. That turn is spoken anew, or is `text`."""
    settings = _capped(config, max_tokens, max_cost)
    driver = forking.fork(settings, run_id, at, model=model, text=text, **options)
    return follow(driver, on_event)


def judge(
    subject: str | Path | RunRecord,
    *,
    winner: bool | None = None,
    model: Model | Sequence[Model] | None = None,
    motion: str | None = None,
    strike: str | Sequence[str] = (),
    weigh: Mapping[str, float] | None = None,
    config: File | None = None,
    on_event: Emit = ignore,
    **options: Any,
) -> Run:
    """Judge a stored debate again, or a transcript file. The verdict is in a new run.

    With cards to `strike`, or clashes to `weigh` as in `{"C2": 5}`, no model is called.
    """
    subject = subject.id if isinstance(subject, RunRecord) else subject
    given = {"judge_model": model, "winner": winner} | options
    settings, objects = settings_from(config, "debate", given)
    if not (strike or weigh):
        return follow(judging.start_judging(settings, subject, motion, objects), on_event)
    judging.require_no_judge(given["judge_model"], motion)
    cards = [strike] if isinstance(strike, str) else strike
    return Run(**dict(judging.contest(settings, subject, cards, weigh or {})))


def ask(
    run: str | RunRecord,
    question: str,
    *,
    model: Model | None = None,
    knowledge: Any = None,
    max_tokens: int | None = None,
    max_cost: float | None = None,
    config: File | None = None,
    on_event: Emit = ignore,
) -> FollowUp:
    """Answer from a run and its documents: `.answer`, `.answered` and `.citations`.

    It is kept in the run's `questions`. `knowledge` is for documents that have moved.
    """
    objects = Objects()
    given = objects.named({"model": model, "knowledge": knowledge})
    run_id = run.id if isinstance(run, RunRecord) else run
    settings = _capped(config, max_tokens, max_cost)
    return asking.ask(settings, run_id, question, on_event, objects, **given)


def load(run_id: str, *, config: File | None = None) -> Run:
    """A stored run. The start of its id is enough."""
    with RunStore(load_settings(config).home) as store:
        return Run(**dict(store.load(run_id)))


def list_runs(containing: str = "", *, config: File | None = None) -> list[Run]:
    """Stored runs, newest first. With `containing`, those whose topic or turns hold that text."""
    with RunStore(load_settings(config).home) as store:
        return [Run(**dict(store.load(each.id))) for each in store.headings(containing)]


def _capped(config: File | None, max_tokens: int | None, max_cost: float | None) -> Settings:
    return load_settings(config, {"max_tokens": max_tokens, "max_cost": max_cost})


def _debate(
    motion: str | None, example: bool, config: File | None, options: dict[str, Any]
) -> Driver:
    settings, objects = settings_from(config, "debate", options | {"motion": motion})
    return starting.start_debate(settings, objects, example=example)


def _case(motion: str, side: str, config: File | None, options: dict[str, Any]) -> Driver:
    settings, objects = settings_from(config, "case", options)
    return starting.start_case(settings, motion, side, objects)


def _refine(
    brief: str | Path, draft: str | Path | None, config: File | None, options: dict[str, Any]
) -> Driver:
    settings, objects = settings_from(config, "refine", options)
    return starting.start_refine(
        settings,
        read_text(brief) if isinstance(brief, Path) else brief,
        brief.stem if isinstance(brief, Path) else "document",
        read_draft_to_refine(draft, ignore) if isinstance(draft, Path) else draft,
        objects,
    )


def _chat(topic: str | None, config: File | None, options: dict[str, Any]) -> Driver:
    return starting.start_chat(*settings_from(config, "chat", options | {"topic": topic}))


def follow(driver: Driver, on_event: Emit) -> Run:
    return Run(**dict(driver.run(on_event)))


async def follow_awaited(make_driver: Callable[[Emit], Driver], on_event: Emit) -> Run:
    loop = asyncio.get_running_loop()

    def relay(event: Any) -> None:
        loop.call_soon_threadsafe(on_event, event)

    driver = await asyncio.to_thread(make_driver, relay)
    running = asyncio.ensure_future(asyncio.to_thread(follow, driver, relay))
    try:
        return await asyncio.shield(running)
    except asyncio.CancelledError:
        driver.stop.set()
        await asyncio.gather(running, return_exceptions=True)
        raise
