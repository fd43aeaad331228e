"""The chat's host: it seats the personas, waits, hears people, and changes a spent topic."""

import re
import time
from contextlib import suppress

from disputa.chatting.planning import built_in
from disputa.chatting.state import CHAT, Chat
from disputa.errors import AccountError, AllowanceError, ModelError
from disputa.ollama.residency import make_room
from disputa.records.people import PERSON
from disputa.records.run import Json
from disputa.records.turns import Turn
from disputa.step import Step

_IN_CIRCLES = 3
_LISTEN_SECONDS = 0.1
_LONGEST_BACKOFF = 300
# A chat with an end must not wait for ever on a server that is gone.
_LAPS_BEFORE_GIVING_UP = 3


def open_chat(chat: Chat, step: Step, history: list[Json]) -> None:
    plan, roster = chat.plan, chat.roster
    roster.seat(plan)
    roster.until = plan.turns and roster.spoken + plan.turns
    roster.last_speaker = next(
        (turn["speaker"] for turn in reversed(history) if turn["stage"] == CHAT),
        roster.last_speaker,
    )
    if not roster.topic:
        topic = plan.topic or roster.draw_topic(plan.topics, chat.chance)
        roster.set_topic(topic, 0, drawn=not plan.topic)
        chat.announce(f"The chat begins, with {', '.join(roster.awake)}. The topic: {topic}", step)
    elif plan.topic and plan.topic != roster.first_topic:
        roster.set_topic(plan.topic, chat.next_n, drawn=False)
        chat.announce(f"New topic: {plan.topic}", step)
    roster.first_topic = plan.topic


def listen(chat: Chat, step: Step) -> None:
    plan, roster, controls = chat.plan, chat.roster, step.services.controls
    controls.awake, controls.topic = tuple(roster.awake), roster.topic
    _wait(chat, step)

    asked_for, message = controls.take()
    in_circles = roster.staleness >= _IN_CIRCLES and not message
    spent = roster.topic_drawn and 0 < plan.topic_turns <= roster.topic_spoken and not message
    if asked_for is not None or in_circles or (spent and len(plan.topics) > 1):
        topics = plan.topics if plan.topics != [roster.topic] else built_in()["topics"]
        topic = asked_for or roster.draw_topic(topics, chat.chance)
        roster.set_topic(topic, chat.next_n, drawn=not asked_for)
        why = "The talk is going round in circles. " * (in_circles and asked_for is None)
        chat.announce(f"{why}New topic: {topic}", step)
    if message:
        chat.add(Turn(n=chat.next_n, stage=PERSON, speaker=message.name, text=message.text), step)
        roster.called = _first_named(message.text, plan.names)


def call_next(chat: Chat, step: Step) -> None:
    roster, services = chat.roster, step.services
    roster.speaker, changes = roster.next_speaker()
    for sleeper, joiner in changes:
        chat.announce(f"{sleeper} goes to sleep, and {joiner} joins.", step)
    services.controls.awake = tuple(roster.awake)
    models = {
        name: services.models.resolved(model)
        for name in filter(roster.is_fit, roster.awake)
        if (model := chat.plan.persona(name).model) not in services.objects
    }
    if roster.speaker not in models:
        return
    # Whatever is wrong with the server, the speaker's own call will find and report it.
    with suppress(ModelError):
        roster.loaded = make_room(
            services.settings, models[roster.speaker], [*models.values()], roster.loaded, step.emit
        )


def bench(chat: Chat, step: Step, name: str, error: ModelError) -> None:
    """A persona whose model failed sits out for a while, unless going on is hopeless."""
    personas, roster = chat.plan.personas, chat.roster
    one_account = len({persona.model.partition("/")[0] for persona in personas}) == 1
    out_of_laps = roster.until and roster.misses + 1 >= _LAPS_BEFORE_GIVING_UP * len(personas)
    is_refused = isinstance(error, AccountError) and not isinstance(error, AllowanceError)
    if out_of_laps or (one_account and is_refused):
        raise error
    step.warn(f"{name} sits out, and is tried again within {roster.failed(name)} turns. {error}")


def _wait(chat: Chat, step: Step) -> None:
    roster, controls = chat.roster, step.services.controls
    if roster.misses >= len(chat.plan.personas):
        # Nobody can speak, so the server is probably down.
        doublings = min(roster.misses - len(chat.plan.personas), 16)
        seconds = min(step.services.settings.models.retry_wait * 4 * 2**doublings, _LONGEST_BACKOFF)
        step.warn(f"No persona's model answers. The chat tries again in {seconds:.0f} s.")
        step.pause(seconds)
    end = time.monotonic() + (chat.plan.pause if roster.spoken and not roster.misses else 0)
    while controls.paused or (time.monotonic() < end and not controls.waiting):
        step.pause(_LISTEN_SECONDS)


def _first_named(text: str, names: list[str]) -> str | None:
    found = {
        name: re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text, re.IGNORECASE) for name in names
    }
    places = {name: (match.start(), -len(name)) for name, match in found.items() if match}
    return min(places, key=lambda name: places[name], default=None)
