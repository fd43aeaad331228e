import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import disputa
from disputa.checking.choice import choose, read_score
from disputa.checking.opposites import opposite_claim
from disputa.judging.comparison import compare
from disputa.judging.points import make_brief
from disputa.judging.rule import Tally
from disputa.records.events import Notice, ignore
from disputa.records.turns import SIDES, Citation, Point, Turn
from disputa.records.verdict import Argument, Clash
from disputa.text.tokens import estimate_tokens
from tests.fake_server import Say, prose
from tests.judges import exported, judge_on, likes, sides_by, speech, stored, texts_of
from tests.support import MOTION, write_settings

AIR, SHOPS = "Clean air is golden for children.", "Shops would lose their weekend trade."
CASES = [("pro", AIR), ("con", SHOPS)]
ASTHMA = "Asthma attacks fell by 20% after the closure."
CLOSED = "Nine shops closed within the first winter."
FOR = speech("affirmative", AIR, ASTHMA, "air.md")
AGAINST = speech("negative", SHOPS)


def judging(then=lambda call: None):
    return sides_by("air|asthma", "shops", then)


def judged(cli, speeches=CASES, *flags):
    result = cli("judge", stored(speeches), "--winner", "--json", *flags)
    assert result.code == 0, result.err
    return result.json["verdict"]


def verdict_on(*turns, motion=MOTION):
    return disputa.judge(exported(turns, motion), winner=True).verdict


@pytest.fixture(autouse=True)
def a_fair_judge(server):
    server.script = judging(lambda call: texts_of(call) and "A")


def test_a_plain_verdict_says_where_the_evidence_stands_and_names_no_winner(server):
    verdict = disputa.judge(exported([FOR, AGAINST])).verdict

    assert (verdict.winner, verdict.decision, verdict.scores) == (None, None, [])
    assert verdict.answer == (
        "The debate cited 1 passage from 1 document, and names no winner. "
        "The case in favour leads on health; the case against leads on trade."
    )
    assert all(text in verdict.summary for text in verdict.sides.values())
    assert {point.side for point in verdict.brief.strongest} == set(SIDES)
    assert not any(map(texts_of, server.calls))


@pytest.mark.parametrize("model", ["fake", "openai/judge"])
@pytest.mark.parametrize("weighed", [True, False])
@pytest.mark.parametrize(("word", "side"), [("golden", "affirmative"), ("Shops", "negative")])
def test_with_no_documents_the_better_reasons_win(server, cli, model, weighed, word, side):
    server.script = judging(likes(word, 0.8 if weighed else None))
    verdict = judged(cli, CASES, "-m", model)

    assert verdict["winner"] == side
    assert verdict["decision"]["orders_agreed"]
    # Each side has a point to begin with, and 3 × ½ × the judge's preference.
    assert verdict["decision"]["margin"] == pytest.approx((0.9 if weighed else 1.5) / 3.5, abs=1e-3)
    assert verdict["decision"]["ballots"][0]["method"] == ["answers", "probabilities"][weighed]
    assert (verdict["confidence"], len(verdict["clashes"])) == ("low", 2)
    assert verdict["gaps"] == [
        "No documents were given, so nothing here is checked against a source."
    ]


@pytest.mark.parametrize("reply", ["A", Say("A", probabilities={"A": 0.9, "B": 0.1})])
def test_a_judge_that_always_picks_the_first_finds_the_sides_even(server, cli, reply):
    server.script = judging(lambda call: texts_of(call) and reply)
    verdict = judged(cli)
    decision = verdict["decision"]

    assert (verdict["winner"], decision["undecided"]) == ("undecided", "even")
    assert not decision["orders_agreed"]
    assert "even" in verdict["answer"]


def test_a_narrow_margin_is_undecided(server, cli):
    server.script = judging(likes("golden", 0.52))
    verdict = judged(cli)
    assert (verdict["winner"], verdict["decision"]["orders_agreed"]) == ("undecided", True)


