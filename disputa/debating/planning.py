"""Settle the plan, and find every fault that can be found before the first speech."""

from disputa.context import Services
from disputa.debating.state import Debate
from disputa.errors import UsageError
from disputa.options.debate import DebateInput, Plan, make_plan
from disputa.options.formats import Format, is_format_file, load_format
from disputa.options.motions import OPEN_QUESTION, is_open
from disputa.records.cards import Searched
from disputa.records.events import Notice
from disputa.records.people import HUMAN
from disputa.records.turns import SIDES, About, Side
from disputa.research.cutting import Cutter
from disputa.research.researcher import EFFORTS, Researcher
from disputa.research.scope import Scope
from disputa.research.trials import UNDONE
from disputa.step import Step

_MOST_LISTED = 50


def plan_debate(request: DebateInput, step: Step) -> Plan:
    """Fill in defaults, check every model and key, and index the documents."""
    services = step.services
    options = services.with_defaults(request, services.settings.debate)
    library = services.library_for(options)
    if options.rag:
        names = {library, *(speaker.library for speaker in options.speakers)}
        if not any(names):
            step.emit(
                Notice(text="No documents: put some in knowledge/, or pass --knowledge PATH.")
            )
        for name in filter(None, names):
            services.find_library(name)

    if is_open(request.motion):
        step.warn(OPEN_QUESTION)

    format = _format(options, services)
    plan = make_plan(options, format, library, lambda: services.models.default(step.emit))
    services.check_models(plan.models, step.emit)
    _check_contexts(plan, step)
    sources: dict[str, About] = {}
    for name in sorted({seat.library for seat in plan.speakers if seat.library}):
        sources.update(services.library(name, step.emit, refresh=True).sources())
    if plan.rag:
        listed = sorted(sources) if len(sources) <= _MOST_LISTED else []
        plans = [name for name in listed if UNDONE.search(sources[name].title or "")]
        # A fork keeps what was found along with its cards.
        found = (request.searched if request.cards else None) or Searched()
        plan.searched = found.model_copy(
            update={"count": len(sources), "names": listed, "plans": plans}
        )
    return plan


def plan_judging(request: DebateInput, step: Step) -> Plan:
    """For a transcript as it stands. Only the judges' models are needed, and no document."""
    services = step.services
    for side in SIDES:
        if not any(turn.side == side for turn in request.history):
            raise UsageError(f"The {side} has no speech, so there is no debate to judge.")
    format = request.format if isinstance(request.format, Format) else load_format("classic")
    options = request.model_copy(
        update={"judge": True, "model": request.model or services.defaults.get("model")}
    )
    plan = make_plan(options, format, request.library, lambda: services.models.default(step.emit))
    services.check_models(plan.judge_models, step.emit)
    return plan


def researcher_for(debate: Debate, step: Step, scope: Scope) -> Researcher:
    """A fork brings its cards along, and their libraries are not read again."""
    plan, libraries = debate.plan, dict[str, list[Side]]()
    read = {card.library for card in debate.cards}
    for name, side in dict.fromkeys((seat.library, seat.side) for seat in plan.speakers):
        if name and name not in read:
            libraries.setdefault(name, []).append(side)
    cutter = Cutter(step, plan.question, plan.researcher, plan.checker, scope.aside)
    # With nothing to search, a large model finds a subject for each speech by itself.
    budgets = (debate.budget(seat.model, step) for seat in plan.speakers)
    wants_reasons = plan.rag or any(budget.framed or budget.led for budget in budgets)
    effort = EFFORTS[plan.research_depth]
    return Researcher(
        cutter, effort, libraries, plan.seed, debate.cards, wants_reasons, scope.results
    )


def _format(options: DebateInput, services: Services) -> Format:
    if isinstance(options.format, Format):
        return options.format
    foreign = services.served and not services.is_operators(options.format)
    if foreign and is_format_file(options.format):
        raise UsageError("A served graph takes a format's name or its stages, not a file.")
    return load_format(options.format)


def _check_contexts(plan: Plan, step: Step) -> None:
    longest = max(plan.limit(stage) for stage in plan.format.stages)
    limits = {plan.summarizer_model: plan.summary_tokens}
    limits |= {seat.model: max(longest, limits.get(seat.model, 0)) for seat in plan.speakers}
    limits.pop(HUMAN, None)
    for model, limit in limits.items():
        step.require_room(model, plan.question, limit)
