"""What a persona is dealt for its turn: a stand, a move, a length and a piece of its life."""

import re
from dataclasses import dataclass

from disputa.chatting.planning import built_in
from disputa.chatting.state import CHAT, Chat
from disputa.checking.choice import choose
from disputa.llm.calls import Request
from disputa.options.chat import CastPersona
from disputa.records.people import PERSON
from disputa.records.turns import Turn
from disputa.step import Step
from disputa.text.tokens import head

_AGAINST = {"argue": 6, "tease": 5, "ask": 3, "story": 3, "concede": 2, "tangent": 1}
_ALONGSIDE = {"back": 5, "tease": 2, "story": 2, "tangent": 1}
_PERSONAL = ("story", "tease", "back", "tangent")
# Words that are asked for, and the sentences after which a reply is ended.
_SHORT, _MIDDLING, _LONG = (15, 2), (25, 3), (50, 5)
_LINE_TOKENS = 80
# A reason in a stand would be given in every message.
_REASONS = re.compile(r"(?:,? because| if | when |, as |, since |, given |;| – | - ).*")
_LABEL = re.compile(r"^\W*(?:[AB]\W*:|\d[.)])?\W*")


@dataclass(frozen=True)
class Cue:
    stand: str
    move: str
    words: int
    sentences: int
    facts: list[str]


def deal(chat: Chat, step: Step, persona: CastPersona, answered: Turn | None) -> Cue:
    roster, chance, name = chat.roster, chat.chance, persona.name
    if not roster.stands:
        prompt = step.render("chat/stands", topic=roster.topic)
        said = _lines(chat, step, persona, "stands", prompt, step.render("chat/stands_lead"))
        roster.stands = (
            [_REASONS.sub(".", line) for line in said[:2]]
            if len(said) > 1
            else built_in()["stands"]
        )
    facts = persona.facts or _life(chat, step, persona)
    if is_new := name not in roster.sides:
        taken = [roster.sides[other] for other in roster.awake if other in roster.sides]
        last = roster.sides.get(roster.last_speaker or "", chance.randrange(2))
        roster.sides[name] = min((1 - last, last), key=taken.count)

    is_ally = answered and roster.sides.get(answered.speaker) == roster.sides[name]
    moves = _ALONGSIDE if is_ally else _AGAINST
    weights = [0 if is_new and move == "concede" else weight for move, weight in moves.items()]
    [move] = chance.choices(list(moves), weights)
    if not answered or answered.stage == PERSON:
        move = "answer" if answered else "open"
    elif move == "concede" and name not in roster.conceded:
        roster.conceded.append(name)
    elif move == "concede" and _is_persuaded(chat, step, persona, answered):
        move, roster.sides[name] = "yield", 1 - roster.sides[name]

    length = {"story": _LONG, "answer": _LONG}.get(move) or chance.choice((_SHORT, _MIDDLING))
    # Shown its life at every turn, a small model talks of nothing else.
    if not step.abilities(persona.model).large and move != "answer":
        facts = chance.sample(facts, min(len(facts), move in _PERSONAL))
    return Cue(roster.stands[roster.sides[name]], move, *length, facts)


def _life(chat: Chat, step: Step, persona: CastPersona) -> list[str]:
    lives = chat.roster.lives
    if persona.identity not in lives:
        prompt = step.render("chat/life", name=persona.name, system_prompt=persona.system_prompt)
        said = _lines(chat, step, persona, "life", prompt)
        lives[persona.identity] = [line for line in said if not line.endswith(":")][:3]
    return lives[persona.identity]


def _is_persuaded(chat: Chat, step: Step, persona: CastPersona, answered: Turn) -> bool:
    """The last one awake on a side stays there, or the argument would be over."""
    roster = chat.roster
    side = roster.sides[persona.name]
    if sum(roster.sides.get(name) == side for name in roster.awake) < 2:
        return False
    values = {"name": persona.name, "stand": roster.stands[side], "answered": answered}
    prompt = step.render("chat/persuaded", **values)
    request = _request(chat, persona, "persuaded", prompt, step.render("check/lead"))
    choice = choose(step, request, ("yes", "no"))
    return bool(choice and choice.shares["yes"] > 0.5)


def _lines(
    chat: Chat, step: Step, persona: CastPersona, what: str, prompt: str, lead: str = ""
) -> list[str]:
    reply = step.ask(_request(chat, persona, what, prompt, lead))
    lines = [_LABEL.sub("", line).strip() for line in reply.whole.splitlines()]
    return [head(line, _LINE_TOKENS // 2) for line in lines[: -reply.cut or None] if line]


def _request(chat: Chat, persona: CastPersona, what: str, prompt: str, lead: str) -> Request:
    return Request(
        f"{what} for turn {chat.next_n}",
        persona.model,
        "",
        prompt,
        _LINE_TOKENS,
        lead,
        stop=("Topic:",),
        trace={"speaker": persona.name, "stage": CHAT},
    )