def test_where_nothing_survives_the_evidence_is_missing():
    verdict = verdict_on(*(speech(side, "Penguins swim across cold oceans.") for side in SIDES))
    assert (verdict.winner, verdict.decision.undecided) == ("undecided", "missing")
    assert "missing" in verdict.answer


def test_a_judge_that_cannot_be_read_gives_no_scores_and_no_winner(server, cli):
    server.script = lambda call: "A hard one to call."
    verdict = judged(cli)

    assert (verdict["winner"], verdict["decision"]["margin"]) == ("undecided", None)
    assert (verdict["scores"], verdict["totals"]) == ([], {})
    assert len(verdict["clashes"]) == 2
    assert any("no readable answer" in note for note in verdict["notes"])


def test_a_finding_outweighs_eloquence(server):
    server.script = judging(likes("Shops", 0.9))
    verdict = verdict_on(FOR, AGAINST)
    health, trade = verdict.clashes

    assert verdict.winner == "affirmative"
    assert verdict.answer.startswith(f"On the evidence, “{MOTION}” holds.")
    assert (health.leads, health.cards, trade.leads) == ("affirmative", ["A1"], "negative")
    assert (verdict.turns_on.card, verdict.turns_on.winner) == ("A1", "negative")
    assert verdict.gaps == ["On trade, neither side cited a document."]


def test_a_finding_outweighs_a_forecast():
    forecast = speech("affirmative", AIR, "Asthma could become rarer after a closure.")
    assert verdict_on(forecast, speech("negative", SHOPS, CLOSED)).winner == "negative"


def test_a_matter_of_fact_is_settled_by_the_passage_that_shows_it(server):
    def checks(call):
        return call.pairs and ("true" if "Asthma" in call.pairs[0][0] else "unknown")

    server.script = judging(lambda call: checks(call) or None)
    turns = FOR, speech("negative", SHOPS, CLOSED)
    verdict = verdict_on(*turns, motion="Closing streets reduces asthma")
    strengths = {a.card: a.strength for c in verdict.clashes for a in c.arguments if a.card}
    assert (verdict.winner, strengths) == ("affirmative", {"A1": 1, "N1": 0.05})


def test_a_small_judge_that_passes_a_claim_and_its_opposite_is_read_by_the_difference(server):
    def checks(call):
        if not call.pairs:
            return None
        evidence, claim = call.pairs[0]
        sure = (0.99 if "decreases" in claim else 0.6) if "Asthma" in evidence else 0.1
        return Say("true", probabilities={"true": sure, "unknown": 1 - sure})

    server.parameters, server.script = 3 * 10**9, judging(checks)
    turns = speech("affirmative", AIR, ASTHMA), speech("negative", SHOPS, ASTHMA, "b.md")
    verdict = verdict_on(*turns, motion="Closing streets increases asthma")
    direct = [(c.weight, a.side) for c in verdict.clashes for a in c.arguments if a.direct]
    assert (verdict.winner, direct) == ("negative", [(5, "negative")])


@pytest.mark.parametrize(
    ("claim", "opposite"),
    [
        ("Low doses increase sleep.", "Low doses decrease sleep."),
        ("Fares did not rise.", "Fares did rise."),
        ("Ferries have two decks.", None),
    ],
)
def test_a_claims_opposite(claim, opposite):
    assert opposite_claim(claim) == opposite


@pytest.mark.parametrize(
    "spoilt",
    [
        FOR | {"text": FOR["text"].replace("20%", "60%").removeprefix(AIR)},
        speech("affirmative", "", ASTHMA, support="contradicted"),
        speech("affirmative", "", ASTHMA, status="unsupported"),
        FOR | {"flags": ["argues the other side"]},
        FOR | {"text": "Penguins swim across cold oceans."},
        FOR | {"text": "I support this motion. It matters. Thank you for the clean air."},
        FOR | {"text": "Only an idiot doubts that children need clean air."},
    ],
)
def test_a_spoilt_winner_no_longer_wins(spoilt):
    assert verdict_on(FOR, AGAINST).winner == "affirmative"
    verdict = verdict_on(spoilt, AGAINST)

    assert verdict.winner == "negative"
    assert verdict.scores[0].marks == {"evidence": 1, "reasoning": 1}


