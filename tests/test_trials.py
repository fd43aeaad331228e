"""A trial counts through what it found, and on what it tested."""

import pytest

import disputa
from disputa.checking.results import contrasted, found_no_effect
from disputa.options.motions import is_open
from disputa.records.turns import Passage
from disputa.research.trials import is_procedure, of_something_else

TRIALS = {
    "yard.md": ("playground markings", "Playground markings increased vigorous play (VP)."),
    "pitch.md": ("football", "Football reduced the blood pressure of the children."),
    "pool.md": ("swimming", "Swimming improved the lungs of the children."),
}


@pytest.fixture
def trials(tmp_path):
    (folder := tmp_path / "trials").mkdir()
    for name, (thing, result) in TRIALS.items():
        (folder / name).write_text(
            f"# A trial of {thing} in schools\n\n"
            f"## Participants\n\nEach school received £20,000 for its {thing} last year.\n\n"
            f"## Results\n\n{result} After a year of {thing}, VP was higher by 12% in the schools."
        )
    return folder


@pytest.mark.parametrize(
    ("title", "section", "sentence", "expected"),
    [
        ("A trial", "Participants", "Each school received £20,000.", True),
        ("A trial", "Results", "Adjustment for age made no difference.", True),
        ("A trial", "Conclusions", "Component: Daily mile; Content: A route outside.", True),
        ("A trial", "Physical fitness", "Sprints improved by 4%.", False),
        ("A trial", "Discussion", "Schools have little time for games.", False),
        ("The council's budget", "Participants", "Each school received £20,000.", False),
    ],
)
def test_how_a_trial_was_run_is_no_evidence(title, section, sentence, expected):
    passage = Passage(id="1", source="a.md", text=sentence, score=0, title=title, section=section)
    assert is_procedure(sentence, passage) == expected


@pytest.mark.parametrize(
    ("sentence", "nil"),
    [
        ("Positive but non-significant effects were found.", [True]),
        ("Speed rose (p<0.05), but these changes were not significantly different.", [True]),
        ("Sitting fell significantly, but changes in exercise were negligible.", [False, True]),
    ],
)
def test_an_effect_that_is_not_significant_is_none(sentence, nil):
    assert [found_no_effect(part) for part in contrasted(sentence)] == nil


def test_other_trials_are_set_aside_only_where_the_motion_names_one(server, trials):
    library = disputa.Library(trials)
    library.update()
    named = of_something_else(library, "We should paint playground markings for children")
    assert sorted(named) == ["pitch.md", "pool.md"]
    assert of_something_else(library, "Schools should do more for exercise") == []


def test_a_brief_keeps_to_its_trial_and_spells_out_its_abbreviations(server, trials, cli):
    motion = "We should paint playground markings"
    run = disputa.debate(motion, format="quick", knowledge=trials, winner=True)
    assert {card.source for card in run.cards} == {"yard.md"}
    assert not any("£20,000" in card.quote for card in run.cards)
    shown = " ".join(cli("show", run.id).out.split())
    assert "pitch.md (a trial of another thing or outcome)" in shown
    assert "Abbreviations - VP: vigorous play" in shown


NIL = "There was no significant difference in the swimmers' weight after a year."


@pytest.fixture
def brief(server, trials, cli):
    """With a model that goes by shared words."""
    with (trials / "pool.md").open("a") as report:
        report.write(f" {NIL}")

    def ask(question, thing, outcome, read=lambda answer: answer):
        def script(call):
            if call.prompt.startswith("Name what the question"):
                return f'Proposal: "{thing}"\nOutcome: "{outcome}"'
            if call.prompt.startswith("Study: "):
                study, asked, _ = call.prompt.split('"', 2)
                return read("yes" if asked in study.lower() else "no")
            return None

        server.script = script
        run = disputa.debate(question, format="quick", knowledge=trials, winner=True)
        return run, " ".join(cli("show", run.id).out.split()).partition("The answer ")[2]

    return ask


def test_the_result_on_the_outcome_asked_outweighs_other_good_news(brief):
    run, shown = brief("Will swimming reduce pupils' weight?", "swimming", "reduce pupils' weight")
    assert [(card.side, card.quote) for card in run.cards if card.outcome] == [("negative", NIL)]
    assert (run.verdict.winner, run.verdict.clashes[0].topic) == ("negative", "Weight")
    assert "The one trial cited on “weight” found no significant effect." in shown
    assert "Confidence: moderate. C1. Weight" in shown
    assert "C2." not in shown
    assert "For (A" not in shown
    assert "VP was higher" in shown.partition("Also in the documents")[2]

    for outcome in ("improve their lungs", "lungs of our juniors", "our juniors' lungs"):
        run, _ = brief(f"Is swimming good for {outcome}?", "swimming", outcome)
        assert run.verdict.answer.endswith("cited on “lungs” found an effect.")


