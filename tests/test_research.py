"""Cards, and the speeches that rest on them."""

from itertools import takewhile
from pathlib import Path

import pytest

import disputa
from disputa.checking.results import found_no_effect
from disputa.llm.cleaning import clean_reply
from disputa.records.events import Notice, Token
from disputa.records.turns import Passage
from disputa.research.findings import worth
from tests.fake_server import Say, as_researcher, prose
from tests.support import MOTION

LONG = (
    "However, in the intervention streets we counted fewer asthma attacks among children than in "
    "the control streets over the two winters, at 12% versus 19% (95% CI 3 to 11; P=.03)."
)


def quick(**options):
    return disputa.debate(MOTION, **{"format": "quick", "judge": False} | options)


def notices(**options):
    events = []
    run = quick(on_event=events.append, **options)
    return run, " ".join(event.text for event in events if isinstance(event, Notice))


def sure(answer):
    return Say(answer, probabilities={answer: 0.99})


@pytest.mark.parametrize("model", ["small", "openai/big"])
def test_cards_are_cut_before_anyone_speaks_and_speeches_cite_them(server, documents, model):
    run = quick(knowledge=documents, model=model)

    cards = {card.id: card for card in run.cards}
    assert {id: (card.side, card.source) for id, card in cards.items()} == {
        "A1": ("affirmative", "air.md"),
        "A2": ("affirmative", "air.md"),
        "N1": ("negative", "shops.txt"),
        "N2": ("negative", "shops.txt"),
    }
    assert all(card.quote in (documents / card.source).read_text() for card in run.cards)
    cited = [(speech.side, cards[speech.citations[0].card].side) for speech in run.speeches]
    assert all(speaker == card for speaker, card in cited)
    assert run == disputa.load(run.id)


def test_a_second_debate_asks_nothing_to_cut_its_cards(server, documents):
    first = quick(knowledge=documents)
    server.calls.clear()
    assert quick(knowledge=documents).cards == first.cards
    assert server.calls[0].speaker == "Ada"


def test_depth_sets_how_much_is_read_and_cards_spread_over_documents(server, tmp_path):
    folder = tmp_path / "many"
    folder.mkdir()
    lines = [f"Cities that ban cars gained {prose(n, 1).lower()}" for n in range(60)]
    (folder / "long.md").write_text("\n\n".join(lines))
    (folder / "short.md").write_text("Asthma fell in the centres that had shut out cars.")

    server.script = lambda call: as_researcher(call, lambda _: "for") if call.points else None

    def weighed(depth):
        server.calls.clear()
        run = quick(knowledge=folder, depth=depth, model=depth)
        return sum("Cities that" in point for call in server.calls for point in call.points), run

    (few, _), (many, run) = weighed("quick"), weighed("deep")
    assert few < many
    assert {card.source for card in run.cards[:2]} == {"long.md", "short.md"}


@pytest.mark.parametrize(
    ("worded", "passes"),
    [
        ("Children had fewer asthma attacks in those streets, at 12% versus 19%.", True),
        ("Children had fewer asthma attacks in those streets, at 2% versus 19%.", False),
        ("Whales sing at night.", False),
    ],
)
def test_a_card_is_worded_without_the_motion_and_checked(server, documents, worded, passes):
    (documents / "air.md").write_text(LONG)
    server.script = lambda call: worded if call.prompt.startswith("Shorten") else None
    card = quick(knowledge=documents).cards[0]

    [asked] = (call.prompt for call in server.calls if call.prompt.startswith("Shorten"))
    assert MOTION not in asked
    own = LONG.replace("However, in", "In").replace(" (95% CI 3 to 11; P=.03)", "")
    assert (card.quote, card.claim) == (LONG, worded if passes else own)


def test_a_small_model_does_not_reword_a_card(server, documents):
    server.parameters = 3 * 10**9
    (documents / "air.md").write_text(LONG)
    assert quick(knowledge=documents).cards[0].claim.startswith("In the intervention streets")
    assert not any(call.prompt.startswith("Shorten") for call in server.calls)


def test_a_result_is_worth_more_than_a_plan_and_a_limit_most():
    def of(sentence, **place):
        return worth(sentence, Passage(id="", source="a", text=sentence, **place))

    result = "Delays fell on the island routes."
    assert of("Delays fell only on the island routes.") > of(result)
    assert of(result) > of("Delays will fall on the island routes.")
    assert of(result) > of(result, title="Ferries: protocol for a trial")
    assert of(result) > of(result, part="preface")


