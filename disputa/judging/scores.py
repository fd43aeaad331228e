"""Marks for each speech. The judge gives them, and code adds them up."""

from collections.abc import Sequence
from statistics import fmean

from disputa.checking.choice import CHOICE_TOKENS, rate
from disputa.judging.blind import BlindTranscript
from disputa.judging.judge import Judge
from disputa.options.motions import is_english
from disputa.records.turns import SIDES, Side, Turn
from disputa.records.verdict import CRITERIA, TOP_SCORE, Criterion, SideScore, SpeechScore
from disputa.text.tokens import estimate_tokens, head, split

_REASON_TOKENS = 48


def score_speech(judge: Judge, transcript: BlindTranscript, speech: Turn) -> SpeechScore:
    """Every question begins with the same words, so that a local server reads the speech once."""
    assert speech.side
    step = judge.step
    opposing = _opposing(transcript, speech)
    criteria = [criterion for criterion in CRITERIA if opposing or criterion != "rebuttal"]
    if speech.forfeit:
        reason = f"It counts for nothing, since it {' and '.join(speech.forfeit)}."
        lowest = dict.fromkeys(criteria, 1.0)
        return SpeechScore(
            turn=speech.n, side=speech.side, judge=judge.model, marks=lowest, reason=reason
        )
    english = is_english(speech.text)
    questions = {name: step.render("judge/criterion", criterion=name) for name in criteria}

    def prompt(text: str, earlier: str, question: str) -> str:
        values = {"speech": text, "opposing": earlier, "question": question}
        return step.render("judge/score", motion=transcript.motion, **values)

    def reason_question(marks: dict[Criterion, float]) -> str:
        return step.render("judge/reason", marks=marks, weak=_is_weak(marks), english=english)

    longest = max(*questions.values(), reason_question(dict.fromkeys(criteria, 1)), key=len)
    free = judge.text_limit(prompt("", "…", longest), CHOICE_TOKENS + 8)
    text, earlier = transcript.shown(speech), ""
    if opposing:
        whole = transcript.shown(opposing)
        earlier = head(whole, max(free - estimate_tokens(text), free // 3))
        if earlier != whole:
            judge.note(
                f"To fit the context, {judge.model} scored turn {speech.n} beside only the "
                f"beginning of turn {opposing.n}."
            )
    parts = split(text, free - estimate_tokens(earlier))
    if len(parts) > 1:
        judge.note(f"{judge.model} scored turn {speech.n} in {len(parts)} parts, to fit it in.")

    given: dict[Criterion, list[tuple[float, int]]] = {}
    reasons = []
    for n, part in enumerate(parts, 1):
        label = f"turn {speech.n}, part {n}"
        marks = {}
        for name, question in questions.items():
            prefill = step.render("judge/score_lead")
            request = judge.request(
                f"{name} of {label}", prompt(part, earlier, question), 1, prefill
            )
            if (mark := rate(step, request)) is None:
                judge.note(f"{judge.model} gave turn {speech.n} no readable score for {name}.")
            else:
                marks[name] = mark
                given.setdefault(name, []).append((mark, len(part)))
        prefill = step.render("judge/reason_lead", weak=_is_weak(marks)) if english else ""
        asked = prompt(part, earlier, reason_question(marks))
        reasons.append(judge.write(f"reason for {label}", asked, _REASON_TOKENS, prefill))
    return SpeechScore(
        turn=speech.n,
        side=speech.side,
        judge=judge.model,
        marks={name: round(fmean(*zip(*found, strict=True)), 2) for name, found in given.items()},
        reason=" ".join(dict.fromkeys(reasons)),
    )


def add_up(scores: Sequence[SpeechScore]) -> dict[Side, SideScore]:
    """Means, so that neither a side with more speeches nor a missing mark tips the totals."""
    marks = {side: _means([score for score in scores if score.side == side]) for side in SIDES}
    shared = [name for name in CRITERIA if all(name in marks[side] for side in SIDES)]
    return {
        side: SideScore(
            marks=marks[side],
            total=round(sum(marks[side][name] for name in shared), 2),
            out_of=TOP_SCORE * len(shared),
        )
        for side in (SIDES if shared else ())
    }


def _is_weak(marks: dict[Criterion, float]) -> bool:
    """Left to choose, a small model praises a speech that it has just marked down."""
    return bool(marks) and fmean(marks.values()) < (1 + TOP_SCORE) / 2


def _means(scores: Sequence[SpeechScore]) -> dict[Criterion, float]:
    given = {name: [s.marks[name] for s in scores if name in s.marks] for name in CRITERIA}
    return {name: round(fmean(marks), 2) for name, marks in given.items() if marks}


def _opposing(transcript: BlindTranscript, speech: Turn) -> Turn | None:
    """The speech that this one answers. An opening answers none."""
    if speech.stage == "opening" and not speech.answers:
        return None
    earlier = [t for t in transcript.speeches if t.n < speech.n and t.side != speech.side]
    answered = [t for t in earlier if any(point.id in speech.answers for point in t.points)]
    return next(reversed(answered or earlier), None)
