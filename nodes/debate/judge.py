"""The judge."""

from disputa.domain.states import DebateState
from disputa.domain.transcript import SIDES
from disputa.domain.verdict import Verdict
from disputa.nodes.debate.floor import Floor
from disputa.nodes.judging.asking import Judge
from disputa.nodes.judging.blind import BlindTranscript
from disputa.nodes.judging.brief import make_brief
from disputa.nodes.judging.summary import sum_up
from disputa.nodes.step import Step, Update, node


@node
def judge(state: DebateState, step: Step) -> Update:
    """Sum up each side impartially."""
    floor = Floor(state)
    chair = Judge(step, floor.plan.judge_models[0], floor.plan.seed)
    transcript = BlindTranscript(floor.plan.question, floor.turns, step)
    with step.busy("The judge sums up"):
        sides = {side: sum_up(chair, transcript, side) for side in SIDES if transcript.of(side)}
    verdict = Verdict(
        summary="\n\n".join(f"{side.title()}: {text}" for side, text in sides.items()),
        sides=sides,
        brief=make_brief(transcript.speeches, sides),
        notes=chair.notes,
    )
    return {"verdict": verdict.model_dump(mode="json")}
