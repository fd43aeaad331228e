"""Critics, who are not told who wrote what they read."""

import dataclasses
from collections.abc import Iterator

from disputa.checking.support import Checker
from disputa.llm.calls import Request
from disputa.options.refine import RefinePlan
from disputa.records.versions import Critique
from disputa.refining.notes import prose_sentences
from disputa.refining.planning import model_name
from disputa.refining.replies import read_comments, read_score
from disputa.refining.state import CritiqueTask
from disputa.step import Step
from disputa.text.sentences import whole_sentences
from disputa.text.tokens import estimate_tokens, head, split

_SCORE_TOKENS = 24
_FAULTS = {"error": "grammar, spelling or punctuation", "long": "wordy"}
_SURELY_FINE = 0.6
# For the second question: its own words and the start of the comments.
_SECOND_QUESTION_TOKENS = 100


def read_and_score(step: Step, plan: RefinePlan, task: CritiqueTask, result: Critique) -> None:
    model = model_name(step, result.model)
    abilities = step.abilities(model)
    # Given longer, a small model goes round in circles.
    limit = min(plan.critique_tokens, abilities.context // (10 if abilities.large else 40))

    def prompt(text: str, part: int, parts: int) -> str:
        values = {"brief": plan.brief, "rubric": plan.rubric, "words": limit * 4 // 10}
        return step.render("refine/critique", **values, text=text, part=part, parts=parts)

    free = abilities.prompt_limit(limit + _SECOND_QUESTION_TOKENS) - estimate_tokens(
        prompt("", 10, 10)
    )
    parts = split(task["text"], max(free, limit))
    if len(parts) > 1:
        result.flags.append(f"read in {len(parts)} parts")
        step.warn(
            f"{result.model} reads {task['writer']} in {len(parts)} parts, to fit its context."
        )

    comments, scores = [], []
    for number, part in enumerate(parts, 1):
        request = Request(
            label=f"{result.critic} on {task['writer']} round {result.round} part {number}",
            model=model,
            system="",
            prompt=prompt(part, number, len(parts)),
            prefill="" if abilities.large else step.render("refine/critique_lead"),
            max_tokens=limit,
            temperature=min(plan.temperature, 0.3),
            seed=plan.seed_for(result.critic, result.round),
            trace={"speaker": result.critic, "stage": "critique", "round": result.round},
        )
        said, score = _ask(step, request)
        comments.append(f"Part {number}: {said}" if len(parts) > 1 else said)
        scores += [] if score is None else [(score, len(part))]
    if not abilities.large:
        comments.append("\n".join(_proofread(Checker(step, model), task["text"])))
    result.comments = "\n\n".join(filter(None, comments))
    if scores:
        result.score = round(
            sum(score * size for score, size in scores) / sum(size for _, size in scores), 2
        )
    else:
        result.flags.append("no readable score")
        step.warn(f"{result.critic} gave {task['writer']} no readable score, so it is left out.")


def _proofread(checker: Checker, text: str) -> Iterator[str]:
    """A small critic gets no further than the first paragraph, unless asked of each sentence."""
    for sentence in prose_sentences(text):
        prompt = checker.step.render("refine/proofread", sentence=sentence.wording)
        choice = checker.pick("proofread", prompt, (*_FAULTS, "fine"))
        if choice and choice.shares["fine"] < _SURELY_FINE:
            fault = max(_FAULTS, key=lambda each: choice.shares[each])
            yield f"- “{' '.join(sentence.text.split())}”: {_FAULTS[fault]}"


def _ask(step: Step, request: Request) -> tuple[str, float | None]:
    reply = step.ask(request)
    text = reply.whole
    comments = read_comments(text)
    comments = (reply.cut and whole_sentences(comments)) or comments
    comments = "\n".join(dict.fromkeys(comments.splitlines())) if reply.prefill else comments
    # A limit that falls inside the tag could turn 10 into 1.
    score = None if reply.cut and not text.endswith(">") else read_score(text)
    if score is None:
        again = dataclasses.replace(
            request, label=f"{request.label} score", max_tokens=_SCORE_TOKENS
        )
        if reply.prefill:
            # Going on from its own words, it need not read them again.
            lead = f"<comments>\n{comments}\n</comments>\n{step.render('refine/score_lead')}"
            again = dataclasses.replace(again, prefill=lead, stop=("<", "\n"))
        else:
            shown = head(comments, request.max_tokens - _SCORE_TOKENS)
            question = step.render("refine/score", comments=shown)
            again = dataclasses.replace(again, prompt=f"{request.prompt}\n\n{question}", prefill="")
        score = read_score(step.ask(again).text)
    return comments, score
