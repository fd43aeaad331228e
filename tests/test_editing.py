"""A revision is a set of checked edits, and the rest of a draft stays as it was."""

import json
import os
import re
from pathlib import Path

import docx
import pytest

import disputa
from disputa.refining.gaps import with_gaps
from disputa.reports.changed_text import changed_text
from disputa.reports.refinement import conclusions
from tests.fake_server import prose

MEMO = """# Depot memo

The depot opened in 2019.  It is a fact that the yard are  too small.

| Site | Opens |
|---|---|
| North | 4 May |

```python
rates[0] = 5  # the yard
```

## Advice

Do not allow night deliveries. See [the plan](https://example.org/plan) for the route."""
NOTES = '- "the yard are": grammar\n- Missing: a summary\n- Disagree: nights are quieter'


def edit(old, new, note=1):
    return f'<edit note="{note}"><old>{old}</old><new>{new}</new></edit>'


def revised(server, edits, notes=NOTES, verdict="safe", draft=MEMO, **options):
    def script(call):
        if "<complete>" in call.prompt:
            return f"<comments>{notes}</comments><complete>5</complete>"
        if "<edit note=" in call.prompt:
            return edits
        if "whether it is safe" in call.prompt:
            return json.dumps(dict.fromkeys(call.schema["properties"], verdict))
        if "A or B" in call.prompt:
            return "B" if f"Text A:\n{draft}\n\nText B" in call.prompt else "A"
        return None

    server.script = script
    return disputa.refine("A memo.", "a", draft=draft, rounds=3, **options)


def test_only_the_words_of_an_edit_change(server, cli):
    run = revised(server, edit("It is a fact that the yard are too small.", "The yard is small."))
    [document] = run.documents
    expected = MEMO.replace("It is a fact that the yard are  too small.", "The yard is small.")

    assert Path(document.best_version.file).read_text() == f"{expected}\n"
    assert [each.note for each in document.best_version.kept] == ['"the yard are": grammar']
    assert not any("nights are quieter" in c.prompt for c in server.calls if "<edit" in c.prompt)
    changed, _, left = " ".join(cli("show", run.id).out.split()).partition("needs a person")
    assert "→ “The yard is small.”" in changed
    assert "Disagree: nights are quieter" in left
    assert "Missing: a summary" in left


@pytest.mark.parametrize(
    ("edits", "reason"),
    [
        (edit("Do not allow", "Allow"), "position"),
        (edit("Do not allow night deliveries.", ""), "position"),
        (edit("2019", "2021"), "figure 2021 has no source"),
        (edit("opened in 2019", "opened"), "drops 2019"),
        (edit("too small", "too small, says Harwick"), "Harwick has no source"),
        (edit("4 May", "4 June"), "table"),
        (edit("rates[0]", "rates[n]"), "code"),
        (edit("## Advice", "## What to do"), "heading"),
        (edit("[the plan](https://example.org/plan)", "the plan"), "link"),
        (edit("too small.", "too small.\n```"), "markup open"),
        (edit("too small.", "too small. Critique accepted."), "talks about"),
        (edit("words that are not there", "others"), "not in one place"),
        (edit("the", "a", note=2), "not in one place"),
    ],
)
def test_code_refuses_a_harmful_edit(server, edits, reason):
    [document] = revised(server, edits).documents
    assert reason in document.versions[1].edits[0].refused
    assert (document.versions[1].text, document.best) == (MEMO, 1)


@pytest.mark.parametrize("verdict", ["invents", "turns", "loses", "no idea"])
def test_an_edit_that_the_checker_does_not_pass_is_not_kept(server, verdict):
    run = revised(server, edit("too small", "too small, which caused a crash"), verdict=verdict)
    assert run.documents[0].versions[1].text == MEMO


@pytest.mark.parametrize("reply", [edit("too small", "tiny", note=9), "Critique 1: **Accepted**"])
def test_a_reply_with_no_edit_for_a_note_changes_nothing(server, reply):
    version = revised(server, reply).documents[0].versions[1]
    assert (version.text, version.flags[-1]) == (MEMO, "unchanged")
    assert sum("<edit note=" in call.prompt for call in server.calls) == 2


def test_a_note_on_a_heading_lets_it_change(server):
    run = revised(server, edit("Advice", "What to do"), notes='- "Advice": vague')
    assert run.documents[0].best_version.text == MEMO.replace("Advice", "What to do")


def test_a_critic_can_ask_for_a_section_and_for_another_order(server):
    summary = "## Summary\n\nThe yard is small."
    added = f'<add note="2"><after>too small.</after><new>{summary}</new></add>'
    moved = '<move note="1"><old>## Advice</old><after># Depot memo</after></move>'
    run = revised(server, moved + added, notes="Order: advice first\nMissing: a summary")
    title, facts, table, code, heading, advice = MEMO.split("\n\n")
    expected = [title, heading, advice, facts, summary, table, code]
    assert run.documents[0].best_version.text == "\n\n".join(expected)


