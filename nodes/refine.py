"""The steps of a refinement."""

from langgraph.types import Overwrite

from disputa.errors import ModelError
from disputa.options.refine import RefineInput, RefinePlan
from disputa.records.events import DocumentUpdated
from disputa.records.usage import Usage
from disputa.records.versions import MERGED, Critique, Document, best_document
from disputa.refining.author import checked_version, first_version, merge_request, write
from disputa.refining.critic import read_and_score
from disputa.refining.outcome import challenger, check_blind, is_an_improvement, open_points
from disputa.refining.planning import plan_refining
from disputa.refining.replies import read_document
from disputa.refining.revision import Revision
from disputa.refining.state import (
    CritiqueTask,
    DocumentState,
    Refinement,
    RefineOutput,
    dropped_on_failure,
)
from disputa.step import Step, Subgraph, Update


def prepare(request: RefineInput, step: Step) -> Update:
    """Fill in defaults, check every model and key, and search the documents."""
    plan = plan_refining(request, step).model_dump(mode="json")
    return {"plan": plan, "documents": Overwrite([]), "usage": Overwrite({})}


def draft(state: DocumentState, step: Step) -> Update:
    """The author expands the brief into a full document, or takes the user's draft."""
    writer = state["writer"]
    with dropped_on_failure(step, writer) as failure, step.busy(f"{writer} drafts"):
        return {"drafts": [first_version(Refinement(state), step).model_dump()]}
    return {"error": failure.reason}


def critique(task: CritiqueTask, step: Step) -> Update:
    """A model comments on the version and scores it."""
    plan, critic = RefinePlan.model_validate(task["plan"]), task["critic"]
    result = Critique(critic=critic, model=plan.writers[critic], round=task["round"])
    busy = step.busy(f"{critic} critiques {task['writer']}")
    with dropped_on_failure(step, critic) as failure, busy:
        read_and_score(step, plan, task, result)
    result.error = failure.reason
    return {"critiques": [result.model_dump()]}


def revise(state: DocumentState, step: Step, take_turn: Subgraph) -> Update:
    """The author answers the notes with edits, and those that pass their checks are applied."""
    writer = state["writer"]
    with dropped_on_failure(step, writer) as failure, step.busy(f"{writer} revises"):
        return {"drafts": [Revision(Refinement(state), step).make(take_turn).model_dump()]}
    return {"error": failure.reason}


def tally(state: DocumentState, step: Step) -> Update:
    """Publish the new version, or its critiques and their mean score."""
    step.emit(DocumentUpdated(document=Refinement(state).document()))
    return {}


def close(state: DocumentState, step: Step) -> Update:
    """Compare the best revision blind with the first draft, and hand back the better."""
    refinement = Refinement(state)
    document = refinement.document(refinement.stop)
    best, writers = challenger(document.versions), refinement.plan.writers
    if not best:
        document.best = document.best and 1
    elif refinement.critics and refinement.can_afford(4):
        critic = min(refinement.critics, key=lambda each: writers[each] == refinement.model)
        busy = step.busy(f"{critic} compares {refinement.writer}'s versions")
        with dropped_on_failure(step, critic), busy:
            check = document.blind_check = check_blind(refinement, best, step, critic)
            if check.probability is not None:
                improved = is_an_improvement(best, document.versions, check)
                document.best = best.round if improved else 1
    document.open_points = open_points(document)
    document.usage += step.usage
    step.emit(DocumentUpdated(document=document))
    return {"documents": [document.model_dump()]}


def gather(state: RefineOutput, step: Step) -> Update:
    """Put the documents in the order of their models. If every model failed, so has the run."""
    documents = sorted(state["documents"], key=lambda each: state["plan"]["ids"].index(each["id"]))
    if all(document["stopped"] == "failed" for document in documents):
        raise ModelError(f"Every model failed. {documents[0]['error']}")
    return {"documents": Overwrite(documents)}


def merge(state: RefineOutput, step: Step) -> Update:
    """The author of the best document merges the best version of each into one."""
    plan = RefinePlan.model_validate(state["plan"])
    documents = [Document.model_validate(each) for each in state["documents"]]
    leader = best_document([each for each in documents if each.stopped != "failed"])
    assert leader
    if request := merge_request(step, plan, leader, documents, Usage(**state["usage"])):
        with dropped_on_failure(step, leader.id), step.busy(f"{leader.id} merges the documents"):
            reply, cut = write(step, request)
            merged = Document(id=MERGED, model=leader.model, stopped="merged", best=1)
            merged.versions = [checked_version(step, plan, leader.id, read_document(reply), cut)]
            merged.usage = step.usage
            step.emit(DocumentUpdated(document=merged))
            return {"documents": [merged.model_dump()]}
    return {}
