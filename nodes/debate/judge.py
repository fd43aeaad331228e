"""The judge."""

from disputa.domain.sentences import whole_sentences
from disputa.domain.states import DebateState
from disputa.domain.transcript import SIDES
from disputa.domain.verdict import Verdict
from disputa.models.calls import Request
from disputa.nodes.debate.floor import Floor
from disputa.nodes.debate.record import record_for, rules
from disputa.nodes.step import Step, Update, node


@node
def judge(state: DebateState, step: Step) -> Update:
    """Sum up each side impartially."""
    floor = Floor(state)
    model = floor.plan.judge_models[0]
    parts = []
    for side in SIDES:
        task = f"As an impartial judge, sum up the {side}'s case in two sentences."
        record = record_for(floor, step, "closing")
        if left_out := record.fit(task, step.room(model, 100), None):
            step.warn(f"To fit the context, the judge is not shown {', '.join(left_out)}.")
        with step.busy("The judge sums up"):
            reply = step.ask(
                Request(
                    f"summary of the {side}", model, rules(floor, step), record.prompt(task), 100
                )
            )
        parts.append((reply.cut and whole_sentences(reply.text)) or reply.text)
    return {"verdict": Verdict(summary="\n\n".join(parts)).model_dump()}
