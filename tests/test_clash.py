"""Citations, the flow of points, formats, guidance and forks."""

from pathlib import Path

import pytest

import disputa
from disputa.options.motions import is_english, spell_out, target_of
from disputa.records.events import Token
from tests.fake_server import prose
from tests.support import MOTION, write_settings


def quick(**options):
    return disputa.debate(MOTION, **{"format": "quick", "judge": False} | options)


def first_speaker(call):
    return call.speaker == "Ada" and "opening speech in" in call.prompt


@pytest.mark.parametrize("claim", ["Cars must go [9].", "Nitrogen dioxide fell by 40% [1][2]."])
def test_a_failed_citation_gets_one_repair_and_then_stays_marked(server, documents, cli, claim):
    server.script = lambda call: claim if first_speaker(call) else None
    run = quick(knowledge=documents)

    tries = list(filter(first_speaker, server.calls))
    assert len(tries) == 2
    assert "failed a check" in tries[1].prompt
    assert run.speeches[0].text == claim
    assert {citation.status for citation in run.speeches[0].citations} == {"unsupported"}
    assert "unsupported" in cli("show", run.id).out


def test_a_repair_that_passes_replaces_the_speech(server, documents):
    server.queue("Cars must go [9].", when=first_speaker)
    speech = quick(knowledge=documents).speeches[0]
    assert [citation.status for citation in speech.citations] == ["verified"]


def test_a_figure_without_a_citation_is_flagged(server, documents):
    server.queue(*["Nearly 73% of people want this."] * 2, when=first_speaker)
    assert "73%" in quick(knowledge=documents).speeches[0].flags[0]


def test_a_quoted_sentence_is_not_offered_while_others_are_left(server, documents):
    quotes = [speech.citations[0].quote for speech in quick(knowledge=documents).speeches]
    assert len(set(quotes)) == 4


def test_each_rebuttal_answers_an_open_point_of_the_other_side(server):
    run = disputa.debate(MOTION, judge=False)
    flow = {point.id: point for point in run.flow}
    rebuttals = [speech for speech in run.speeches if speech.stage == "rebuttal"]

    for speech in rebuttals:
        [point] = (flow[point_id] for point_id in speech.answers)
        assert (point.status, point.answered_by) == ("answered", [speech.n])
        assert point.side != speech.side
    assert {point.status for point in run.flow} == {"answered", "dropped", "open"}
    assert "Points not yet answered" in server.speeches[-1].prompt


def test_a_rebuttal_that_ignores_its_point_is_flagged(server):
    server.script = lambda call: "Whales sing at night." if "Answer point" in call.prompt else None
    run = quick()
    assert run.speeches[2].answers == []
    assert run.speeches[2].flags == [f"does not take up point {run.speeches[1].points[0].id}"]
    assert run.flow[1].status == "dropped"


def test_the_speaker_with_the_best_answer_goes_first(server, tmp_path):
    for name, text in {
        "sea": "Harbour dredging disturbs oyster beds along the coast.",
        "air": "Asthma admissions among children dropped when traffic left.",
    }.items():
        (tmp_path / f"{name}.txt").write_text(text)
    speakers = [
        {"name": "Sal", "side": "affirmative", "library": "sea"},
        {"name": "Aria", "side": "affirmative", "library": "air", "focus": "children's health"},
        {"name": "Nora", "side": "negative"},
    ]
    claim = "Asthma admissions among children have nothing to do with traffic."
    server.script = lambda call: claim if call.speaker == "Nora" else None
    libraries = {name: tmp_path / f"{name}.txt" for name in ("sea", "air")}
    run = disputa.debate(
        MOTION, speakers=speakers, libraries=libraries, order="evidence", rounds=1, judge=False
    )

    assert [s.speaker for s in run.speeches if s.stage == "rebuttal"] == ["Aria", "Sal", "Nora"]
    sources = {(s.speaker, c.source) for s in run.speeches for c in s.citations}
    assert sources == {("Sal", "sea.txt"), ("Aria", "air.txt")}
    assert all(
        "children's health" in call.prompt for call in server.speeches if call.speaker == "Aria"
    )


def test_lincoln_douglas_cross_examines_after_each_opening(server):
    run = disputa.debate(MOTION, format="lincoln-douglas", judge=False)
    assert [(speech.stage, speech.speaker) for speech in run.speeches[:6]] == [
        ("opening", "Ada"),
        ("cross_examination", "Nora"),
        ("cross_examination", "Ada"),
        ("opening", "Nora"),
        ("cross_examination", "Ada"),
        ("cross_examination", "Nora"),
    ]
    assert "Answer Nora's question" in server.speeches[2].prompt


def test_a_user_can_write_a_format(server):
    Path("duel.toml").write_text(
        '[[stages]]\nkind = "opening"\nname = "thesis"\nsides = ["negative"]\nspeakers = "first"\n'
        'tokens = 77\ninstructions = "Speak in rhyme."'
    )
    [speech] = disputa.debate(MOTION, format="duel.toml", judge=False).speeches
    assert (speech.stage, speech.speaker, server.calls[0].limit) == ("thesis", "Nora", 77)
    assert "Speak in rhyme." in server.calls[0].prompt

    Path("duel.toml").write_text('[[stages]]\nkind = "rebuttal"')
    with pytest.raises(disputa.UsageError, match="must be an opening"):
        disputa.debate(MOTION, format="duel.toml")


