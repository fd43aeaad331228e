"""A case's plan, its outline, and the whole that its parts make."""

from typing import Literal

from pydantic import BaseModel
from typing_extensions import TypedDict

from disputa.options.case import CaseInput, CasePlan
from disputa.options.formats import Depth
from disputa.options.lengths import words_of
from disputa.records.cards import Card
from disputa.records.case import Argument, Case, Objection
from disputa.records.events import Notice
from disputa.records.run import Json
from disputa.records.turns import Side, Turn, opposite
from disputa.research.answering import nearest
from disputa.research.researcher import Reasons
from disputa.speaking.argument import WORDS_A_CARD
from disputa.step import Log, Spent, Step

Task = Literal["reading", "contention", "objection", "answer", "question", "weak_spot"]
_CONTENTIONS: dict[Depth, int] = {"quick": 2, "standard": 3, "deep": 4}
_FEWEST = 2
NO_CARD = "has no card behind it"
_WORDS: dict[Task, int] = {
    "reading": 70,
    "contention": 100,
    "objection": 60,
    "answer": 80,
    "question": 30,
    "weak_spot": 45,
}


class CaseOutput(TypedDict):
    plan: Json
    cards: list[Json]
    turns: Log
    case: Json | None
    usage: Spent


class CaseState(CaseOutput):
    outline: list[Json]


class Part(BaseModel):
    task: Task
    title: str
    side: Side
    words: int
    subject: str | None = None
    cards: list[str] = []
    about: int | None = None
    """The turn that it answers, questions or finds fault with."""


def plan_case(request: CaseInput, step: Step) -> CasePlan:
    services = step.services
    options = services.with_defaults(request, services.settings.case)
    if library := services.library_for(options):
        services.find_library(library)
    elif options.rag:
        step.emit(Notice(text="No documents: put some in knowledge/, or pass --knowledge PATH."))
    model = options.model or services.models.default(step.emit)
    chosen = {"model": model, "checker_model": options.checker_model or model, "library": library}
    plan = CasePlan(**options.model_dump(exclude={"history", "cards"}) | chosen)
    services.check_models([model, plan.checker_model], step.emit)
    step.require_room(model, plan.question, 2 * _words(plan, "contention"))
    if library:
        services.library(library, step.emit, refresh=True)
    return plan


def outline(plan: CasePlan, reasons: Reasons, cut: list[Json], step: Step) -> list[Part]:
    cards, parts = list(map(Card.model_validate, cut)), list[Part]()

    def add(task: Task, title: str, side: Side = plan.side, **more: object) -> int:
        known = {"task": task, "title": title, "side": side, "words": _words(plan, task)}
        parts.append(Part.model_validate(known | more))
        return len(parts)

    def near(subject: str | None, among: list[Card], count: int) -> list[str]:
        if not (subject and among and plan.library):
            return []
        library = step.services.library(plan.library, step.emit)
        return [card.id for _, card in nearest(library, among, subject)[:count]]

    def lines(side: Side) -> list[tuple[str | None, list[str]]]:
        """A subject with its card: the strongest cards, or else reasons."""
        own = [(card.claim, [card.id]) for card in cards if card.side == side]
        found: list[tuple[str | None, list[str]]] = [*own, *((each, []) for each in reasons[side])]
        count = max(_FEWEST, min(_CONTENTIONS[plan.depth], len(own) or len(found)))
        return [*found, *[(None, [])] * _FEWEST][:count]

    add("reading", "How to read the motion")
    ours, contentions, objections = lines(plan.side), [], []
    own = [card for card in cards if card.side == plan.side]
    spare = own[len(ours) :]
    for n, (subject, held) in enumerate(ours, 1):
        more = near(subject, spare, _words(plan, "contention") // WORDS_A_CARD - 1)
        spare = [card for card in spare if card.id not in more]
        contentions.append(add("contention", f"Contention {n}", subject=subject, cards=held + more))
    for n, (subject, held) in enumerate(lines(other := opposite(plan.side)), 1):
        objection = add("objection", f"They may argue ({n})", other, subject=subject, cards=held)
        # A small model must read out what it is given, and a finding seldom answers a mere reason.
        fitting = own if held or step.abilities(plan.model).large else []
        add("answer", f"Your answer ({n})", about=objection, cards=near(subject, fitting, 1))
        objections.append(objection)
    for n, objection in enumerate(objections, 1):
        add("question", f"Cross-examination ({n})", about=objection)
    for n, contention in enumerate(contentions, 1):
        add("weak_spot", f"Weak spot of contention {n}", about=contention)
    return parts


def assembled(state: CaseState) -> Case:
    plan = CasePlan.model_validate(state["plan"])
    turns = list(map(Turn.model_validate, state["turns"]))

    def of(task: Task) -> list[Turn]:
        return [turn for turn in turns if turn.stage == task]

    def argument(turn: Turn) -> Argument:
        standing = turn.standing()
        cards = dict.fromkeys(each.card for each in standing.citations if each.card)
        return Argument(text=standing.text, turn=turn.n, cards=list(cards))

    weak_spots = [turn.text for turn in of("weak_spot")]
    weak_spots += [f"{turn.speaker} {NO_CARD}." for turn in turns if NO_CARD in turn.flags]
    return Case(
        side=plan.side,
        reading=of("reading")[0].text,
        contentions=list(map(argument, of("contention"))),
        objections=[
            Objection(**dict(argument(objection)), answer=argument(answer))
            for objection, answer in zip(of("objection"), of("answer"), strict=True)
        ],
        questions=[turn.text for turn in of("question")],
        weak_spots=weak_spots,
    )


def _words(plan: CasePlan, task: Task) -> int:
    return words_of(plan.length) if plan.length and task == "contention" else _WORDS[task]
