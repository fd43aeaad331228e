"""`disputa ask`, and the coach."""

import shutil
from pathlib import Path

import pytest

import disputa
from tests.fake_server import Say
from tests.judges import sides_by
from tests.support import MOTION

FACT = "The night bus carried 4,200 riders in its first month."
QUESTION = "How many riders did the night bus carry?"


@pytest.fixture
def run(server, documents):
    (documents / "bus.md").write_text(f"# Night bus\n\n{FACT}")
    return disputa.debate(MOTION, format="quick", knowledge=documents)


def answers(text, about="night bus"):
    def script(call):
        if "hold an answer" in call.prompt:
            return "yes" if about in call.prompt.rpartition("Text: ")[2] else "no"
        return text if "from these sources alone" in call.prompt else None

    return script


def test_an_answer_has_checked_citations_and_stays_with_the_run(run, server, cli):
    server.script = answers("The night bus carried 4,200 riders [1]. Everyone loved it.")
    asked = cli("ask", run.id, QUESTION, "--json").json

    assert (asked["answered"], "loved" in asked["answer"]) == (True, False)
    assert [(c["source"], c["support"]) for c in asked["citations"]] == [("bus.md", "supported")]
    stored = disputa.load(run.id)
    assert [each.answer for each in stored.questions] == [asked["answer"]]
    for ending in ("md", "html"):
        stored.export(f"run.{ending}")
        assert QUESTION in Path(f"run.{ending}").read_text(encoding="utf-8")
    assert QUESTION in cli("show", run.id).out
    assert cli("delete", run.id).code == 0


def test_a_false_answer_gives_way_to_the_source(run, server):
    server.script = answers("The night bus carried 9,900 riders [1].")
    assert disputa.ask(run, QUESTION).answer == f"“{FACT}” [1]"


def test_what_the_documents_do_not_tell_is_not_made_up(run, server, cli):
    server.script = answers("It cost a fortune [1].", about="nothing of the kind")
    result = cli("ask", run.id, "What did the tram cost?")

    assert "do not tell" in result.out
    assert not any("from these sources alone" in call.prompt for call in server.calls)
    assert not disputa.load(run.id).questions[0].answered


def test_a_question_about_the_run_is_answered_from_its_speeches(run, server):
    server.script = answers("Who knows.", about="Nora, of the negative, argued")
    asked = disputa.ask(run.id, "What did Nora argue?")
    assert asked.citations[0].source in {f"turn {s.n}" for s in run.speeches if s.speaker == "Nora"}


def test_documents_that_have_moved_are_missed_or_named_anew(run, server, cli, documents):
    server.script = answers("The night bus carried 4,200 riders [1].")
    moved = shutil.move(documents, "elsewhere")

    assert "the run alone answers" in cli("ask", run.id, QUESTION).err
    assert disputa.ask(run, QUESTION, knowledge=moved).answered


@pytest.mark.parametrize(("question", "message"), [(" ? ", "empty"), ("Why " * 300, "Shorten")])
def test_a_faulty_question_is_refused(run, cli, question, message):
    result = cli("ask", run.id, question)
    assert (result.code, message in result.err) == (2, True)


def test_a_person_gets_a_coachs_note_and_an_insult_is_no_point(server, documents, cli):
    insult = "You are a clueless liar about shops, trade and deliveries."
    slope = "Next they will forbid bicycles, and then walking itself."

    def coach(call):
        if "Which fault" in call.prompt:
            word = "slope" if slope in call.prompt else "none"
            return Say(word, probabilities={word: 1})
        return " shops depend on deliveries." if "You coach" in call.prompt else None

    run = disputa.debate(MOTION, format="quick", knowledge=documents, you=["negative"])
    server.script = sides_by("air", "shops", coach)
    run = disputa.resume(
        run.id, say=f"{insult} Small shops would lose passing weekend trade. {slope}"
    )
    server.script = coach
    run = disputa.resume(run.id, say="Penguins swim across cold oceans.")
    opening, rebuttal = (speech.coaching for speech in run.speeches if speech.side == "negative")

    assert [(slip.kind, slip.words) for slip in opening.slips] == [
        ("insult", insult),
        ("slippery slope", slope),
    ]
    card = next(card for card in run.cards if card.id == opening.card)
    assert opening.better_line == f"“{card.quote}” [1] Shops depend on deliveries."
    assert "Small shops" in opening.landed[0]
    assert opening.unanswered == []
    assert run.speeches[0].points[0] in rebuttal.unanswered
    assert "liar" not in run.verdict.model_dump_json(exclude={"failed_claims"})
    assert f"Coach · Insult: “{insult}”" in cli("show", run.id).out
    assert all(speech.coaching is None for speech in run.speeches if speech.side == "affirmative")


def test_the_coach_asks_about_a_false_cause_where_a_sentence_infers(server):
    inference = "Towns with trams are richer, so trams will make us rich."
    server.script = lambda call: "yes" if "Which fallacy" in call.prompt else None
    run = disputa.debate(MOTION, format="quick", you=["affirmative"])
    run = disputa.resume(run.id, say=f"Cars foul the air. {inference}")
    assert [(slip.kind, slip.words) for slip in run.speeches[0].coaching.slips] == [
        ("correlation taken for cause", inference)
    ]