@pytest.mark.parametrize(
    ("thing", "outcome", "lack"),
    [
        ("swimming", "exam marks", "no result on “exam marks”"),
        ("chess", "weight", "no finished trial of “chess” for “weight”"),
        ("dance", "weight", "no finished trial of “dance” for “weight”"),
    ],
)
def test_the_documents_cannot_tell_what_no_trial_tested(brief, trials, thing, outcome, lack):
    (trials / "plan.md").write_text(
        "# Dance: study protocol for a trial\n\n## Methods\n\nWe will test dance on weight."
    )
    run, shown = brief(f"Will {thing} help with {outcome}?", thing, outcome)
    assert run.verdict.answer == f"No answer was found. The documents seem to have {lack}."
    assert (run.verdict.winner, run.verdict.decision.undecided) == ("undecided", "missing")
    assert "C1." not in shown


@pytest.mark.parametrize(
    ("result", "outcome", "said"),
    [
        ("Stress was lower in the swimmers by 2% (P = 0.40).", "stress", "no significant effect"),
        (
            "Stress fell by 9% in the pool, but sleep changes were negligible.",
            "stress",
            "an effect",
        ),
    ],
)
def test_the_answer_tells_of_the_very_result_that_decided(brief, trials, result, outcome, said):
    with (trials / "pool.md").open("a") as report:
        report.write(f" {result}")
    run, _ = brief(f"Will swimming cut {outcome}?", "swimming", outcome)
    assert run.verdict.answer.endswith(f"cited on “{outcome}” found {said}.")
    assert run.verdict.winner == ("affirmative" if said == "an effect" else "negative")
    assert "cited on" not in disputa.judge(run, weigh={"C1": 0}).verdict.answer


def test_a_result_that_names_the_outcome_needs_no_models_word(brief):
    outcome = "weight compared to walking"
    run, _ = brief(f"Is swimming better for {outcome}?", "swimming", outcome)
    assert [card.quote for card in run.cards if card.outcome] == [NIL]


@pytest.mark.parametrize(
    ("question", "outcome"),
    [
        ("Will swimming bring that down?", "down"),
        ("Will swimming bring the same benefit?", "same benefit"),
        ("Will swimming help?", "exam marks"),
        ("Should we ban swimming for their exam marks?", "exam marks"),
    ],
)
def test_an_outcome_that_cannot_be_trusted_is_not_called_missing(brief, question, outcome):
    run, _ = brief(question, "swimming", outcome)
    assert "No answer" not in run.verdict.answer


def test_what_is_lacking_goes_with_its_question_into_a_fork_and_an_export(brief, cli):
    run, _ = brief("Will swimming help with exam marks?", "swimming", "exam marks")
    cli("export", run.id, "-o", "run.json")
    for again in (disputa.judge("run.json", winner=True), disputa.fork(run.id, at=3)):
        assert again.verdict.answer == run.verdict.answer
    assert "No answer" not in disputa.judge(run, motion="Is swimming fun?").verdict.answer


def test_nothing_is_called_missing_on_a_guess(brief, trials):
    asked = "Will chess help with weight?", "chess", "weight"
    run, _ = brief(*asked, read=lambda answer: "Hmm.")
    assert run.settings["searched"]["lack"] is None
    # A document that is no trial was not asked about, and may tell.
    (trials / "report.md").write_text("# Our year\n\nThe chess club lost no weight at all.")
    run, _ = brief(*asked)
    assert run.settings["searched"]["lack"] is None


def test_a_motion_that_no_trial_tested_is_still_argued_and_decided(brief):
    run, _ = brief("This house would teach chess", "chess", "none")
    assert run.settings["searched"]["lack"] == "no finished trial of “chess”"
    assert run.cards
    assert run.verdict.decision.undecided != "missing"


def test_a_claim_is_checked_against_the_sources_abbreviations_spelt_out(server, trials):
    run = disputa.check("Vigorous play was higher by 12% with markings.", knowledge=trials)
    assert any("vigorous play was higher" in call.prompt for call in server.calls)
    assert "VP was higher" in run.claims[0].quote


def test_a_stray_end_of_reasoning_does_not_undo_an_answer_that_was_begun_for_the_model(brief):
    run, _ = brief("Will swimming cut weight?", "swimming", 'weight"\n\n</think>\nQuestion: "Why')
    assert [card.quote for card in run.cards if card.outcome] == [NIL]


def test_a_card_spells_out_its_quotes_abbreviations(server, trials):
    run = disputa.case("We should paint playground markings", "affirmative", knowledge=trials)
    [card] = (card for card in run.cards if "VP was higher" in card.quote)
    assert "vigorous play was higher" in card.claim


