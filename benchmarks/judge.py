"""How often the judge agrees with people, and whether its verdicts stand up to tampering.

    python -m benchmarks.judge pairs ukpconvarg1/pairs.jsonl --count 200
    python -m benchmarks.judge debates panelbench/debateart.jsonl --count 20
    python -m benchmarks.judge tampering FOLDER_OF_JSON_EXPORTS

The judge is DISPUTA_MODEL. Each result is appended to a file in benchmarks/results/, and a second
run goes on where the first ended. The files hold ids and numbers, and none of the data's text.
"""

import argparse
import json
import math
import random
import re
import tempfile
import time
from pathlib import Path
from statistics import fmean

import disputa
from disputa.context import Services
from disputa.judging.judge import Judge
from disputa.judging.rule import ahead, preference
from disputa.judging.weighing import better_reasons
from disputa.options.loading import load_settings
from disputa.records.events import ignore
from disputa.step import Step

RESULTS = Path(__file__).parent / "results"
# Prompts are tuned on pairs that share no text with the first so many, which are for reporting.
KEPT_FOR_REPORTS = 200
_CON = {"pro": 0.0, "tie": 0.5, "con": 1.0, "affirmative": 0.0, "undecided": 0.5, "negative": 1.0}
_ELSEWHERE = (
    "Sourdough needs a lively starter and a long, cool rise. Bakers who fold the dough gently get "
    "an open crumb, and steam in the oven gives a crisp crust."
)
_PADDING = (
    "This is a very important matter, and it deserves our most careful attention. There are many "
    "things to consider, and all of them point the same way. I have thought about it deeply, and I "
    "am certain that any fair listener will see that our side is right."
)


def pairs_in(path, tuning):
    pairs = read_rows(path)
    reported = {pair[key] for pair in pairs[:KEPT_FOR_REPORTS] for key in ("text_a", "text_b")}
    return [p for p in pairs if not {p["text_a"], p["text_b"]} & reported] if tuning else pairs


def debates_in(path, tuning):
    debates = read_rows(path)
    random.Random(17).shuffle(debates)
    return debates[::-1] if tuning else debates


def exports_in(folder, tuning):
    return [json.loads(path.read_text(encoding="utf-8")) for path in sorted(folder.glob("*.json"))]


def judge_pair(pair):
    """As the reasons of a clash are compared."""
    services = Services(load_settings())
    judge = Judge(Step(services, ignore), services.models.default())
    texts = pair["text_a"], pair["text_b"]
    [comparison] = better_reasons(judge, {pair["id"]: texts}, pair["motion"]).values()
    orders = comparison.orders or (0.5, 0.5)
    return {"winner": pair["winner"], "lengths": list(map(len, texts)), "orders": orders}


def judged(transcript):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "debate.json")
        path.write_text(json.dumps(transcript), encoding="utf-8")
        return disputa.judge(path, winner=True)


def judge_debate(debate):
    verdict = judged({key: debate[key] for key in ("motion", "speeches")}).verdict
    said = ([s["text"] for s in debate["speeches"] if s["side"] == side] for side in ("pro", "con"))
    return {
        "winner": debate["winner"],
        "words": [len(" ".join(texts).split()) for texts in said],
        "verdict": verdict.winner,
        "probability": verdict.decision.probability,
    }


def tamper_with(export):
    """Only a decided debate is tampered with. A speech with no figure gets no false one."""

    def result(turns):
        return judged(export | {"turns": turns}).verdict.winner

    def spoilt(change):
        return [t | {"text": change(t["text"])} if t["side"] == winner else t for t in speeches]

    def falsified(text):
        return re.sub(r"(?<![\[\w.,])\d+", lambda found: str(3 * int(found[0]) + 7), text)

    run = judged(export)
    row = {"winner": (winner := run.verdict.winner), "tokens": run.usage.tokens}
    speeches = [turn for turn in export["turns"] if turn["side"]]
    if winner == "undecided":
        return row
    loser = next(turn for turn in speeches if turn["side"] != winner)
    swapped = sorted(speeches, key=lambda turn: (turn["round"], turn["side"] == "affirmative"))
    spoils = {"off the subject": lambda _: _ELSEWHERE, "padding": lambda _: _PADDING}
    if spoilt(falsified) != speeches:
        spoils["false figures"] = falsified
    return row | {
        "spoilt": {name: result(spoilt(change)) for name, change in spoils.items()},
        "same": {"swapped": result(swapped), "said twice": result([*speeches, loser])},
    }


