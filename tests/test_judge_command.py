import shutil
from pathlib import Path

import pytest

import disputa
from disputa.runs.transcripts import read_transcript
from tests.fake_server import Refuse
from tests.judges import stored
from tests.support import MOTION


def test_judging_again_keeps_the_old_verdict_and_needs_only_the_judge(server, cli, documents):
    old = disputa.debate(MOTION, format="quick", knowledge=documents)
    shutil.rmtree(documents)
    server.missing.add("fake")
    server.calls.clear()
    new = cli("judge", old.id[:5], "--winner", "-m", "other", "--json").json

    assert (new["parent"], new["status"]) == (old.id, "done")
    assert old.verdict.decision is None
    assert new["verdict"]["decision"]["ballots"][0]["judge"] == "other"
    assert new["turns"] == old.model_dump(mode="json")["turns"]
    assert {call.model for call in server.calls} == {"other"}
    assert disputa.load(old.id) == old


def test_a_judging_that_failed_resumes_without_a_speech(server, cli):
    server.queue(Refuse(400), when=lambda call: "How much does this issue" in call.prompt)
    cases = [("pro", "Clean air is good for children."), ("con", "Shops lose weekend trade.")]
    failed = cli("judge", stored(cases), "--json")
    asked = {call.prompt for call in server.calls[:-1]}
    server.calls.clear()
    resumed = cli("resume", failed.json["id"], "--json").json

    assert failed.code == 1
    assert resumed["verdict"]["summary"]
    assert len(resumed["turns"]) == 2
    assert asked
    assert not asked & {call.prompt for call in server.calls}


def test_a_transcript_from_elsewhere_has_no_seats_to_fork(server, cli):
    run = cli("judge", stored([("pro", "Air."), ("con", "Trade.")]), "--json").json
    result = cli("fork", run["id"], "--at", 2)

    assert result.code == 2
    assert "cannot be forked" in result.err


@pytest.mark.parametrize("name", ["run.json", "run.md"])
def test_our_exports_are_read_back(server, cli, documents, name):
    server.queue("Cars *foul* the_air <b> [9].\n\n- One\n\n# Two", when=lambda call: call.speaker)
    run = disputa.debate(MOTION, format="quick", knowledge=documents, winner=True)
    cli("export", run.id, "-o", name)
    transcript = read_transcript(Path(name))

    def kept(turn):
        cited = [(c.marker, c.source, c.status, c.quote) for c in turn.citations]
        return turn.speaker, turn.side, turn.stage, turn.round, turn.text, turn.flags, cited

    assert transcript.motion == MOTION
    assert [kept(turn) for turn in transcript.turns if turn.side] == [*map(kept, run.speeches)]
    assert "The debate cited 4 passages from 2 documents" in cli("judge", name).out


@pytest.mark.parametrize(
    "text",
    [
        "Motion: Ban cafés\nPro: Für uns.\nCon: No.\nPro-life is beside the point.",
        "# Ban cafés\n\n**PRO:** Für uns.\n\n**CON**: No.\nPro-life is beside the point.",
        "Ban cafés\r\n## First affirmative\r\nFür uns.\r\n## Negative rebuttal\r\n"
        "No.\r\nPro-life is beside the point.\r\n## Verdict\r\nPro won.",
        "Topic: Ban cafés\nModerator: Go.\nAnn (pro): Für uns.\nModerator: Next.\n"
        "Con (Bo), round 1: No.\nPro-life is beside the point.",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_labelled_text_is_read(text, encoding):
    Path("debate.txt").write_bytes(text.encode(encoding))
    transcript = read_transcript(Path("debate.txt"))

    assert transcript.motion == "Ban cafés"
    assert [(turn.side, turn.text) for turn in transcript.turns] == [
        ("affirmative", "Für uns."),
        ("negative", "No.\nPro-life is beside the point."),
    ]


def test_a_speakers_own_list_of_points_stays_in_its_speech():
    Path("debate.txt").write_text("Pro: Two reasons.\nFor: the children.\nCon: No.\nAgainst\nall.")
    assert [turn.text for turn in read_transcript(Path("debate.txt")).turns] == [
        "Two reasons.\nFor: the children.",
        "No.\nAgainst\nall.",
    ]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("gone.txt", None, "Cannot read"),
        ("abc123", None, "no run 'abc123'"),
        ("a.txt", " ", "is empty"),
        ("a.txt", "Just an essay.", "no speech for the affirmative"),
        ("a.txt", "Motion: x\nPro: Yes.\nCon:", "no speech for the negative"),
        ("a.txt", "Pro: Yes.\nCon: No.", "--motion"),
        ("a.json", "{", "not valid JSON"),
        ("a.json", "[]", "list of `speeches`"),
        ("a.json", '{"speeches": [{"side": "up", "text": "x"}]}', "Speech 1"),
        ("a.json", '{"format": 1, "turns": [{"n": "x"}]}', "faulty"),
    ],
)
def test_a_faulty_transcript_gets_one_line(server, cli, name, content, message):
    if content is not None:
        Path(name).write_text(content)
    result = cli("judge", name)

    assert (result.code, result.err.count("\n")) == (2, 1)
    assert message in result.err
    assert not server.calls
