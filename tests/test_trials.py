"""A trial counts through what it found, and on what it tested."""

import pytest

import disputa
from disputa.checking.results import found_no_effect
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


def test_an_effect_that_is_not_significant_is_none():
    assert found_no_effect("Positive but non-significant effects were found.")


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
    assert "pitch.md (a trial of something else)" in shown
    assert "Abbreviations - VP: vigorous play" in shown
