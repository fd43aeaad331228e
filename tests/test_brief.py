"""The brief in every form, and a reader's contest of it."""

import html
import re
from pathlib import Path

import docx
import pytest

import disputa
from tests.judges import exported, likes, sides_by, speech
from tests.support import MOTION

ASTHMA = "Asthma attacks fell by 20% after the closure."
CLOSED = "Nine shops closed within the first winter."
INVENTED = "Shops would lose $70 billion."
STUDY = {"title": "Air and health", "authors": ["Lee"], "year": 2021, "page": 4}
TURNS = [
    speech("affirmative", "Clean air is golden for children.", ASTHMA, "air.pdf", **STUDY),
    speech("negative", f"Shops would lose their weekend trade. {INVENTED}", CLOSED, "trade.md"),
]


@pytest.fixture
def run(server):
    server.script = sides_by("air|asthma", "shops", likes("golden", 0.9))
    return disputa.judge(exported(TURNS), winner=True)


def text_of(run, ending, cli):
    if ending == "terminal":
        shown = cli("show", run.id).out
        return shown[shown.index("The answer") :]
    run.export(path := Path(f"brief.{ending}"))
    if ending == "docx":
        return "\n".join(each.text for each in docx.Document(str(path)).paragraphs)
    text = path.read_text(encoding="utf-8")
    return (
        html.unescape(re.sub(r"(?s)<head>.*</head>|<[^>]+>", "", text))
        if ending == "html"
        else text
    )


@pytest.mark.parametrize("ending", ["terminal", "md", "html", "docx"])
def test_every_form_has_the_same_brief_first_and_no_point_twice(run, cli, ending):
    brief, _, appendix = text_of(run, ending, cli).partition("Appendix")
    parts = [
        run.verdict.answer,
        "Striking card A1 would decide it against the motion.",
        "C1. Health",
        ASTHMA,
        "Air and health (2021), p. 4 [1]",
        "C2. Trade",
        CLOSED,
        "Claims that failed their check",
        INVENTED,
        "Lee (2021). Air and health. air.pdf",
    ]

    assert [brief.count(part) for part in parts] == [1] * len(parts)
    assert sorted(parts, key=brief.index) == parts
    assert ("golden" in appendix) == (ending != "terminal")


def test_word_has_real_headings_and_links_to_its_references(run):
    run.export("brief.docx")
    document = docx.Document("brief.docx")
    styles = {each.text: each.style.name for each in document.paragraphs}
    links = [link.fragment for each in document.paragraphs for link in each.hyperlinks]

    assert (styles[MOTION], styles["References"]) == ("Title", "Heading 1")
    assert styles["Lee (2021). Air and health. air.pdf"] == "List Number"
    assert links == document.element.xpath("//w:bookmarkStart/@w:name") != []


def test_hostile_words_stay_text_in_every_export(server):
    server.script = sides_by("air", "shops")
    words = (
        "Clean air helps <img src=x onerror=alert(1)> children \x00\x1b\uffff [today](http://x)."
    )
    run = disputa.judge(exported([speech("affirmative", words, words, "<b>.md"), TURNS[1]]))
    for ending in ("html", "md", "docx"):
        run.export(f"brief.{ending}")

    assert "<img" not in Path("brief.html").read_text(encoding="utf-8")
    assert not re.search(r"(?<!\\)<|\]\(", Path("brief.md").read_text(encoding="utf-8"))
    assert any("<img src=x" in each.text for each in docx.Document("brief.docx").paragraphs)


def test_a_markdown_export_is_judged_to_the_same_result(run):
    run.export("brief.md")
    assert disputa.judge("brief.md", winner=True).verdict.decision == run.verdict.decision


def test_unused_documents_are_named(server, documents):
    (documents / "cooking.md").write_text("Simmer the lentils gently until they are tender.")
    run = disputa.debate(MOTION, format="quick", knowledge=documents)

    assert "cooking.md" not in {card.source for card in run.cards}
    assert "cooking.md" in run.verdict.gaps[-1]
    assert disputa.judge(run).verdict.gaps == run.verdict.gaps


def test_a_document_whose_only_card_does_not_count_went_unused(server, documents):
    run = disputa.debate(MOTION, format="quick", knowledge=documents)
    struck = disputa.judge(run, strike=[c.id for c in run.cards if c.source == "shops.txt"])

    assert "shops.txt" not in " ".join(run.verdict.gaps)
    assert struck.verdict.gaps[-1] == "1 of 2 documents went unused: shops.txt."


