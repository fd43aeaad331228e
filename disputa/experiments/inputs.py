"""Motions for a tournament, and questions with known answers for a comparison."""

import random
from collections.abc import Iterable
from pathlib import Path

from disputa.errors import UsageError
from disputa.experiments.rows import Row, read_rows
from disputa.options.debate import DebateInput
from disputa.records.events import Emit, Notice, ignore
from disputa.records.experiments import Question
from disputa.validation import validate

_MOTION_COLUMNS = ("motion", "resolution", "question", "claim", "text", "topic")
_QUESTION_COLUMNS = ("claim", "question", "motion", "statement", "text")
_ANSWER_COLUMNS = ("answer", "label", "truth")
_TRUTHS = {
    **dict.fromkeys("true yes y 1 support supports supported affirmative".split(), True),
    **dict.fromkeys(
        "false no n 0 contradict contradicts contradicted refutes refuted negative".split(), False
    ),
}
_UNKNOWN = ("not_enough_info", "nei", "unknown", "maybe", "none", "")


def read_motions(source: str | Path | Iterable[str], emit: Emit = ignore) -> list[str]:
    """From a file, or as given. Each counts once."""
    if isinstance(source, str | Path):
        rows = read_rows(Path(source).expanduser(), _MOTION_COLUMNS, emit)
    else:
        rows = [Row(f"motion {n}", text, {}) for n, text in enumerate(source, 1)]
    if not rows:
        raise UsageError("Give at least one motion.")
    return list(dict.fromkeys(map(_as_motion, rows)))


def read_questions(path: Path, emit: Emit) -> list[Question]:
    rows = read_rows(path, _QUESTION_COLUMNS, emit)
    known = [question for row in rows if (question := _question(row))]
    if not known:
        raise UsageError(f"No question in {path} has a known answer. Give each an `answer`.")
    if skipped := len(rows) - len(known):
        emit(Notice(text=f"{skipped} of {len(rows)} questions have no known answer; left out."))
    return list({question.text: question for question in known}.values())


def _as_motion(row: Row) -> str:
    return validate(DebateInput, {"motion": row.text}, row.place).motion


def _question(row: Row) -> Question | None:
    answer = next((row.fields[name] for name in _ANSWER_COLUMNS if name in row.fields), None)
    answer = "" if answer is None else str(answer).strip()
    if answer and (wrong := row.fields.get("wrong")):
        # A debate has two sides, so the question becomes a claim about two answers.
        truth = random.Random(row.text).random() < 0.5
        one, other = (answer, wrong) if truth else (wrong, answer)
        claim = f"The answer to “{row.text}” is “{one}”, not “{other}”."
        return Question(text=_as_motion(row._replace(text=claim)), truth=truth)
    word = answer.casefold().replace(" ", "_").rstrip(".")
    if word in _UNKNOWN:
        return None
    if word not in _TRUTHS:
        raise UsageError(
            f"{row.place}: the answer '{answer:.40}' is neither yes nor no. "
            "Give a `wrong` answer beside it, for the other side to argue."
        )
    return Question(text=_as_motion(row), truth=_TRUTHS[word])
