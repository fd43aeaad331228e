"""Does a judged debate get SciFact's claims right more often than one answer, or a vote?

    python -m benchmarks.verdicts DATA [--count 40] [--tuning]

DATA holds scifact/. Half of the claims are true. They come from the third that `claims` holds out,
or with `--tuning` from the rest, and all 5,183 abstracts are the documents. The model is
DISPUTA_MODEL. A stopped run goes on where it ended.
"""

import argparse
import json
import tempfile
from pathlib import Path
from statistics import fmean

import disputa
from benchmarks.claims import load
from benchmarks.judge import share
from benchmarks.retrieval import corpus_library

# Of each label. The verdicts on these were read while the judge was designed.
LOOKED_AT = 15


def drawn(data, count, tuning):
    first = 0 if tuning else LOOKED_AT
    cases = load(data, "scifact", tuning, None)
    for label, truth in (("supports", True), ("contradicts", False)):
        claims = list(dict.fromkeys(case.claim for case in cases if case.label == label))
        yield from ({"claim": claim, "label": truth} for claim in claims[first:][: count // 2])


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("--count", type=int, default=40)
    parser.add_argument("--tuning", action="store_true", help="use what is kept for tuning")
    options = parser.parse_args()
    abstracts = corpus_library(options.data / "scifact").path
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "claims.jsonl")
        claims = drawn(options.data, options.count, options.tuning)
        path.write_text("\n".join(map(json.dumps, claims)), encoding="utf-8")
        result = disputa.compare(
            path, knowledge=abstracts, format="quick", rounds=0, seed=1, on_event=print
        )
    for method in ("direct", "vote", "debate"):
        answers = [(each.answers[method], each.truth) for each in result.questions]
        tokens = fmean(each.usage[method].tokens for each in result.questions)
        print(
            f"{method:8}right: {share([answer == truth for answer, truth in answers]):18}"
            f"undecided: {sum(answer is None for answer, _ in answers):<4}tokens: {tokens:,.0f}"
        )


if __name__ == "__main__":
    main()