@pytest.mark.parametrize(("figure", "kept"), [("12%", True), ("45%", False)])
def test_the_checks_findings_go_first_and_a_correction_must_hold(server, figure, kept):
    Path("sources").mkdir()
    Path("sources/air.txt").write_text("Closing the centre cut nitrogen dioxide by 12%.")
    draft = "Closing the centre cut nitrogen dioxide by 30%."
    run = revised(server, edit("30%", figure), "Thin.", draft=draft, knowledge="sources")
    [document], [asked] = run.documents, [c for c in server.calls if "<edit note=" in c.prompt]

    assert re.search(r"^1\. .*30%.*says: “Closing .* by 12%.”\n2\. Thin", asked.prompt, re.M)
    assert document.best_version.text == (draft.replace("30%", "12%") if kept else draft)
    assert any("12%" in point for point in document.open_points) != kept


@pytest.mark.parametrize(
    ("sentence", "same", "kept"),
    [
        ("The yard is too small.", "yes", True),
        ("The yard is too small.", "no", False),
        ("The yard is not too small.", "yes", False),
        ("The yard is too small:", "yes", False),
        ("The cramped yard caused several serious lorry crashes.", "yes", False),
    ],
)
def test_a_small_model_edits_a_sentence_at_a_time_and_once(server, sentence, same, kept):
    def script(call):
        if call.prompt.startswith("Proofread"):
            return "error" if "yard are" in call.prompt else "fine"
        if call.prompt.startswith("Edit the sentence"):
            return sentence
        return same if call.prompt.startswith("Does the edited") else None

    server.parameters, server.script = 3 * 10**9, script
    last = disputa.refine("A memo.", "a", draft=MEMO, rounds=5).documents[0].versions[-1]
    old = "It is a fact that the yard are  too small."
    assert last.text == (MEMO.replace(old, sentence) if kept else MEMO)
    assert sum(call.prompt.startswith("Edit the sentence") for call in server.calls) == 1


def test_a_first_draft_has_gaps_for_what_it_was_never_told(server, cli):
    text = (
        "## 1. Plan\n\nIt has 40 beds, and cost £2 million. A study found that guests sleep well."
    )
    server.queue(f"{text}\n\n`beds = 7`")
    run = disputa.refine("A hostel with 40 beds.", "a", rounds=1)

    assert run.documents[0].versions[0].text == (
        "## 1. Plan\n\nIt has 40 beds, and cost [To add: figure]. "
        "[To confirm: A study found that guests sleep well.]\n\n`beds = 7`"
    )
    shown = cli("show", run.id).out
    assert ("Fill in [To add: figure]" in shown, "Not judged:" in shown) == (True, True)
    assert "Best:" not in shown


def test_the_result_goes_to_word_and_comes_back_as_a_draft(server, cli):
    draft = f"{MEMO}\n\n- **One** <b>thing</b>\n- [Bad](javascript:alert(1))"
    disputa.refine("A memo.", "a", draft=draft, rounds=1).export("memo.docx")
    word = docx.Document("memo.docx")
    assert [cell.text for cell in word.tables[0].rows[1].cells] == ["North", "4 May"]
    assert [r.target_ref for r in word.part.rels.values() if r.is_external] == [
        "https://example.org/plan"
    ]

    run = cli("refine", "-m", "a", "--draft", "memo.docx", "-r", 1, "--json").json
    [version] = run["documents"][0]["versions"]
    for part in ("## Advice", "| North | 4 May |", "(https://example.org/plan)", "- **One** <b>"):
        assert part in version["text"]
    assert Path(version["file"]).name.startswith("memo-a-")


def test_a_finished_refinement_keeps_little_beyond_its_text(server):
    run = disputa.refine("A memo.", "a", draft=prose(1, 100), rounds=20)
    kept = sum(path.stat().st_size for path in Path(os.environ["DISPUTA_HOME"]).rglob("*.sqlite*"))
    assert kept < 5 * len(run.model_dump_json())


@pytest.mark.parametrize(
    ("draft", "noted", "old", "new", "result"),
    [
        ("```\nmake a\nmake b\n```", "make a", "make a\nmake b", "make all", None),
        ("```\nmake a\nmake b\n```", "make a", "make a", "make c", "```\nmake c\nmake b\n```"),
        ("See [the plan](http://a.org/x).", "the plan", "a.org/x", "a.org/y", None),
        ("| a | b |\n|---|---|\n| old pumps | c |", "old pumps", "old pumps", "old\npumps", None),
        ("## Plan\n\nWe plan to go.", "plan", "Plan", "Aim", None),
        (
            "1. Open it.\n2. Just relax.\n3. Shut it.",
            "relax",
            "Just relax.",
            "",
            "1. Open it.\n3. Shut it.",
        ),
    ],
)
def test_a_note_unlocks_only_the_thing_that_it_is_on(server, draft, noted, old, new, result):
    run = revised(server, edit(old, new), f'- "{noted}": poor', draft=draft)
    assert run.documents[0].versions[1].text == (result or draft)


def test_a_cut_is_shown_without_harm_to_the_markdown_around_it(server):
    draft = "Needless.\n\n# Head\n\n| a | b |\n|---|---|\n| c | d |\n\nPadding."
    run = revised(server, edit("Needless.", "") + edit("Padding.", ""), "Too long.", draft=draft)
    html = changed_text(run.documents[0])
    for part in ("<del>Needless.", "<h1>Head</h1>", "<td>d</td>", "<del>Padding."):
        assert part in html