@pytest.mark.parametrize(
    ("motion", "target"),
    [
        ("This House would ban zoos", "zoos"),
        ("Should homework be abolished?", "homework"),
        ("This House regrets the rise of streaming", "the rise of streaming"),
        ("This House believes that eating meat is immoral", "eating meat"),
        ("Social media does more harm than good.", "Social media"),
        ("Eating meat is not immoral", None),
        ("The figure is wrong by a tenth", None),
        ("Zoos should not be banned", None),
        ("We should lift the ban on hunting", None),
    ],
)
def test_what_a_motion_bans_or_condemns(motion, target):
    assert target_of(motion) == target


def test_shorthand_is_spelled_out():
    assert spell_out("THW ban cars") == "This House would ban cars"
    assert (
        spell_out("As a parent, THBT THC is harmful")
        == "As a parent, This House believes that THC is harmful"
    )


@pytest.mark.parametrize(
    "motion",
    ["Städte sollten Autos verbieten", "Il faut interdire les voitures", "城市应该禁止汽车"],
)
def test_another_language_gets_no_english_first_words(server, motion):
    server.parameters = 10**9
    assert not is_english(motion)
    disputa.debate(motion, format="quick", judge=False)
    assert all(call.body["messages"][-1]["role"] == "user" for call in server.writing)
    assert all("language of the motion" in call.prompt for call in server.writing)


def test_a_small_model_is_led_to_a_sentence_that_helps_its_side(server, documents):
    def small_model(call):
        return f" {prose(call.prompt, 5).lower().replace('. ', '. And ')}" if call.speaker else None

    server.parameters, server.script = 10**9, small_model
    events = []
    run = quick(knowledge=documents, on_event=events.append)

    assert [speech.citations[0].source for speech in run.speeches] == ["air.md", "shops.txt"] * 2
    assert {speech.citations[0].status for speech in run.speeches} == {"verified"}
    assert run.speeches[1].text.startswith("I oppose the motion, for I am in favour of cars.")
    assert run.speeches[1].points[0].text in run.speeches[2].text
    for speech in run.speeches:
        tokens = [
            event.text for event in events if isinstance(event, Token) and event.n == speech.n
        ]
        assert "".join(tokens) == speech.text


def test_guidance_can_be_switched_off(server):
    server.parameters = 10**9
    write_settings('[debate]\nguidance = "off"')
    assert not quick().speeches[0].text.startswith("I ")


def test_a_fork_shares_the_turns_before_it_and_leaves_the_original(server, cli):
    original = disputa.debate(MOTION, rounds=1)
    fork = cli("fork", original.id, "--at", 9, "-m", "other", "--json").json

    assert fork["turns"][:8] == original.model_dump()["turns"][:8]
    assert {turn["model"] for turn in fork["turns"][8:] if turn["side"]} == {"other"}
    assert (len(fork["turns"]), fork["parent"]) == (len(original.turns), original.id)
    assert disputa.load(original.id) == original


def test_an_edited_speech_is_checked_and_answered(server, documents):
    original = quick(knowledge=documents)
    at = original.speeches[1].n
    server.calls.clear()
    fork = disputa.fork(original.id, at, text="Shopkeepers will lose 99% of their customers [1].")

    edited = fork.turns[at - 1]
    assert (edited.citations[0].status, edited.flags) == ("unsupported", ["edited by the user"])
    assert "Shopkeepers will lose" in server.speeches[0].prompt
    assert len(server.speeches) == 2


@pytest.mark.parametrize(
    "flags", [["--at", 0], ["--at", 99], ["--at", 1, "--text", "x"], ["--at", 3, "--text", " "]]
)
def test_a_bad_fork_starts_nothing(server, cli, flags):
    assert cli("fork", quick().id, *flags).code == 2
    assert len(cli("runs", "--json").json) == 1


def test_no_title_and_no_sources_own_reference_number_is_offered(server, documents):
    (documents / "air.md").write_text(
        "Cities Should Ban Cars From Their Centres: A Report.\n\n"
        "Closing the centre to cars cut nitrogen dioxide within a single year [12,14]."
    )
    quick(knowledge=documents)
    offered = server.speeches[0].prompt
    assert "within a single year." in offered
    assert "A Report" not in offered


def test_a_small_model_does_not_sign_its_speech(server):
    server.parameters = 10**9
    server.script = lambda call: call.speaker and f"{prose(call.prompt, 1)} {call.speaker}"
    assert [speech.text.endswith(f"{speech.speaker}.") for speech in quick().speeches] == [
        False
    ] * 4


def test_an_edited_speech_is_kept_as_it_was_typed(server, documents):
    original = quick(knowledge=documents)
    at, words = original.speeches[1].n, "The evidence is clear [E1].\n\nSources:\n- My diary, 2020"
    edited = disputa.fork(original.id, at, text=words).turns[at - 1]
    assert (edited.text, [each.marker for each in edited.citations]) == (words, [1])
