"""A tournament or a comparison, as a table with notes and as an HTML report with plots."""

from dataclasses import dataclass, field
from typing import NamedTuple

from disputa.records.experiments import ComparisonRecord, Rating, Share, TournamentRecord, Variant

_METHOD_NAMES = {"direct": "one answer", "vote": "majority vote", "debate": "judged debate"}


class Interval(NamedTuple):
    label: str
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Plot:
    title: str
    intervals: list[Interval]
    span: tuple[float, float] = (0, 100)
    mark: float | None = None
    """Where no difference would be."""
    unit: str = "%"

    def place(self, value: float) -> float:
        """In percent of the width."""
        return round(100 * (value - self.span[0]) / (self.span[1] - self.span[0]), 1)


@dataclass(frozen=True)
class Findings:
    kind: str
    title: str
    table: list[list[str]]
    """With its header first."""
    notes: list[str]
    plots: list[Plot] = field(default_factory=list)
    details: list[list[str]] = field(default_factory=list)


def findings(result: TournamentRecord | ComparisonRecord) -> Findings:
    return _tournament(result) if isinstance(result, TournamentRecord) else _comparison(result)


def _tournament(result: TournamentRecord) -> Findings:
    ratings = result.ratings
    table = [["model", "rating", "95% interval", "won", "undecided", "lost"]]
    table[0] += ["claims supported", "quotes found", "a debate costs"]
    for each in ratings:
        held = (f"{s.count:g} of {s.of}" if s.of else "" for s in (each.supported, each.verified))
        counts = map(str, (each.wins, each.undecided, each.losses))
        interval = f"{each.low:.0f} to {each.high:.0f}"
        price = _price(each.debate_tokens, each.debate_cost)
        table.append([_name(each), f"{each.rating:.0f}", interval, *counts, *held, price])

    finished = sum(bout.status == "done" for bout in result.runs)
    judges = {model.strip() for bout in result.runs for model in bout.judge.split(",")}
    notes = [
        f"{finished} of {len(result.runs)} debates finished: {result.usage}.",
        *(
            f"Won by the affirmative{_settings(each.variant)}: {each.affirmative_wins}."
            for each in result.bias
        ),
        f"Checked claims that were supported: {result.supported}.",
        f"Citations whose quote was found: {result.verified}.",
        f"Undecided counts as half a win. Judged by {', '.join(sorted(judges))}.",
    ]
    if judges & {each.model for each in ratings}:
        notes[-1] += " A judge also debated, and models favour their own words: see --judge-model."
    if any(each.variant for each in ratings):
        notes.append(
            "Ratings compare models under the same settings, not one setting with another."
        )

    reach = max((abs(edge - 1000) for each in ratings for edge in (each.low, each.high)), default=1)
    rated = [Interval(_name(each), each.rating, each.low, each.high) for each in ratings]
    bias = {f"affirmative wins{_settings(b.variant)}": b.affirmative_wins for b in result.bias}
    plots = [
        Plot("Rating", rated, (1000 - reach, 1000 + reach), 1000, ""),
        Plot("Claims that were supported", _shares({_name(r): r.supported for r in ratings})),
        Plot("Citations whose quote was found", _shares({_name(r): r.verified for r in ratings})),
        Plot("Bias toward a side", _shares(bias), mark=50),
    ]
    details = [["run", "motion", "for", "against", "result"]] + [
        [
            bout.id,
            bout.motion + _settings(bout.variant),
            bout.affirmative,
            bout.negative,
            bout.winner or bout.error or "not finished",
        ]
        for bout in result.runs
    ]
    return Findings("tournament", result.name, table, notes, plots, details)


def _comparison(result: ComparisonRecord) -> Findings:
    count = max(len(result.questions), 1)
    table = [["method", "right (95% interval)", "undecided", "a question costs", "seconds"]]
    for each in result.methods:
        usage = each.usage
        price = _price(usage.tokens / count, usage.cost and usage.cost / count)
        name, seconds = _METHOD_NAMES[each.method], f"{usage.seconds / count:.0f}"
        table.append([name, str(each.right), str(each.undecided), price, seconds])
    notes = [
        f"By {result.model}. An undecided answer counts as half right.",
        f"Always giving the commoner answer: {result.commonest}.",
    ]
    if result.debate_models:
        notes.append(f"Only the debates had the help of {', '.join(result.debate_models)}.")
    if result.failures:
        notes.append(f"{len(result.failures)} questions failed, and are left out of every method.")
    right = _shares({_METHOD_NAMES[each.method]: each.right for each in result.methods})
    words = {True: "yes", False: "no", None: "undecided"}
    details = [["run", "question", "truth", *_METHOD_NAMES.values()]] + [
        [each.run, each.text, words[each.truth], *(words[said] for said in each.answers.values())]
        for each in result.questions
    ]
    plots = [Plot("Answers that were right", right, mark=50)]
    return Findings("comparison", "Does debate help?", table, notes, plots, details)


def _shares(shares: dict[str, Share]) -> list[Interval]:
    return [
        Interval(label, *(100 * (part or 0) for part in (each.share, each.low, each.high)))
        for label, each in shares.items()
        if each.of
    ]


def _name(rating: Rating) -> str:
    return rating.model + _settings(rating.variant)


def _settings(variant: Variant) -> str:
    listed = ", ".join(f"{key.rpartition('.')[2]} {value}" for key, value in variant.items())
    return listed and f" ({listed})"


def _price(tokens: float, cost: float | None) -> str:
    return f"{tokens:,.0f} tokens" + ("" if cost is None else f", ${cost:.4f}")
