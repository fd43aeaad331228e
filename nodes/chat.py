"""The steps of a chat."""

from disputa.chatting import host
from disputa.chatting.planning import plan_chat
from disputa.chatting.post import Poster, new_summary
from disputa.chatting.state import CHAT, Chat, ChatState
from disputa.errors import ModelError
from disputa.options.chat import ChatInput
from disputa.records.events import TurnAbandoned, TurnStarted
from disputa.records.turns import Turn
from disputa.step import Step, Subgraph, Update


def prepare(request: ChatInput, step: Step) -> Update:
    """Fill in defaults, check every model and key, and index the documents."""
    return {"plan": plan_chat(request, step).model_dump(mode="json")}


def seat(state: ChatState, step: Step) -> Update:
    """Wake the first personas and set the topic. A chat that is already under way goes on."""
    history = [] if state.get("recent") else [dict(turn) for turn in state.get("history") or ()]
    chat = Chat(state | {"recent": history} if history else state)
    host.open_chat(chat, step, history)
    return chat.update() | {"history": []}


def listen(state: ChatState, step: Step) -> Update:
    """Pause, take in a person's message or command, and move on from talk that goes in circles."""
    chat = Chat(state)
    host.listen(chat, step)
    return chat.update()


def rotate(state: ChatState, step: Step) -> Update:
    """After a full cycle one persona sleeps and another joins. Then the next one is called."""
    chat = Chat(state)
    host.call_next(chat, step)
    return chat.update()


def speak(state: ChatState, step: Step, take_turn: Subgraph) -> Update:
    """The persona answers the latest message. If its model fails, it sits out for a while."""
    chat = Chat(state)
    persona = chat.plan.persona(chat.roster.speaker or "")
    blank = Turn(n=chat.next_n, stage=CHAT, speaker=persona.name, model=persona.model)
    step.emit(TurnStarted(turn=blank))
    try:
        post = take_turn(Poster(chat, step, blank)).work
    except ModelError as error:
        step.emit(TurnAbandoned(n=blank.n, reason=str(error)))
        host.bench(chat, step, persona.name, error)
    else:
        chat.roster.spoke(persona.name, post.stand, stale=post.stale)
        if chat.roster.until == chat.roster.spoken and step.services.controls.has_messages:
            # Nobody is left without an answer.
            chat.roster.until += 1
        if post.heard:
            chat.roster.remember(persona.name, post.heard)
        if post.turn.text:
            chat.add(post.turn, step)
        else:
            step.emit(TurnAbandoned(n=blank.n, reason="the documents do not show it"))
            chat.announce(f"{persona.name} checks the documents, and thinks better of it.", step)
    return chat.update()


def summarize(state: ChatState, step: Step) -> Update:
    """Fold the recent messages into the running summary."""
    chat = Chat(state)
    try:
        chat.roster.summary = new_summary(chat, step)
    except ModelError as error:
        step.warn(f"The summary stays as it was. {error}")
    chat.roster.summarized = chat.next_n - 1
    return chat.update()
