"""Which version is handed back, and what it still needs a person for."""

import difflib

from disputa.judging.comparison import compare
from disputa.judging.judge import Judge
from disputa.records.versions import BlindCheck, Document, Version
from disputa.refining.gaps import GAP
from disputa.refining.notes import notes_on
from disputa.refining.planning import model_name
from disputa.refining.state import Refinement
from disputa.step import Step
from disputa.text.sentences import split_sentences

_TOO_CLOSE = 0.05
_MOST_COMMENTS = 4


def challenger(versions: list[Version]) -> Version | None:
    """The revision with the most corrections, then the highest score, and of equals the latest.

    A last one that was not scored takes the score of the one that it edits.
    """
    ranked, score, corrections = [], -1.0, 0
    for version in versions:
        score = score if version.score is None else version.score
        corrections += version.corrections
        if version.text != versions[0].text:
            ranked.append((corrections, score, version.round, version))
    return max(ranked)[-1] if ranked else None


def check_blind(refinement: Refinement, best: Version, step: Step, critic: str) -> BlindCheck:
    """Scores drift upward even when a document gets no better."""
    plan, model = refinement.plan, model_name(step, refinement.plan.writers[critic])
    texts = best.text, refinement.versions[0].text
    result = compare(
        Judge(step, model, plan.seed),
        f"the versions of {refinement.writer}",
        texts if step.abilities(model).large else _differences(*texts),
        step.render("refine/compare", rubric=plan.rubric),
        step.render("refine/brief", brief=plan.brief, rubric=None),
    )
    lean = 0 if result.probability is None else result.probability - 0.5
    clear = abs(lean) > _TOO_CLOSE and result.orders_agreed
    return BlindCheck(
        judge=plan.writers[critic],
        winner=("best" if lean > 0 else "first") if clear else "undecided",
        probability=result.probability,
        orders_agreed=result.orders_agreed,
    )


def is_an_improvement(revision: Version, versions: list[Version], check: BlindCheck) -> bool:
    """The judge has not seen the documents, so a correction outweighs it. Scores break its tie."""
    lean = (check.probability or 0) - 0.5
    scored_higher = (revision.score or 0) > (versions[0].score or 0)
    wins = lean > 0 if abs(lean) > _TOO_CLOSE else scored_higher
    return wins or any(version.corrections for version in versions)


def open_points(document: Document) -> list[str]:
    if not (best := document.best_version):
        return []
    points = [note.text for note in notes_on(best) if note.kind == "fact"]
    points += [f"Fill in {gap}" for gap in dict.fromkeys(GAP.findall(best.text))]
    notes = [notes_on(each) for each in document.up_to_best]
    disputed = [note for each in notes for note in each if note.kind == "disagreement"]
    answered = {edit.note for version in document.versions for edit in version.kept}
    latest = next(filter(None, ([n for n in ns if n.kind == "general"] for ns in notes[::-1])), [])
    left = [note for note in latest if note.text not in answered or best.round == 1]
    comments = disputed[-_MOST_COMMENTS:] + left[:_MOST_COMMENTS]
    return list(dict.fromkeys(points + [f"Critic {n.critic}: {n.text}" for n in comments]))


def _differences(one: str, other: str) -> tuple[str, str]:
    """Among so much that is alike, a small model cannot find what is not."""
    ours, theirs = split_sentences(one), split_sentences(other)
    changes = difflib.SequenceMatcher(None, ours, theirs, autojunk=False).get_opcodes()
    changed = [each for each in changes if each[0] != "equal"]
    return (
        "\n".join(" ".join(ours[start:end]) for _, start, end, _, _ in changed) or one,
        "\n".join(" ".join(theirs[start:end]) for _, _, _, start, end in changed) or other,
    )
