"""`disputa check` and its Python functions, as an analyst uses them."""

import asyncio
import io
import re
import sys
import threading
import zipfile
from pathlib import Path

import httpx
import pytest
from bs4 import BeautifulSoup
from markdown_it import MarkdownIt

import disputa
from disputa.records.events import Progress
from disputa.records.run import RunRecord
from disputa.records.turns import Claim, Sourced
from disputa.reports.html import to_html
from disputa.reports.markdown import to_markdown
from tests.fake_server import Refuse
from tests.pdfs import bars, draw_pdf, put
from tests.support import MOTION, serving, write_settings
from tests.test_langchain_objects import AIR, VECTORS, Plain, Shelf

SLOW = "Deliveries took 45 minutes longer than before the ban on cars."
MEMO = f"""# Cars <script>alert(1)</script>

{AIR} We should act now.

- **{SLOW}**

| finding | size |
|---|---|
| Trams carried pensioners | 900 |

```
rates[0] = 12
```
"""
MARK = re.compile(r" \[\*\*[✓✗○] [a-z ]+\*\*, note \d+\]")


@pytest.fixture
def check(server, cli, documents):
    def run(*flags, text=MEMO):
        Path("memo.md").write_text(text, encoding="utf-8")
        return cli("check", "memo.md", "--knowledge", documents, *flags)

    return run


def checked(text, *claims, name="memo.md"):
    heading = {"id": "a1", "kind": "check", "status": "done", "topic": name, "created": "2026"}
    settings = {"text": text, "name": name, "model": "m"}
    return RunRecord(**heading, settings=settings, claims=list(claims))


def test_the_terminal_shows_counts_and_then_the_worst_first(check):
    result = check()

    assert result.code == 0
    assert result.out.startswith("The documents bear out 1 of 3 claims.\n✗ contradicted: 1")
    assert re.findall(r"^([✓✗] [a-z ]+) \(line (\d+)", result.out, re.MULTILINE) == [
        ("✗ contradicted", "5"),
        ("✗ not shown", "9"),
        ("✓ supported", "3"),
    ]
    assert re.search(r"contradicted \(line 5\): .*20", result.out)
    assert "  shops.txt: “Deliveries took 20 minutes" in result.out
    assert "Checking claims…" in result.err


def test_strict_fails_only_on_a_failed_claim_and_names_the_unchecked(check, server):
    failed = check("--strict", "--json")
    assert failed.code == 1
    assert {"text", "support", "probability", "source", "page", "quote"} < {
        *failed.json["claims"][0]
    }
    assert check("--strict", text=AIR).code == 0

    server.script = lambda call: "Hmm." if call.pairs else None
    unread = check("--strict", "--json", "-m", "mute", text=AIR)
    assert (unread.code, unread.json["claims"][0]["support"]) == (0, "unchecked")
    assert "1 claim could not be checked" in unread.err


def test_markdown_is_the_text_itself_with_marks_and_a_whole_table(check):
    check("-o", "out.md")
    written = Path("out.md").read_text(encoding="utf-8")
    text, _, notes = written.partition("\n---\n")

    assert MARK.sub("", text) == MEMO
    assert len(MARK.findall(text)) == 3
    page = BeautifulSoup(MarkdownIt().enable("table").render(written), "html.parser")
    assert [cell.text for cell in page.select("td")][1] == "900 [✗ not shown, note 3]"
    assert re.search(
        r"Note 2\.\*\* \*\*✗ contradicted.*\n\n- shops.txt: “Deliveries took 20", notes
    )


def test_html_lays_the_text_out_and_runs_none_of_it(check):
    check("-o", "out.html", text=MEMO + "\n![a](x.png) [b](javascript:c) <img src=x>\n")
    page = BeautifulSoup(Path("out.html").read_text(encoding="utf-8"), "html.parser")

    assert page.select("script, img, [href^=javascript]") == []
    assert page.select_one(".checked h1").text == "Cars <script>alert(1)</script>"
    assert page.select_one(".checked td .status").text == "✗ not shown"
    assert page.select_one(".checked li .failed").text.strip() == SLOW
    assert all(page.select(link["href"]) for link in page.select("a[href]"))


