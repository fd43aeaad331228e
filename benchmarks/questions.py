"""Does research find what a folder of trials says on a question? Beside one plain answer.

    python -m benchmarks.questions DATA benchmarks/planted/questions.json

It stops before the debate, whose answer follows from a trial's result or from the lack of one.
"""

import json
import sys
from collections import Counter
from pathlib import Path

from disputa.checking.choice import pick
from disputa.context import Services
from disputa.options.loading import load_settings, override
from disputa.records.events import ignore
from disputa.records.turns import titled
from disputa.research.scope import survey
from disputa.step import Step

PLAIN = """{passages}

Question: {question}
Do these studies show that it works (yes), show that it does not (no), or not test it (unknown)? \
Answer yes, no or unknown."""
ANSWERS = {"affirmative": "yes", "negative": "no", "unknown": "cannot tell"}


def researched(step, model, question):
    scope = survey(step, model, question, ["default"])
    sides = {ANSWERS[each.side] for each in scope.results}
    if scope.lack or not sides:
        return "cannot tell" if scope.lack else "left to the debate"
    return "mixed" if len(sides) > 1 else sides.pop()


def plain(step, model, question):
    found = step.services.library("default", ignore).evidence(question, 3)
    passages = "\n\n".join(titled(each.text, each) for each in found)
    prompt = PLAIN.format(passages=passages, question=question)
    shares = pick(step, model, "plain", prompt, ("yes", "no", "unknown"), {}).shares
    answer = max(shares, key=shares.get)
    return ANSWERS.get(answer, answer)


def main(data, questions):
    right = Counter()
    for each in json.loads(Path(questions).read_text(encoding="utf-8")):
        settings = override(load_settings(), {"knowledge.path": str(Path(data, each["folder"]))})
        step = Step(Services(settings), ignore)
        step.services.library("default", ignore, refresh=True)
        given = {f.__name__: f(step, settings.model, each["question"]) for f in (researched, plain)}
        right.update(name for name, answer in given.items() if answer == each["answer"])
        print(each["answer"], given, each["question"], flush=True)
    print("right:", dict(right))


if __name__ == "__main__":
    main(*sys.argv[1:])