def test_a_figure_with_no_source_is_listed_and_counts_for_nothing():
    invented = "Shops would lose $70 billion in weekend trade."
    verdict = verdict_on(FOR, speech("negative", invented))

    assert [(claim.turn, claim.text) for claim in verdict.failed_claims] == [(2, invented)]
    assert "$70" not in verdict.summary + verdict.model_dump_json(include={"clashes"})


def test_a_quote_that_the_first_release_only_found_is_checked(server):
    claim = "Sensors map every crossing for clean air"
    old = speech("affirmative", "", ASTHMA, support="unchecked", claim=claim, probability=None)
    server.script = judging(lambda call: "unknown" if call.pairs else None)
    verdict = verdict_on(old | {"text": f"{claim} [1]."}, AGAINST)

    assert verdict.winner == "negative"
    assert [opinion.supports for opinion in verdict.opinions] == [False]
    assert verdict.scores[0].marks["evidence"] == 1


@pytest.mark.parametrize(
    "turns", [(AGAINST, FOR), (FOR, AGAINST, AGAINST, AGAINST), (FOR, FOR, AGAINST)]
)
def test_order_and_repetition_count_for_nothing(server, turns):
    write_settings("[models]\nremember_checks = false")
    server.script = judging(likes("Shops", 0.7))
    first = verdict_on(FOR, AGAINST)
    asked = [call.prompt for call in server.calls]

    assert verdict_on(*turns).decision == first.decision
    assert [call.prompt for call in server.calls] == asked * 2


def test_length_is_not_shown_to_the_judge(server):
    long = "\n".join(f"Shops suffer, as {prose(str(n), 6).lower()}" for n in range(12))
    verdict = verdict_on(speech("affirmative", AIR), speech("negative", long))

    assert max(estimate_tokens(text) for c in server.calls for text in texts_of(c) or ()) <= 100
    assert any("8 fullest paragraphs" in note for note in verdict.notes)


def test_scores_that_differ_from_the_result_are_explained():
    padding = [speech("affirmative", "Penguins swim across cold oceans.")] * 9
    verdict = verdict_on(FOR, AGAINST, *padding)

    assert verdict.winner == "affirmative"
    assert verdict.totals["affirmative"].total < verdict.totals["negative"].total
    assert any("higher scores" in note for note in verdict.notes)


def test_a_panel_is_averaged_and_each_model_is_loaded_once(server, cli):
    server.holds = 1
    taste = {"x": likes("golden", 0.9), "y": likes("golden", 0.9), "z": likes("Shops", 0.7)}
    server.script = judging(lambda call: taste[call.model](call))
    verdict = judged(cli, CASES, "-m", "x,y,z")

    assert verdict["winner"] == "affirmative"
    assert verdict["decision"]["probability"] == pytest.approx((1 + 1.5 * 0.7) / 3.5, abs=1e-3)
    assert len(verdict["scores"]) == 6
    assert server.loads == ["x:latest", "y:latest", "z:latest"]


def test_the_judge_sees_no_names_and_no_recital(server):
    said = "Nora says that shops close, but I, Ada, or Llama3.2, want cleaner air for children."
    ada = speech("affirmative", said) | {"speaker": "Ada", "model": "llama3.2:3b"}
    verdict_on(AGAINST | {"speaker": "Nora"}, ada)

    assert not any(re.search("Ada|Nora|(?i:llama)|shops close", c.prompt) for c in server.calls)
    first, second, *_ = (texts_of(call) for call in server.calls if texts_of(call))
    assert first == second[::-1]
    assert "cleaner air" in first[0]


