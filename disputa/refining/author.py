"""Getting a whole document out of a model, in as many replies as that takes."""

import dataclasses

from disputa.errors import ModelError
from disputa.llm.calls import Request, continue_text
from disputa.options.refine import RefinePlan
from disputa.records.usage import Usage
from disputa.records.versions import Document, Version
from disputa.refining.facts import check_version, checker_for
from disputa.refining.gaps import with_gaps
from disputa.refining.planning import model_name
from disputa.refining.replies import read_document
from disputa.refining.state import Refinement
from disputa.step import Step
from disputa.text.tokens import estimate_tokens, head

CUT_OFF = "cut off by the token limit"
# Kept free in every prompt, for the end of a reply that has to be continued.
CONTINUATION_TOKENS = 260
_CONTINUATIONS = 2
_TAIL = 400
_LEAST_OVERLAP = 8


def first_version(refinement: Refinement, step: Step) -> Version:
    plan, writer = refinement.plan, refinement.writer
    text, cut = plan.draft or "", False
    if not plan.draft:
        prompt = step.render(
            "refine/draft", brief=plan.brief, rubric=plan.rubric, evidence=plan.evidence
        )
        reply, cut = write(step, author_request(step, plan, writer, f"{writer} round 1", 1, prompt))
        text = read_document(reply)
    if not text:
        raise ModelError(f"{refinement.model}: the reply held no document.")
    return checked_version(step, plan, writer, text, cut)


def merge_request(
    step: Step, plan: RefinePlan, leader: Document, documents: list[Document], spent: Usage
) -> Request | None:
    """With the best versions that fit. None if there is nothing to merge, or no budget for it."""
    versions = filter(None, (each.best_version for each in documents))
    texts = [version.text for version in sorted(versions, key=lambda each: -(each.score or 0))]
    values = {"brief": plan.brief, "rubric": plan.rubric, "evidence": plan.evidence}
    limit = reply_limit(step, plan, leader.id) + CONTINUATION_TOKENS
    free = step.abilities(model_name(step, leader.model)).prompt_limit(limit)
    count = len(texts)
    while estimate_tokens(prompt := step.render("refine/merge", **values, texts=texts)) > free:
        if not texts:
            break
        texts.pop()
    if len(texts) < count:
        step.warn(f"Only the best {len(texts)} of {count} documents fit {leader.model}'s context.")
    if len(texts) < 2 or not plan.allows(spent, estimate_tokens(prompt) * 2):
        step.warn("Nothing is merged: that takes two documents, and room under any cap.")
        return None
    return author_request(step, plan, leader.id, "merge", 0, prompt)


def reply_limit(step: Step, plan: RefinePlan, writer: str) -> int:
    """A version must later fit in a prompt, beside its critiques and their edits."""
    return min(
        plan.draft_tokens, step.abilities(model_name(step, plan.writers[writer])).context // 4
    )


def author_request(
    step: Step, plan: RefinePlan, writer: str, label: str, number: int, prompt: str
) -> Request:
    return Request(
        label=label,
        model=model_name(step, plan.writers[writer]),
        system="",
        prompt=prompt,
        max_tokens=reply_limit(step, plan, writer),
        temperature=plan.temperature,
        seed=plan.seed_for(writer, number),
        trace={"speaker": writer, "stage": "writing", "round": number},
    )


def write(step: Step, request: Request) -> tuple[str, bool]:
    """The reply, and whether it is still cut off."""
    abilities, reply = step.abilities(request.model), step.ask(request)
    text = reply.whole
    for number in range(1, _CONTINUATIONS + 1):
        if not reply.cut or text.rstrip().endswith("</document>"):
            return text, False
        more = dataclasses.replace(request, label=f"{request.label} continued {number}")
        if abilities.budget().framed:
            # Told to continue, it would write about the instruction. Given its words, it goes on.
            text = text.rsplit(None, 1)[0]
            free = abilities.prompt_limit(request.max_tokens) - estimate_tokens(request.prompt)
            more = dataclasses.replace(more, prefill=head(text[::-1], max(free, 0))[::-1].lstrip())
            reply = step.ask(more)
            text = continue_text(text, reply.text)
            continue
        prompt = f"{request.prompt}\n\n{step.render('refine/continue', ending=text[-_TAIL:])}"
        tokens = min(request.max_tokens, abilities.prompt_limit(estimate_tokens(prompt)))
        if tokens < _LEAST_OVERLAP:
            break
        reply = step.ask(dataclasses.replace(more, prompt=prompt, prefill="", max_tokens=tokens))
        text = _joined(text, reply.text.removeprefix("<document>").lstrip())
    return text, reply.cut


def _joined(text: str, more: str) -> str:
    """The model is asked to repeat its last words, which shows where the two meet."""
    for length in range(min(len(text), len(more), _TAIL), _LEAST_OVERLAP, -1):
        if text.endswith(more[:length]):
            return text + more[length:]
    return text + ("\n\n" if more.startswith(("#", "- ")) else " ") + more


def checked_version(step: Step, plan: RefinePlan, writer: str, text: str, cut: bool) -> Version:
    """Of a text that was written whole, by a model or by the user."""
    version = Version(round=1, text=text)
    if text != plan.draft:
        told = [plan.brief, plan.draft or "", *(item.passage.text for item in plan.evidence)]
        version.text, invented = with_gaps(text, "\n".join(told))
        if invented:
            version.flags.append(f"gaps stand for figures with no source: {'; '.join(invented)}")
    check_version(version, checker_for(step, plan, writer), plan)
    if cut:
        version.flags.append(CUT_OFF)
        step.warn(f"The draft is {CUT_OFF}. Raise refine.draft_tokens or models.context.")
    return version