def test_no_mark_is_lost_or_forged_in_rendering():
    text = "\x021\x03| a |\n|---|\n| Fares rose | by 4% |\n"
    row = Claim(text="| Fares rose | by 4% |", start=text.index("| F"), support="not_shown")
    page = BeautifulSoup(to_html(checked(text, row)), "html.parser")

    assert [each.text for each in page.select(".checked .status")] == ["✗ not shown"]
    assert "by 4%" in page.select_one(".checked").text
    assert "\\<b>" in to_markdown(checked("A <b> tag", name="page.html"))


def test_disagreement_and_a_named_source_are_told():
    other = Sourced(source="b.pdf", page=7, quote="Fares fell.", support="contradicted")
    claim = Claim(
        text="Fares rose.",
        start=0,
        support="supported",
        source="a.pdf",
        quote="Fares went up.",
        named_source="a.pdf",
        others=[other],
    )
    run = checked(claim.text, claim)

    for shown in (to_markdown(run), BeautifulSoup(to_html(run), "html.parser").text):
        assert "They disagree on 1 of those" in shown
        assert re.search(r"disagrees:.*b\.pdf, p\. 7", shown, re.DOTALL)
        assert "The text credits a.pdf, which shows it." in shown
    assert "To look at" in to_html(run)


def test_standard_input_html_word_and_pdf_are_read(server, cli, documents, monkeypatch):
    monkeypatch.setattr(
        sys, "stdin", io.TextIOWrapper(io.BytesIO(f"\x1b[32m{AIR}\x1b[0m".encode("utf-16")))
    )
    Path("a.html").write_text(f"<p>{AIR}</p>")
    draw_pdf(Path("a.pdf"), put(AIR, size=6), bars(0, 0, 400, 600))
    namespace = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    with zipfile.ZipFile("a.docx", "w") as archive:
        body = f"<body><p><r><t>{AIR}</t></r></p></body>"
        archive.writestr("word/document.xml", f'<document xmlns="{namespace}">{body}</document>')

    for file in ("-", "a.html", "a.docx", "a.pdf"):
        result = cli("check", file, "--knowledge", documents, "--json")
        assert [(c["text"], c["support"]) for c in result.json["claims"]] == [(AIR, "supported")]
    assert "have no text, and are not checked: 2" in result.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("memo.md", "no documents to check the text against"),
        ("memo.md --knowledge empty", "no documents in"),
        ("memo.md --knowledge .", "would bear itself out"),
        ("missing.md", "Cannot read missing.md"),
        ("huge.txt", "holds 200 MB and the limit is 2 MB"),
        ("huge.pdf", "holds 200 MB and the limit is 20 MB"),
        ("long.txt", "over 500,000 characters"),
        ("blank.txt", "blank.txt: it is empty"),
        ("old.doc", "save it as .docx"),
        ("-", "over the limit of 2 MB"),
        ("memo.md -o out.pdf", "End the file's name in"),
        ("memo.md -o memo.md", "is the text to check"),
    ],
)
def test_bad_input_is_refused_before_any_call(server, cli, monkeypatch, arguments, message):
    texts = {"memo.md": AIR, "long.txt": "word " * 110_000, "blank.txt": "\n", "old.doc": AIR}
    for name, text in texts.items():
        Path(name).write_text(text)
    for name in ("huge.txt", "huge.pdf"):
        with Path(name).open("wb") as file:
            file.truncate(200_000_000)
    Path("empty").mkdir()
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"a" * 3_000_000)))
    result = cli("check", *arguments.split())

    assert (result.code, server.calls, disputa.list_runs()) == (2, [], [])
    assert message in result.err


def test_a_text_without_claims_says_so(check):
    result = check("--strict", text="# Cars\n\nWe should act now. Why wait?")

    assert result.code == 0
    assert result.out.startswith("No claims to check were found.")


