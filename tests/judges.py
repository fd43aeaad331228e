"""Scripted judges, and transcripts for them."""

import json
import re
from pathlib import Path

from disputa.context import Services
from disputa.judging.judge import Judge
from disputa.options.loading import load_settings
from disputa.step import Step
from tests.fake_server import Say
from tests.support import MOTION


def texts_of(call):
    """The two texts of a comparison, or None for any other call."""
    found = re.search(r"Text A:\n(.*)\n\nText B:\n(.*)\n\nWhich", call.prompt, re.DOTALL)
    return found and found.groups()


def picks(letter, sure):
    other = "B" if letter == "A" else "A"
    return Say(letter, probabilities=sure and {letter: sure, other: 1 - sure})


def likes(word, sure=None):
    """A judge that picks the text with `word` in it, with token probabilities if `sure`."""
    return lambda call: texts_of(call) and picks("A" if word in texts_of(call)[0] else "B", sure)


def sides_by(pro, con, then=lambda call: None):
    """A judge for whom a point helps the side whose pattern it has, and else is unrelated."""

    def script(call):
        if not call.points:
            return then(call)
        names = ("against", "for") if "We should keep" in call.prompt else ("for", "against")
        found = [[re.search(each, point, re.I) for each in (pro, con)] for point in call.points]
        answers = [names[0] if a else names[1] if b else "unrelated" for a, b in found]
        return json.dumps(dict(enumerate(answers, 1))) if call.schema else answers[0]

    return script


def judge_on(model, listener):
    return Judge(Step(Services(load_settings()), listener), model)


def stored(speeches):
    listed = [{"side": side, "text": text} for side, text in speeches]
    Path("debate.json").write_text(json.dumps({"motion": MOTION, "speeches": listed}))
    return "debate.json"


def speech(side, reason, quote=None, source="a.md", **cited):
    """A turn of our JSON export, which may read out a checked quote."""
    said = f"Consider this finding: “{quote}” [1]"
    citation = {"claim": said, "marker": 1, "status": "verified", "support": "supported"}
    citation |= {"source": source, "quote": quote, "passage": quote, "probability": 1} | cited
    turn = {"stage": "opening", "speaker": side.title(), "side": side, "text": reason}
    return turn | ({"text": f"{reason} {said}".strip(), "citations": [citation]} if quote else {})


def exported(turns, motion=MOTION):
    numbered = [turn | {"n": n} for n, turn in enumerate(turns, 1)]
    Path("run.json").write_text(json.dumps({"format": 1, "topic": motion, "turns": numbered}))
    return "run.json"
