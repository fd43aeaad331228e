"""Debates for a blind review, beside those of another version.

    python benchmarks/speeches.py hold DATA FOLDER [NUMBER...]
    python benchmarks/speeches.py shuffle OURS THEIRS REVIEW

`hold` uses only what the first release had, so that it runs under either, and goes on where it
stopped. `shuffle` writes each pair in an order drawn by seed, and prints which text is ours.
None of the motions was tuned on.
"""

import json
import random
import sys
import time
from pathlib import Path

import disputa

DEBATES = [
    ("Cities should welcome robot taxis", "av-documents"),
    ("THW make tobacco companies pay compensation to the individual", None),
    ("Are text reminders an effective way to change patients' behaviour?", "phone-documents"),
    ("THBT economic sanctions against individual countries are immoral", None),
    ("THW ban tests of driverless cars on city streets", "av-documents"),
    ("TH regrets the hosting of the 2008 Beijing Olympics", None),
    ("Poor countries should invest in mobile phone health programmes", "phone-documents"),
    ("Should governments pay house wives and house husbands for their work?", None),
    ("THW ban self-driving lorries from motorways", "av-documents"),
    ("THW abolish school uniforms", None),
    ("Clinics should text their patients between visits", "phone-documents"),
    ("THBT keeping animals in zoos is wrong", None),
    ("Self-driving cars are ready for public roads", "av-documents"),
    ("Should voting be compulsory?", None),
    ("THBT health ministries should pay for text message programmes", "phone-documents"),
    ("TH opposes the use of nuclear power", None),
    ("Governments should subsidize automated vehicles", "av-documents"),
    ("Text messages help people to stick to their treatment", "phone-documents"),
    ("Automated vehicles should always carry a safety driver", "av-documents"),
    ("Midwives should send texts to pregnant women", "phone-documents"),
    ("Do driverless cars reduce congestion?", "av-documents"),
    ("Weight loss programmes should follow up by text", "phone-documents"),
    ("Bus companies should buy driverless shuttles", "av-documents"),
    ("Therapists should text their clients", "phone-documents"),
    ("Automated driving is good for the environment", "av-documents"),
    ("Quit-smoking services should send video messages", "phone-documents"),
    ("Makers of automated cars should be left to regulate themselves", "av-documents"),
    ("Mobile phone programmes improve health", "phone-documents"),
]


def hold(data, folder, *numbers):
    Path(folder).mkdir(parents=True, exist_ok=True)
    for number in map(int, numbers or range(1, len(DEBATES) + 1)):
        (motion, documents), path = DEBATES[number - 1], Path(folder, f"{number}.json")
        if not path.exists():
            knowledge = {"knowledge": Path(data, documents)} if documents else {"rag": False}
            started = time.monotonic()
            run = disputa.debate(motion, format="quick", judge=False, seed=number, **knowledge)
            path.write_text(run.model_dump_json(), encoding="utf-8")
            print(f"{number}: {time.monotonic() - started:.0f} s, {run.usage}", flush=True)


def as_text(path):
    """With the passages that it cites, and none of our marks."""
    lines = []
    speeches = (turn for turn in json.loads(path.read_bytes())["turns"] if turn["side"])
    for n, turn in enumerate(speeches, 1):
        lines += [
            f"### Speech {n}: {turn['speaker']}, {turn['side']} {turn['stage']}",
            turn["text"],
        ]
        cited = {each["marker"]: each for each in turn["citations"]}
        lines += [f"(Source [{n}], {c['source']}: {c['passage']})" for n, c in cited.items()]
    return "\n\n".join(lines)


def shuffle(ours, theirs, review):
    Path(review).mkdir(parents=True, exist_ok=True)
    for number, (motion, _) in enumerate(DEBATES, 1):
        paths = [Path(folder, f"{number}.json") for folder in (ours, theirs)]
        if all(path.exists() for path in paths):
            first, second = random.Random(number).sample(paths, 2)
            parts = [f"# {motion}", "## Debate A", as_text(first), "## Debate B", as_text(second)]
            text = "\n\n".join(parts)
            Path(review, f"{number}.md").write_text(text, encoding="utf-8")
            print(number, "A" if first == paths[0] else "B")


if __name__ == "__main__":
    {"hold": hold, "shuffle": shuffle}[sys.argv[1]](*sys.argv[2:])