def test_a_card_is_struck_with_no_model_call_in_a_new_run(run, server, cli):
    calls = len(server.calls)
    again = cli("judge", run.id, "--strike", "a1", "--json").json

    assert (run.verdict.winner, again["verdict"]["winner"]) == ("affirmative", "negative")
    assert (again["parent"], again["status"], again["usage"]["calls"]) == (run.id, "done", 0)
    assert len(server.calls) == calls
    assert disputa.load(run.id).verdict == run.verdict
    brief = text_of(disputa.load(again["id"]), "terminal", cli)
    assert "A reader struck A1." in brief
    assert ASTHMA not in brief


def test_weights_turn_a_verdict_and_changes_add_up(run, cli):
    light = disputa.judge(run, weigh={"C1": 1})
    both = cli("judge", light.id, "--strike", "N1", "--weigh", "C2=3", "--json").json["verdict"]

    assert light.verdict.winner == "negative"
    assert (both["winner"], both["struck"], both["reweighed"]) == (
        "affirmative",
        ["N1"],
        ["C1", "C2"],
    )
    assert disputa.judge(light, weigh={"C1": 3}).verdict.decision == run.verdict.decision


def test_what_the_verdict_says_would_turn_it_does(run):
    change = run.verdict.turns_on
    assert disputa.judge(run, strike=change.card).verdict.winner == change.winner
    unsure = disputa.judge(run, strike=["A1", "N1"], weigh={"C1": 0, "C2": 0}).verdict
    assert (unsure.winner, unsure.decision.undecided) == ("undecided", "missing")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--strike", "A9"], "Name one of: A1, N1"),
        (["--weigh", "C7=1"], "Name one of: C1, C2"),
        (["--weigh", "C1"], "as in C2=5"),
        (["--weigh", "C1=6"], "from 0 to 5"),
        (["--weigh", "C1=nan"], "from 0 to 5"),
        (["--strike", "A1", "-m", "other"], "take no model"),
    ],
)
def test_a_faulty_contest_says_what_to_do_and_stores_nothing(run, cli, flags, message):
    result = cli("judge", run.id, *flags)
    assert (result.code, message in result.err) == (2, True)
    assert len(disputa.list_runs()) == 1


def test_a_run_without_clashes_must_be_judged_first(server):
    run = disputa.debate(MOTION, format="quick", judge=False)
    with pytest.raises(disputa.UsageError, match=f"disputa judge {run.id} --winner"):
        disputa.judge(run, strike="A1")


@pytest.mark.parametrize("has_evidence", [True, False])
def test_an_unsourced_reason_is_quoted_only_for_a_side_with_no_evidence(server, cli, has_evidence):
    server.script = sides_by("air|asthma|walkers", "shops")
    reason = "Walkers spend freely in every shop."
    first = TURNS[0] if has_evidence else speech("affirmative", "Clean air is golden for children.")
    run = disputa.judge(exported([first, TURNS[1], speech("affirmative", reason)]))

    assert (reason in text_of(run, "terminal", cli)) != has_evidence


def test_a_study_is_given_with_its_null_result_and_its_own_limit(server, documents, cli):
    gain = "Asthma attacks fell by 20% in streets where cars were banned."
    size = "We followed 1,240 children for the whole of a year."
    null = "There was no difference in hay fever between the streets."
    limit = "The streets were not randomized, so other causes cannot be ruled out."
    others = "Previous studies had no control group, and so told us little."
    parts = ["# Cars and lungs", "## Results", size, gain, null, "## Limitations", others, limit]
    (documents / "air.md").write_text("\n\n".join(parts))
    (documents / "plan.md").write_text("# Lentils: protocol for a trial\n\nWe will simmer them.")
    run = disputa.debate(MOTION, format="quick", knowledge=documents)
    brief = " ".join(text_of(run, "terminal", cli).split())

    assert [brief.count(part) for part in (gain, null, limit, others)] == [1, 1, 1, 0]
    assert brief.index("What the documents leave open") < brief.index(limit)
    assert "air.md. Size: “1,240 children”" in brief
    assert "plan.md (a plan for a study, with no results)" in brief
    assert limit in " ".join(text_of(disputa.judge(run), "terminal", cli).split())


def test_a_plan_that_is_quoted_is_named_as_one(server, documents):
    air = (documents / "air.md").read_text()
    (documents / "air.md").write_text(f"# Cars and lungs: protocol for a trial\n\n{air}")
    run = disputa.debate(MOTION, format="quick", knowledge=documents)
    assert "air.md" in {card.source for card in run.cards}
    assert any(gap.startswith("air.md only plans a study") for gap in run.verdict.gaps)


def test_a_quote_too_short_to_stand_alone_has_the_sentence_before_it(server, cli):
    server.script = sides_by("air|asthma", "shops")
    passage = f"The ban began in May. {CLOSED} Rents held."
    against = speech("negative", "Shops would lose their trade.", CLOSED, passage=passage)
    run = disputa.judge(exported([TURNS[0], against]))

    assert f"“The ban began in May. {CLOSED}”" in " ".join(text_of(run, "terminal", cli).split())
