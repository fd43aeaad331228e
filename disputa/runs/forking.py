"""A new run that shares its beginning with an old one."""

from typing import Any, Literal, cast

from disputa.debating.schedule import make_schedule, position_after
from disputa.debating.speech import check_speech
from disputa.debating.state import Debate, DebateState, Notes
from disputa.errors import UsageError
from disputa.objects import Objects, has_objects
from disputa.options.debate import DebateInput, Plan
from disputa.options.settings import Settings
from disputa.records.people import HUMAN
from disputa.records.run import RunRecord
from disputa.records.turns import Evidence, Passage, Turn
from disputa.runs.driver import Driver
from disputa.runs.starting import as_keywords, settings_of, start
from disputa.runs.store import RunStore
from disputa.speaking.writer import Draft
from disputa.validation import validate

Whose = Literal["everyone", "speaker", "side", "judge"]
EDITED = "edited by the user"


def fork(
    current: Settings,
    prefix: str,
    at: int,
    *,
    text: str | None = None,
    whose: Whose = "everyone",
    **changes: Any,
) -> Driver:
    """Keep the turns before `at`. Turn `at` is spoken anew, or is `text`.

    `changes` are keys of `[debate]`, such as `model` and `seed`; None leaves one as it was.
    `whose` model changes is reckoned from turn `at`.
    """
    with RunStore(current.home) as store:
        run = store.load(prefix)
        settings = settings_of(store, run.id, current)
        stored = as_keywords(settings, store.origin(run.id)[0])
    seated = {seat["name"] for seat in run.settings.get("speakers", ())}
    # A transcript that was only judged here has speakers who never had a seat.
    if run.kind != "debate" or not seated or {turn.speaker for turn in run.speeches} - seated:
        raise UsageError(f"Run {run.id} is not a debate held here, so it cannot be forked.")
    if not 1 <= at <= len(run.turns) + (text is None):
        raise UsageError(
            f"Run {run.id} has turns 1 to {len(run.turns)}. `disputa show` numbers them."
        )

    history = run.turns[: at - 1] + (
        [] if text is None else [_edited(run, run.turns[at - 1], text)]
    )
    objects = Objects()
    changes = objects.named(changes, stored)
    if has_objects({"knowledge": changes.get("knowledge")}):
        changes["library"] = changes.pop("knowledge")
    if has_objects({"embedding_model": changes.get("embedding_model")}):
        settings.knowledge.embedding_model = changes.pop("embedding_model")
    model = changes.pop("model", None)
    options = _with_model(run, at, model, whose) if model else run.settings
    options = options | {key: value for key, value in changes.items() if value is not None}
    request = validate(DebateInput, options | {"history": history, "cards": run.cards})
    return start(
        settings, "debate", run.topic, request.model_dump(mode="json"), objects, parent=run.id
    )


def _with_model(run: RunRecord, at: int, model: str, whose: Whose) -> dict[str, Any]:
    """With `everyone`, each other role that had no model of its own changes too."""
    plan, turn = run.settings, run.turns[min(at, len(run.turns)) - 1] if run.turns else None
    if whose == "judge":
        return plan | {"judge_model": model}
    roles = ("model", "summarizer_model", "judge_model") if whose == "everyone" else ()

    def changes(seat: dict[str, Any]) -> bool:
        own = turn and (
            seat["side"] == turn.side if whose == "side" else seat["name"] == turn.speaker
        )
        return seat["model"] != HUMAN and bool(own or whose == "everyone")

    seats = [seat | {"model": model} if changes(seat) else seat for seat in plan["speakers"]]
    return plan | {r: model for r in roles if plan[r] == plan["model"]} | {"speakers": seats}


def _edited(run: RunRecord, turn: Turn, text: str) -> Turn:
    """The new words are checked like any speech, against the passages that the old ones cited."""
    if turn.side is None:
        raise UsageError(f"Turn {turn.n} is the moderator's. Only a speech can be edited.")
    if not text.strip():
        raise UsageError("The edited speech is empty. Give it some words.")
    earlier = run.turns[: turn.n - 1]
    schedule = make_schedule(Plan.model_validate(run.settings))
    state = {
        "plan": run.settings,
        "turns": [before.model_dump() for before in earlier],
        "position": position_after([*earlier, turn], schedule) - 1,
    }
    debate = Debate(cast(DebateState, state))
    target = next((point for point in debate.open_points() if point.id in turn.answers), None)
    debate.notes = Notes(speaker=turn.speaker, target=target, evidence=_cited_evidence(turn))
    draft = Draft(text.strip(), [text])
    edited = check_speech(debate, debate.blank_turn(turn.speaker), draft, verbatim=True).work
    edited.flags.append(EDITED)
    return edited


def _cited_evidence(turn: Turn) -> list[Evidence]:
    return [
        Evidence(
            label=citation.marker,
            sentence=citation.quote or citation.passage,
            card=citation.card,
            passage=Passage(
                id=citation.passage_id or "", text=citation.passage, **citation.whereabouts
            ),
        )
        for citation in turn.citations
        if citation.source and citation.passage
    ]