def test_a_side_with_no_card_says_so(server, documents):
    (documents / "shops.txt").unlink()
    run, said = notices(knowledge=documents)

    assert "help the negative" in said
    assert "help the negative" in run.turns[0].text
    assert run.speeches[1].text.startswith("We found nothing for our side")
    assert (run.speeches[1].citations, run.speeches[1].claims) == ([], [])
    assert not run.speeches[3].text.startswith("We found nothing")


def test_documents_beside_the_point_are_named_at_once(server, documents):
    server.script = lambda call: sure("unrelated") if call.points and not server.speeches else None
    run, said = notices(knowledge=documents)
    assert "bear on the motion" in said
    assert run.cards == []


def test_an_unreadable_side_withholds_no_evidence_and_raises_no_flag(server, documents):
    server.script = lambda call: "Perhaps." if call.points else None
    run = quick(knowledge=documents)
    assert run.cards
    assert not any(speech.forfeit for speech in run.speeches)


def test_a_card_is_cut_to_answer_a_point_that_none_fits(server, documents):
    rare = "Ambulances reached the hospital sooner through empty streets."
    more = [
        f"Cities that ban cars from centres reduced {what} by {n}%."
        for n, what in enumerate(
            [
                "noise near schools overnight",
                "injuries among elderly pedestrians",
                "dust inside museum galleries",
                "summer heat above paved squares",
                "bus journey waiting times",
                "road repair budgets",
                "petrol imports through ports",
            ],
            11,
        )
    ]
    (documents / "more.md").write_text("\n\n".join([*more, rare]))
    point = "Ambulances cannot have reached the hospital sooner, says every modest driver."
    server.queue(point, when=lambda call: call.speaker == "Nora")
    run = quick(knowledge=documents, depth="standard")

    assert run.cards[-1].quote == rare
    assert run.speeches[2].citations[0].card == run.cards[-1].id == "A7"


def test_a_closing_is_offered_no_new_card(server, documents):
    run = disputa.debate(MOTION, knowledge=documents, rounds=0, team_size=1, judge=False)
    cited = [speech.citations[0].card for speech in run.speeches]
    assert cited[2:] == cited[:2]
    assert run.speeches[1].points[0].text in server.speeches[2].prompt


@pytest.mark.parametrize(
    ("answer", "flag"), [("against", "argues the other side"), ("unrelated", "is off the subject")]
)
def test_a_stray_speech_is_tried_again_and_then_wins_nothing(server, answer, flag):
    # On a ban, a local model is asked about keeping the thing.
    stray = "Walruses enjoy quiet lanes enormously."

    def script(call):
        if call.points == [stray]:
            return sure(answer)
        return stray if call.speaker == "Nora" and "opening" in call.prompt[-200:] else None

    server.script = lambda call: script(call) or (stray if "first try" in call.prompt else None)
    run = quick(judge=True, winner=True)

    speech = run.speeches[1]
    assert (speech.text, speech.flags, speech.points) == (stray, [flag], [])
    assert sum("Your first try" in call.prompt for call in server.speeches) == 1
    [score] = (each for each in run.verdict.scores if each.turn == speech.n)
    assert set(score.marks.values()) == {1}
    assert not any(stray in call.prompt for call in server.writing if not call.speaker)


def test_a_retold_card_gets_its_marker_and_is_not_said_twice(server, documents):
    (documents / "air.md").write_text("Children in the centre had fewer asthma attacks that year.")
    retold = "That year the centre's children had fewer asthma attacks"
    server.queue(f"{retold}.", when=lambda call: call.speaker == "Ada")
    speech = quick(knowledge=documents).speeches[0]

    assert speech.text == f"{retold} [1]."
    assert [(c.status, c.support, c.card) for c in speech.citations] == [
        ("verified", "supported", "A1")
    ]


def test_a_model_under_6b_is_given_first_words_and_its_cards_are_read_out(server, documents):
    server.parameters = 3 * 10**9
    server.script = lambda call: call.speaker and prose(call.prompt, 1).lower()
    events = []
    run = quick(knowledge=documents, on_event=events.append)

    assert run.speeches[1].text.startswith("I defend cars, because")
    assert run.speeches[2].answers == [run.speeches[1].points[0].id]
    for speech in run.speeches:
        [citation] = speech.citations
        assert (citation.support, citation.quote in speech.text) == ("supported", True)
        shown = (e.text for e in events if isinstance(e, Token) and e.n == speech.n)
        assert "".join(shown) == speech.text


@pytest.mark.parametrize(("length", "words"), [("short", 80), ("long", 1050), ("300", 300)])
def test_length_sets_the_words_asked_for(server, cli, length, words):
    assert cli("debate", MOTION, "--format", "quick", "--length", length).code == 0
    assert all(f" {words} words" in call.prompt for call in server.speeches)
    assert {call.limit for call in server.speeches} == {2 * words}


