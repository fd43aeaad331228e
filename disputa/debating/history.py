"""The beginning that every prompt of a debate shares.

A local server reads again only what follows the first changed character. So the rules, the
example, the summary and the speeches come first, in an order that only grows at its end, and
whatever belongs to one speaker comes last.
"""

from itertools import islice, takewhile

from disputa.checking.support import Checker
from disputa.debating.state import Debate
from disputa.llm.abilities import Budget
from disputa.options.motions import is_english
from disputa.records.turns import Side, opposite
from disputa.speaking.argument import LONG_SPEECH
from disputa.speaking.history import History, as_shown
from disputa.step import Step

_OPEN_POINTS_KEPT = 3


def rules(debate: Debate, step: Step) -> str:
    motion = debate.plan.question
    longest = max(debate.plan.words(stage) for stage in debate.plan.format.stages)
    return step.render(
        "debate/rules", motion=motion, english=is_english(motion), long=longest >= LONG_SPEECH
    )


def history_for(
    debate: Debate, step: Step, kind: str, task: str, budget: Budget, side: Side | None = None
) -> History:
    """What a speaker of `side` is shown: the summary, and the speeches from its last one on."""
    motion, summarized = debate.plan.question, debate.state["summarized"]
    speeches = list(takewhile(lambda speech: speech.n >= summarized, debate.latest()))
    if side and all(speech.side == side for speech in speeches):
        speeches.extend(islice(debate.latest(opposite(side)), 1))
    # The points of the speeches on show need no second mention, and a frame names its own.
    waiting = [] if budget.framed or budget.led else debate.open_points(until=summarized)
    unseen = [point for point in waiting if point.id[:-1] != str(summarized)][:_OPEN_POINTS_KEPT]

    def render(history: History) -> str:
        shared = step.render(
            "debate/record",
            motion=motion,
            citing=debate.plan.rag and not (budget.framed or budget.led),
            example=history.example,
            summary=history.summary,
            open_points=unseen if history.summary else (),
            speeches=history.turns,
        )
        return f"{shared}\n\n{task}".lstrip()

    # A model that is given its first words needs no example, and copies whole turns.
    whole = budget.whole_turns and not budget.led
    has_example = debate.plan.examples and is_english(motion) and whole
    return History(
        rules(debate, step),
        render,
        [as_shown(speech, whole) for speech in speeches[::-1]],
        debate.state["summary"],
        step.render(f"examples/{kind}", motion=motion) if has_example else "",
    )


def new_summary(debate: Debate, step: Step) -> str:
    plan = debate.plan
    kind = next(due for due in debate.schedule[debate.position - 1 :: -1] if due.side).stage.kind
    task = step.render(
        "debate/summarize", motion=plan.question, words=plan.summary_tokens * 6 // 10
    )
    history = history_for(debate, step, kind, task, debate.budget(plan.summarizer_model, step))
    checker = Checker(step, plan.checker)
    return history.summarize(checker, plan.summarizer_model, plan.summary_tokens, plan.seed)