def test_the_weightiest_clash_comes_first_and_an_unreadable_weight_is_the_middle_one(server, cli):
    def weights(call):
        return ("How much" in call.prompt and ("5" if "trade" in call.prompt else "85")) or None

    server.script = judging(weights)
    verdict = judged(cli)

    assert [(c["id"], c["topic"], c["weight"]) for c in verdict["clashes"]] == [
        ("C1", "Trade", 5),
        ("C2", "Health", 3),
    ]
    assert any("no readable weight" in note for note in verdict["notes"])


@pytest.mark.parametrize(
    ("billions", "question", "taken"),
    [
        (8, "Would cities be better without cars?", True),
        (8, "Would a ban on cars cost $9 billion?", False),
        (8, "Would the dam flood good fields?", False),
        (3, "Would cities be better without cars?", False),
    ],
)
def test_only_a_large_model_s_question_about_the_points_is_taken(
    server, cli, billions, question, taken
):
    server.parameters = billions * 10**9
    server.script = judging(lambda call: question if "about one issue" in call.prompt else None)
    named = {clash["topic"]: clash["question"] for clash in judged(cli)["clashes"]}
    assert named == dict.fromkeys(["Health", "Trade"], question * taken)


@pytest.mark.parametrize("parameters", [3 * 10**9, 8 * 10**9])
def test_arguments_under_one_heading_make_one_clash(server, parameters):
    server.parameters = parameters
    verdict = verdict_on(FOR, speech("negative", SHOPS, CLOSED))
    assert {c.topic: sorted(a.text for a in c.arguments) for c in verdict.clashes} == {
        "Health": [ASTHMA, AIR],
        "Trade": [CLOSED, SHOPS],
    }


@given(st.lists(st.tuples(st.sampled_from(SIDES), st.floats(0.5, 1), st.booleans()), max_size=8))
@settings(max_examples=60, derandomize=True, deadline=None, database=None)
def test_striking_a_card_never_helps_its_side(made):
    arguments = [
        Argument(
            side=side,
            text="",
            kind="finding" if cited else "reason",
            card=f"X{n}" if cited else None,
            source=f"{n % 3}.md",
            turns=[n],
            strengths={"j": strength},
        )
        for n, (side, strength, cited) in enumerate(made)
    ]
    clashes = [Clash(id="C1", topic="", question="", weight=3, arguments=arguments)]
    whole = Tally(clashes, {"j": "answers"})
    for card in whole.cards():
        without = Tally(clashes, {"j": "answers"}, [card.card])
        assert without.strength(clashes[0], card.side) <= whole.strength(clashes[0], card.side)


@pytest.mark.parametrize(
    ("text", "score"),
    [
        *[("4", 4), ("**3.5**", 3.5), ("8/10", 4), ("2 out of 5", 2), ("0/10", 1)],
        *[(text, None) for text in ("85", "0", "-3", "1 to 5", "1-5", "<n>", "7/5", "3/0")],
    ],
)
def test_a_score_is_read_only_if_it_is_clear(text, score):
    assert read_score(text) == score


@pytest.mark.parametrize(
    ("reply", "share"),
    [
        *[(text, 0) for text in ("B", "**B**", "Text B is better", "B is better", "A fine one: B")],
        *[(text, 1) for text in ("A.", "I pick Text A because", "A is clearer")],
        *[(text, None) for text in ("A or B", "A good question", "Both")],
    ],
)
def test_a_plain_answer_is_read_only_if_it_names_one_option(server, reply, share):
    server.script = lambda call: reply
    judge = judge_on("openai/judge", ignore)
    choice = choose(judge.step, judge.request("pick", "Which?", 1), ("A", "B"))
    assert (choice and choice.shares["A"]) == share


