import pytest

import disputa
from tests.judges import picks
from tests.support import MOTION


def answering(call, answer, sure=None):
    return picks("A" if f"A. {answer}" in call.prompt else "B", sure)


def round_table(**options):
    return disputa.debate(MOTION, format="round-table", team_size=1, **options)


def test_the_votes_before_and_after_give_the_swing(server, cli):
    def script(call):
        if "do you vote?" in call.prompt:
            return answering(call, "For" if "The debate:" in call.prompt else "Against", 0.7)
        return None

    server.script = script
    run = disputa.debate(MOTION, format="oxford", team_size=1)
    before, after = (turn for turn in run.turns if turn.stage == "vote")

    assert (before.speaker, before.vote, after.vote) == ("Moderator", 0.3, 0.7)
    assert "30% for the motion, 70% against" in before.text
    assert run.verdict.swing.change == 0.4
    assert "a swing of 40 points to the affirmative" in cli("show", run.id).out


@pytest.mark.parametrize(("reply", "support"), [("A", 0.5), ("Who can say?", None)])
def test_a_vote_that_says_nothing_favours_no_side(server, reply, support):
    server.script = lambda call: reply if "do you vote?" in call.prompt else None
    run = disputa.debate(MOTION, format="oxford", team_size=1, judge=False)
    assert [turn.vote for turn in run.turns if turn.stage == "vote"] == [support, support]


def test_agreement_ends_the_rounds_but_not_before_the_minimum(server, cli):
    server.script = lambda call: answering(call, "They all") if "stand now" in call.prompt else None
    run = round_table()
    notice = run.turns[-2]

    assert max(speech.round for speech in run.speeches) == 2
    assert "agree, so the rounds end after round 2 of 4" in notice.text
    fork = cli("fork", run.id, "--at", notice.n + 1, "--json").json
    assert [turn["text"] for turn in fork["turns"]] == [turn.text for turn in run.turns]


def test_a_model_that_always_picks_the_first_finds_no_agreement(server):
    server.script = lambda call: "A" if "stand now" in call.prompt else None
    run = round_table(judge=False, judge_model="unused")

    assert max(speech.round for speech in run.speeches) == 4
    # After rounds 2 and 3, in both orders.
    assert [call.model for call in server.calls if "stand now" in call.prompt] == ["fake"] * 4