def test_only_the_new_words_of_a_change_are_marked(server):
    old = "It is a fact that the yard are too small."
    run = revised(server, edit(old, "It is a fact that the yard is too small."))
    html = changed_text(run.documents[0])
    assert re.findall("<ins>(.*?)</ins>", html) == ["is "]
    assert html.count("why-changed") == 1


def test_a_persons_own_references_are_not_ours(server):
    Path("air.txt").write_text("Closing the centre cut nitrogen dioxide by 12%.")
    draft = "Closing the centre cut nitrogen dioxide by 12% [7]."
    [document] = disputa.refine(
        "A memo.", "a", draft=draft, rounds=1, knowledge="air.txt"
    ).documents
    assert [claim.support for claim in document.versions[0].claims] == ["supported"]
    assert document.open_points == []


def test_numbers_that_name_things_are_no_gaps():
    text = "Use Python 3.12, as in section 2.1, by 10:30."
    assert with_gaps(text, "")[0] == "Use Python 3.12, as in section 2.1, by [To add: figure]."


@pytest.mark.parametrize(
    ("correction", "kept"),
    [
        ("Closing the centre cut nitrogen dioxide by 12%, the council found.", True),
        ("Nitrogen was cut by 12%.", False),
    ],
)
def test_a_small_models_correction_keeps_the_rest_of_its_sentence(server, correction, kept):
    Path("air.txt").write_text("The council found: closing the centre cut nitrogen dioxide by 12%.")
    draft = "Closing the centre did not cut nitrogen dioxide by 12%, the council found."
    server.parameters = 3 * 10**9
    server.script = lambda call: correction if call.prompt.startswith("Each sentence") else None
    run = disputa.refine("A memo.", "a", draft=draft, rounds=3, knowledge="air.txt")
    assert run.documents[0].best_version.text == (correction if kept else draft)


def test_code_puts_the_sources_figure_in_for_a_small_model(server):
    Path("air.txt").write_text("The council found: closing the centre cut nitrogen dioxide by 12%.")
    draft = "Closing the centre cut nitrogen dioxide by **30%**, the council found."
    server.parameters = 3 * 10**9
    run = disputa.refine("A memo.", "a", draft=draft, rounds=3, knowledge="air.txt")
    assert run.documents[0].best_version.text == draft.replace("30%", "12%")
    assert "the revision corrects 1 claim from" in " ".join(conclusions(run.documents))
    assert not any(call.prompt.startswith("Each sentence") for call in server.calls)


def test_a_figure_of_something_else_is_not_put_in(server):
    Path("air.txt").write_text("Closing the centre cut nitrogen dioxide by 12%.")
    draft = "Closing the centre cut parking income, bus fares and shop rents by 30%."
    server.parameters = 3 * 10**9
    [document] = disputa.refine(
        "A memo.", "a", draft=draft, rounds=3, knowledge="air.txt"
    ).documents
    [claim] = document.versions[0].claims
    assert (claim.support, claim.figure) == ("not_shown", None)
    assert not [
        edit for version in document.versions for edit in version.edits if "12%" in edit.new
    ]
    assert document.best_version.text == draft


def test_a_small_model_may_not_change_code_even_on_its_own_note(server):
    draft = "Your prompt should now start with `(.venv)`."
    replies = {"Proofread": "fine", "Edit": draft.replace(".venv", "venv"), "Does": "yes"}
    note = '<comments>- ".venv": a typo</comments><complete>5</complete>'
    server.parameters = 3 * 10**9
    server.script = lambda c: note if "<complete>" in c.prompt else replies.get(c.prompt.split()[0])
    run = disputa.refine("A guide.", "a", draft=draft, rounds=3)
    assert "code" in run.documents[0].versions[1].edits[0].refused


def test_a_small_model_may_not_make_a_rough_figure_exact(server):
    replies = {"Proofread": "long", "Edit": "A taxi costs £16.", "Does": "yes"}
    server.parameters, server.script = 3 * 10**9, lambda call: replies.get(call.prompt.split()[0])
    run = disputa.refine("A memo.", "a", draft="A taxi is about £16.", rounds=3)
    assert run.documents[0].versions[1].edits[0].refused == "it makes a rough figure exact"


@pytest.mark.parametrize(
    ("brief", "edited", "refused"),
    [
        ("A memo.", "The program was recieved well.", True),
        ("A memo.", "The programme was received well.", False),
        ("A memo, in American spelling.", "The program was recieved well.", False),
    ],
)
def test_a_small_model_keeps_the_writers_own_spelling(server, brief, edited, refused):
    replies = {"Proofread": "long", "Edit": edited, "Does": "yes"}
    server.parameters, server.script = 3 * 10**9, lambda call: replies.get(call.prompt.split()[0])
    run = disputa.refine(brief, "a", draft="The programme was recieved well.", rounds=3)
    assert bool(run.documents[0].versions[1].edits[0].refused) == refused