def test_a_check_is_a_stored_run(check, server, cli):
    server.queue(Refuse(400), when=lambda call: call.pairs and "nitrogen" in call.prompt)
    failed = check("--json")
    run_id = failed.json["id"]
    assert failed.code == 1
    assert "not finished" in cli("show", run_id).out

    resumed = cli("resume", run_id).out
    assert "1 of 3 claims" in resumed
    assert cli("show", run_id).out == resumed
    assert re.search(r"check +done +memo\.md", cli("runs").out)
    assert cli("export", run_id, "-o", "out.md").code == 0
    assert [cli("judge", run_id).code, cli("fork", run_id, "--at", 1).code] == [2, 2]
    with serving() as web, httpx.Client(base_url=web.url, trust_env=False) as client:
        assert "memo.md" in client.get("/runs").text
        for route in ("", "/panels", "/export.html", "/export.md"):
            assert "✗ contradicted" in client.get(f"/runs/{run_id}{route}").text


def test_a_resumed_check_asks_nothing_twice_and_counts_each_call(check, server, cli):
    server.queue(Refuse(400), when=lambda call: call.pairs and "Shops" in call.pairs[0][1])
    run_id = check("--json", text=f"{AIR} Shops lost trade.").json["id"]

    calls = cli("resume", run_id, "--json").json["usage"]["calls"]
    assert calls == len({call.prompt for call in server.calls}) == len(server.calls) - 1


def test_a_hosted_model_checks_side_by_side_with_progress(server, documents):
    both = threading.Barrier(2, timeout=20)

    def once_both_are_asked(call):
        both.wait()

    server.script = once_both_are_asked
    text = " ".join(f"Shops lost trade in week {week}." for week in range(10, 22))
    events = []
    run = disputa.check(text, knowledge=documents, model="openai/big", on_event=events.append)

    assert (len(run.claims), len(server.calls), both.broken) == (12, 2, False)
    shown = [e.done for e in events if isinstance(e, Progress) and e.task == "Checking claims"]
    assert sorted(filter(None, shown))[:2] == [6, 12]


def test_the_callers_model_outranks_the_settings(check, server, monkeypatch):
    monkeypatch.delenv("DISPUTA_MODEL")
    write_settings('[check]\nmodel = "usual"')

    assert check("--json", text=AIR).json["settings"]["model"] == "usual"
    assert check("--json", "-m", "other", text=AIR).json["settings"]["model"] == "other"
    server.calls.clear()
    disputa.check_claim("Fares rose.", "Fares rose.")
    disputa.check_claim("Fares rose.", "Fares rose.", "third")
    assert [call.model for call in server.calls] == ["usual", "third"]


def test_python_takes_a_text_a_path_and_langchain_objects(server, documents):
    Path("memo.md").write_text(MEMO, encoding="utf-8")
    run = asyncio.run(disputa.acheck(Path("memo.md"), knowledge=documents))
    assert list(disputa.table(run, "claims")["source"])[:2] == ["air.md", "shops.txt"]

    server.calls.clear()
    model = Plain(reply=lambda text: '{"1": "true"}')
    own = disputa.check(AIR, model=model, knowledge=Shelf(), embedding_model=VECTORS)
    assert [(claim.support, claim.page) for claim in own.claims] == [("supported", 1)]
    assert disputa.check_claim(AIR, AIR, Plain()).support == "supported"
    assert server.calls == []


def test_one_claim_is_checked_against_its_evidence(server):
    finding = disputa.check_claim(AIR.replace("12", "30"), AIR)

    assert (finding.support, finding.probability) == ("contradicted", 0)
    assert "12%" in finding.reason
    with pytest.raises(disputa.UsageError, match="string"):
        disputa.check_claim(AIR, [AIR])


def test_each_job_takes_a_checker_model(server, cli):
    Path("brief.txt").write_text(MOTION)
    jobs = (
        ["debate", MOTION, "--rounds", 0, "--team-size", 1, "--no-judge"],
        ["refine", "-m", "a", "-i", "brief.txt", "-r", 1],
        ["chat", "--turns", 1, "--pause", 0],
    )
    for job in jobs:
        assert cli(*job, "--checker-model", "c", "--json").json["settings"]["checker_model"] == "c"
    assert disputa.chat(turns=1, pause=0, checker_model="c").settings["checker_model"] == "c"