def test_a_result_on_a_whole_programme_is_none_on_one_part(brief, trials):
    parts = "The multi-component programme added a diet and lessons to the swimming."
    with (trials / "pool.md").open("a") as report:
        report.write(f" {parts}")
    run, shown = brief("Is swimming good for their lungs?", "swimming", "lungs")
    assert run.verdict.answer.endswith("a programme of several parts, and for no one part.")
    assert run.verdict.confidence == "low"
    assert parts in shown.partition("What the documents leave open")[2]

    run, _ = brief("Is swimming on its own good for their lungs?", "swimming", "lungs")
    assert "no trial of “swimming” alone" in run.verdict.answer
    assert run.verdict.winner == "undecided"


@pytest.mark.parametrize(
    ("sentence", "size"),
    [
        ("We took 546 Danish 5th grade schoolchildren.", "546 Danish 5th grade schoolchildren"),
        ("We waited for 12 weeks in the schools.", None),
        ("In 2019 we recruited children to a 12 week programme helping pupils.", None),
        ("They swam for 30 minutes with older pupils.", None),
    ],
)
def test_a_brief_gives_the_size_of_its_trial(brief, trials, sentence, size):
    report = trials / "pool.md"
    report.write_text(report.read_text().replace("last year.", f"last year. {sentence}"))
    _, shown = brief("Will swimming cut weight?", "swimming", "weight")
    assert shown.partition("Size: ")[2].partition("”")[0] == (f"“{size}" if size else "")


@pytest.mark.parametrize("outcome", ["weight", "exam marks"])
def test_reasons_are_not_compared_where_the_trials_decide(brief, outcome):
    run, _ = brief(f"Will swimming help with {outcome}?", "swimming", outcome)
    assert run.verdict.settled
    assert run.verdict.clashes
    assert not any(clash.comparisons for clash in run.verdict.clashes)


def test_a_verdict_that_a_reader_unsettles_says_that_no_reasons_were_compared(brief):
    run, _ = brief("Will swimming help with weight?", "swimming", "weight")
    assert "did not compare" not in " ".join(run.verdict.notes)
    assert "did not compare" in " ".join(disputa.judge(run, weigh={"C1": 0}).verdict.notes)


def test_a_problem_of_many_sides_is_no_programme_of_several_parts(brief, trials):
    with (trials / "pool.md").open("a") as report:
        report.write(" Poor breathing is a multifaceted problem among the young.")
    run, _ = brief("Is swimming good for their lungs?", "swimming", "lungs")
    assert "several parts" not in run.verdict.answer


def test_a_short_word_of_the_question_vouches_for_no_longer_one(brief):
    run, _ = brief("Will more PE cut weight?", "pedometers", "weight")
    assert run.settings["searched"]["lack"] is None


def test_a_result_on_one_of_two_outcomes_says_nothing_of_the_other(brief):
    asked = "weight and exam marks"
    run, shown = brief(f"Will swimming help with {asked}?", "swimming", asked)
    assert "cited on “weight” found no significant effect" in run.verdict.answer
    assert "No result was found on “exam marks”." in shown

    run, shown = brief("Will swimming help with lungs and weight?", "swimming", "lungs and weight")
    assert "“lungs” found an effect" in run.verdict.answer
    assert "“weight” found no significant effect" in run.verdict.answer
    assert "No result" not in shown


@pytest.mark.parametrize(
    ("motion", "expected"),
    [
        ("We can pay for one, swimming or football: which should it be?", True),
        ("How much swimming is enough?", True),
        ("When should lessons begin?", True),
        ("Which is better, phonics vs. whole words, by 0.2 SD?", True),
        ("What do you think: should we ban phones?", False),
        ("WHO guidelines should be binding?", False),
        ("What we did worked. Should we go on?", False),
        ("When pupils swim, do they get fitter?", False),
        ("Whatever it costs, should we build a pool?", False),
        ("What we spend on the pool, is it worth it?", False),
        ("Should we build a pool, and what would it do?", False),
        ("What matters most is that pupils swim.", False),
    ],
)
def test_an_open_question_is_known_by_what_it_first_asks(motion, expected):
    assert is_open(motion) == expected


def test_an_open_question_gets_what_each_trial_found_and_no_yes_or_no(brief, trials, cli):
    pitch = trials / "pitch.md"
    pitch.write_text(pitch.read_text().replace("pressure of the children", "pressure by 3 mm Hg"))
    question = "Which is better for them, swimming or football?"
    run, shown = brief(question, "swimming", "better")
    assert run.verdict.winner == "undecided"
    assert shown.startswith("No answer is given. A debate can only say yes or no")
    assert "pitch.md" in (references := shown.partition("References")[2])
    assert "pool.md" in references
    assert "went unused" not in shown

    result = cli("debate", question, "--no-rag", "--format", "quick", "--winner")
    assert "ask about one choice at a time" in " ".join(result.err.split())
    assert "the answer is" not in result.out
