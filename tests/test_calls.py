"""How few calls a hosted model gets, and what becomes of answers that a batch lacks."""

import json
import re

import disputa
from tests.fake_server import Say, sensible
from tests.judges import stored
from tests.support import MOTION

ISSUES = ["Air", "Noise", "Trade", "Fares", "Health"]


def five_clashes(call):
    if "Sort these points" in call.prompt:
        points = re.findall(r"^(\d+)\. (.*)$", call.prompt, re.MULTILINE)
        named = (next((i for i in ISSUES if i in text), ISSUES[int(n) % 5]) for n, text in points)
        return "\n".join(f"{n}. {issue}" for n, issue in enumerate(named, 1))
    return None


def test_a_classic_judged_debate_takes_at_most_sixty_calls(server):
    server.script = five_clashes
    run = disputa.debate(example=True, model="openai/big", winner=True, seed=1)

    assert (len(run.speeches), len(run.verdict.clashes) > 2) == (16, True)
    assert run.usage.calls == len(server.calls) <= 60


def test_a_speech_on_the_wrong_side_is_caught_in_the_call_that_checks_it(server, documents):
    def script(call):
        if call.pairs and call.points:
            answers = json.loads(sensible(call))
            return json.dumps(answers | {str(len(answers)): "against"})
        return None

    server.script = script
    run = disputa.debate(MOTION, model="openai/big", knowledge=documents, format="quick", rounds=0)
    assert [("argues the other side" in each.flags) for each in run.speeches] == [True, False]


def test_a_check_that_gets_no_answer_is_unchecked(server, documents):
    server.script = lambda call: Say('{"1": "tr', "length") if call.pairs else None
    text = "Children in the centre had fewer asthma attacks after the ban."
    run = disputa.check(text, knowledge=documents, model="openai/big")
    assert [claim.support for claim in run.claims] == ["unchecked"]


def test_reasons_are_compared_in_both_orders_in_two_calls(server):
    def script(call):
        if call.points:
            sides = ("for" if "golden" in point else "against" for point in call.points)
            return json.dumps(dict(enumerate(sides, 1)))
        if "each pair of texts" in call.prompt:
            firsts = re.findall(r"Text A:\n(.*)", call.prompt)
            return json.dumps(dict(enumerate(("AB"["golden" not in a] for a in firsts), 1)))
        return five_clashes(call)

    server.script = script
    details = {"Air": "smog lungs", "Noise": "horns sleep", "Fares": "tickets pensions"}
    speeches = [
        (side, "\n".join(f"{issue} means {more} {word}." for issue, more in details.items()))
        for side, word in (("pro", "golden"), ("con", "leaden"))
    ]
    verdict = disputa.judge(stored(speeches), model="openai/big", winner=True).verdict

    assert [clash.comparisons for clash in verdict.clashes] == [{"openai/big": (1, 1)}] * 3
    assert sum("Text A" in call.prompt for call in server.calls) == 2