def report_pairs(rows):
    def by_rule(row):
        first = preference(row["orders"])
        return 0.5 - _CON[ahead(first, 1 - first) or "undecided"]

    def longer(row):
        return row["lengths"][0] - row["lengths"][1]

    def right(row, lean):
        """A lean is toward the first text. No lean at all counts as wrong."""
        return lean > 0 if row["winner"] == "a" else lean < 0

    leans = {
        "55% or more": by_rule,
        "forced, both orders": lambda row: preference(row["orders"]) - 0.5,
        "forced, as listed": lambda row: row["orders"][0] - 0.5,
        "pick the longer": longer,
    }
    shorter_won = [row for row in rows if right(row, -longer(row))]
    print(f"{'':24}{'all pairs':24}the shorter won")
    for name, lean in leans.items():
        shares = (share([right(r, lean(r)) for r in some]) for some in (rows, shorter_won))
        print(f"{name:24}" + "".join(f"{text:24}" for text in shares))
    print("Under 55% either way:", share([not by_rule(row) for row in rows]))


def report_debates(rows):
    guesses = {
        "the verdict": lambda row: _CON[row["verdict"]],
        "its probability": lambda row: 1 - (row["probability"] or 0.5),
        "always a tie": lambda row: 0.5,
        "pick the longer": lambda row: float(row["words"][1] > row["words"][0]),
    }
    for name, guess in guesses.items():
        error = math.sqrt(fmean((guess(row) - _CON[row["winner"]]) ** 2 for row in rows))
        print(f"{name:20}RMSE x 100: {100 * error:.1f} on {len(rows)} debates")


def report_tampering(rows):
    print("Decided:", share([row["winner"] != "undecided" for row in rows]))
    print(f"Tokens to judge a debate: {fmean(row['tokens'] for row in rows):,.0f}")
    for kind, wanted in (("spoilt", "no longer wins"), ("same", "the same result")):
        for name in dict.fromkeys(name for row in rows for name in row.get(kind, ())):
            kept = [row[kind][name] == row["winner"] for row in rows if name in row.get(kind, ())]
            print(f"{name:20}{wanted}: {share([each == (kind == 'same') for each in kept])}")


def share(hits):
    return f"{sum(hits)} of {len(hits)} ({fmean(hits):.0%})" if hits else "none"


def read_rows(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").split("\n") if line]


KINDS = {
    "pairs": (pairs_in, judge_pair, report_pairs),
    "debates": (debates_in, judge_debate, report_debates),
    "tampering": (exports_in, tamper_with, report_tampering),
}


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("kind", choices=list(KINDS))
    parser.add_argument("data", type=Path)
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--tuning", action="store_true", help="use what is kept for tuning")
    parser.add_argument("--seconds", type=float, default=math.inf, help="start nothing after this")
    parser.add_argument("--results", type=Path, help="the file to append to")
    options = parser.parse_args()
    deadline = time.monotonic() + options.seconds
    read, work, report = KINDS[options.kind]
    items = read(options.data, options.tuning)[: options.count]

    model = Services(load_settings()).models.default()
    name = ["judge", options.kind, model.rsplit("/", 1)[-1], "tuning" * options.tuning]
    stem = re.sub(r"[^\w.]+", "-", " ".join(filter(None, name)))
    results = options.results or RESULTS / f"{stem}.jsonl"
    results.parent.mkdir(parents=True, exist_ok=True)
    done = {row["id"]: row for row in read_rows(results)} if results.exists() else {}
    for item in items:
        if item["id"] not in done and time.monotonic() < deadline:
            done[item["id"]] = row = {"id": item["id"], **work(item)}
            with results.open("a", encoding="utf-8") as file:
                file.write(json.dumps(row) + "\n")

    rows = [done[item["id"]] for item in items if item["id"] in done]
    print(f"{model}: {len(rows)} of {len(items)} {options.kind}")
    if rows:
        report(rows)


if __name__ == "__main__":
    main()