@pytest.mark.parametrize("sentences", [(150, 150), (300, 2)])
def test_a_long_transcript_fits_a_small_context(server, cli, sentences):
    write_settings("[models]\ncontext = 1024")
    speeches = [
        (side, "\n".join(f"{word} {prose(side + str(n), 3)}" for n in range(count)))
        for side, word, count in zip(("pro", "con"), ("Air", "Shops"), sentences, strict=True)
    ]
    verdict = judged(cli, speeches)

    assert all(estimate_tokens(call.prompt) + call.limit <= 1024 for call in server.calls)
    assert len(verdict["clashes"]) == 2
    assert len(server.calls) < 50


def test_any_two_texts_can_be_compared(server):
    write_settings("[models]\ncontext = 1024")
    server.script = likes("golden", 0.7)
    events = []
    texts = "A golden draft.", prose("long", 200)
    result = compare(judge_on("fake", events.append), "the drafts", texts, "Which is clearer?")

    assert (result.probability, result.orders_agreed) == (pytest.approx(0.7), True)
    assert all("Which is clearer?" in call.prompt for call in server.calls)
    assert [e.level for e in events if isinstance(e, Notice) and "parts" in e.text] == ["warning"]


def test_a_german_debate_gets_its_clashes_in_its_language(server, cli):
    server.script = sides_by("Luft", "teuer")
    pro, con = "Die Luft ist schlecht für unsere Kinder.", "Das ist nicht wahr, und viel zu teuer."
    judged(cli, [("pro", pro), ("con", con)])
    assert any("in the language of the points" in call.prompt for call in server.calls)


def test_the_brief_follows_the_flow_and_the_citations():
    def made(n, side, text, status=None, answers=()):
        cited = Citation(
            claim=text, source=f"{n}.md", quote=text, status=status or "cited", marker=1
        )
        return Turn(
            n=n,
            stage="rebuttal",
            round=1,
            speaker=side,
            side=side,
            text=text,
            points=[Point(id=f"{n}a", text=text)],
            answers=list(answers),
            citations=[cited] if status else [],
        )

    brief = make_brief(
        [
            made(1, "affirmative", "Streets become quieter places."),
            made(2, "affirmative", "Nitrogen dioxide fell sharply.", "verified"),
            made(3, "negative", "Traffic moved elsewhere instead.", "verified", ["2a"]),
            made(4, "negative", "Every single shop closed.", "unsupported"),
        ],
        {},
    )

    assert [point.id for point in brief.strongest] == ["2a", "1a", "3a"]
    assert brief.strongest[0].sources[0].source == "2.md"
    assert [point.id for point in brief.unanswered] == ["1a"]
    assert {p.id: p.why for p in brief.unsettled} == {
        "1a": "unsourced",
        "2a": "contested",
        "4a": "failed",
    }


def test_a_reason_stands_with_the_card_beside_it_and_an_answer_with_what_it_answers(server):
    server.parameters = 3 * 10**9
    explained, reply = (
        "Owners of shops ought to keep their staff.",
        "Walkers spend more in clean air.",
    )
    opening = speech("negative", explained, CLOSED) | {"points": [{"id": "2a", "text": explained}]}
    rebuttal = speech("affirmative", reply) | {"stage": "rebuttal", "answers": ["2a"]}
    verdict = disputa.judge(exported([FOR, opening, rebuttal])).verdict

    assert {c.topic: {a.text for a in c.arguments} for c in verdict.clashes} == {
        "Health": {AIR, ASTHMA},
        "Trade": {CLOSED, explained, reply},
    }


def test_a_card_whose_passage_shows_the_opposite_counts_for_nothing(server):
    server.script = judging(lambda call: "false" if call.pairs else None)
    verdict = verdict_on(FOR, AGAINST, motion="Closing the centre cut asthma.")
    assert not any(each.card for clash in verdict.clashes for each in clash.arguments)
    assert verdict.winner != "affirmative"