@pytest.mark.parametrize("length", ["0", "-5", "huge", "99999", "1.5"])
def test_a_bad_length_says_what_will_do(server, cli, length):
    result = cli("debate", MOTION, "--length", length)
    assert (result.code, "short, medium, long" in result.err, server.calls) == (2, True, [])


@pytest.mark.parametrize(
    "more",
    ["### Ada\nI give up.", "**Affirmative:** We concede.", "**Ada's rebuttal**\nNo.", "## Judge"],
)
def test_a_speech_ends_before_anothers_heading(server, more):
    reply = f"**Negative opening**\nBatteries are too heavy.\n\n{more}"
    server.queue(reply, when=lambda call: call.speaker == "Nora")
    assert quick().speeches[1].text == "Batteries are too heavy."


def test_a_line_that_begins_with_a_name_is_no_heading():
    text = "Ada says so.\nAda's side is wrong.\nProfits fall.\nNegative effects: many."
    assert clean_reply(text, "Nora", ["Ada", "Pro", "Negative"]) == text


def test_a_fork_keeps_the_cards(server, documents):
    original = quick(knowledge=documents)
    assert disputa.fork(original.id, original.speeches[2].n).cards == original.cards


def test_a_prompt_whose_step_is_gone_gets_a_notice(server):
    Path("mine/debate").mkdir(parents=True)
    Path("mine/debate/weigh.md").write_text("Is {{ sentence }} good?")
    run, said = notices(prompts="mine")
    assert (run.status, "weigh.md is no longer used" in said) == ("done", True)


def test_side_of(server):
    server.script = lambda call: as_researcher(call, lambda point: "for")
    assert disputa.side_of("THW tax sugar", "Teeth decay less.") == pytest.approx(0.8)
    assert "We should tax sugar" in server.calls[0].prompt
    assert disputa.side_of("THW ban sugar", "Teeth decay less.") == pytest.approx(0.8)
    server.script = lambda call: "Perhaps."
    assert disputa.side_of("THW tax salt", "It is white.") == 0.5
    with pytest.raises(disputa.UsageError, match="some words"):
        disputa.side_of("THW tax salt", " ")


@pytest.mark.parametrize(
    ("sentence", "none"),
    [
        ("Marks rose a little, although not statistically significantly.", True),
        ("In all, 26% quit with the course and 27% without it (P = .8).", True),
        ("Pupils were not more likely to attend.", True),
        ("Weight was significantly lower, with no significant difference in diet.", False),
        ("In all, 44% came back versus 31% (P = .01).", False),
    ],
)
def test_a_result_of_no_effect_is_known_by_its_words(sentence, none):
    assert found_no_effect(sentence) == none


@pytest.mark.parametrize(("depth", "kept"), [("quick", True), ("standard", False)])
def test_a_finding_that_its_neighbours_turn_round_makes_no_card(server, tmp_path, depth, kept):
    alone = "Drivers in the cities that banned cars gave up cycling later than others did."
    source = tmp_path / "cycling.md"
    source.write_text(f"{alone} That is a welcome gain for the health of those cities.")

    def side(point):
        return "for" if "welcome" in point else "against"

    server.script = lambda call: as_researcher(call, side) if call.points else None
    run = quick(knowledge=source, depth=depth)
    assert (alone in [card.quote for card in run.cards if card.side == "negative"]) == kept


def test_a_local_model_stops_weighing_when_nothing_left_could_make_a_better_card(server, tmp_path):
    (folder := tmp_path / "many").mkdir()
    (folder / "air.md").write_text("# Results\n\nAsthma fell by 30% in cities that banned cars.")
    (folder / "noise.md").write_text("# Results\n\nA ban on cars reduced street noise by 45%.")
    (folder / "talk.md").write_text("\n\n".join(prose(n, 1) for n in range(30)))

    def rule(call):
        return sure("for" if "%" in call.points[0] else "unrelated") if call.points else None

    def research(depth):
        server.calls.clear()
        run = quick(knowledge=folder, depth=depth, model=depth)
        before = takewhile(lambda call: not call.speaker, server.calls)
        return sum(len(call.points) for call in before), {card.quote for card in run.cards}

    server.script = rule
    (few, cards), (_, thorough) = research("quick"), research("deep")
    # The negative, which finds nothing, uses up its own seven and its last three.
    assert (few, cards) == (2 + 7 + 3, thorough)
    assert len(cards) == 2
