"""In a run, a claim is held against its evidence, and one that fails goes no further."""

import pytest

import disputa
from tests.fake_server import as_checker, by_shared_words

MOTION = "Cities should ban cars from their centres"
TRUE = "Closing the centre to cars cut nitrogen dioxide by 12%"
INVENTED = "Traffic bans cured the mayor's chronic insomnia"
REASON = "We should put people before engines."


@pytest.fixture
def debate(server, tmp_path):
    source = tmp_path / "air.md"
    source.write_text(f"{TRUE} within a single year.\n")

    def run(*speeches, script=lambda call: None, **options):
        """Ada gives `speeches` in turn."""
        waiting = list(speeches)
        server.script = lambda call: (
            waiting.pop(0) if waiting and call.speaker == "Ada" else script(call)
        )
        return disputa.debate(MOTION, format="quick", knowledge=source, **options)

    return run


def test_a_claim_that_its_passage_shows_gets_the_quote(debate):
    speech = debate("Closing the centre cut nitrogen dioxide [1].").speeches[0]
    [citation] = speech.citations
    assert (citation.status, citation.support, citation.probability) == ("verified", "supported", 1)
    assert f"“{TRUE}" in speech.text


@pytest.mark.parametrize("claim", [f"{INVENTED} [1].", f"{INVENTED}."])
def test_a_failed_claim_is_sent_back_once_with_the_reason(debate, server, claim):
    speech = debate(f"{claim} {REASON}", f"{TRUE} [1]. {REASON}").speeches[0]
    assert f"does not show “{INVENTED}.”" in server.speeches[1].prompt
    assert [each.support for each in speech.citations + speech.claims] == ["supported"]


@pytest.mark.parametrize("claim", [f"{INVENTED} [1].", f"{INVENTED}."])
def test_failing_again_it_stays_marked_and_goes_no_further(debate, server, claim):
    run = debate(*[f"{claim} {REASON}"] * 2, summarize_every=2)
    speech = run.speeches[0]
    assert speech.text == f"{claim} {REASON}"
    assert [(each.support, each.quote) for each in speech.citations + speech.claims] == [
        ("not_shown", None)
    ]
    assert [point.text for point in speech.points] == [REASON]
    later = server.writing[server.writing.index(server.speeches[1]) + 1 :]
    assert any(REASON in call.prompt for call in later)
    assert not any("insomnia" in call.prompt for call in later)
    assert "insomnia" not in run.verdict.model_dump_json(exclude={"failed_claims"})
    assert [each.text for each in run.verdict.failed_claims] == [f"{INVENTED}."]


def test_an_invented_name_fails_a_cited_claim(debate):
    speech = debate(*[f"{TRUE} in Ghent [1]."] * 2).speeches[0]
    assert [each.reason for each in speech.citations] == ["the source does not mention Ghent"]


def test_a_true_figure_without_a_citation_is_found_and_not_flagged(debate):
    # The one card is the affirmative's, so the negative is offered none.
    run = debate(REASON, script=lambda call: f"{TRUE}." if call.speaker == "Nora" else None)
    speech = run.speeches[1]
    assert [(c.support, c.source) for c in speech.claims] == [("supported", "air.md")]
    assert speech.flags == []


def test_a_claims_place_allows_for_a_quote_set_before_it(debate):
    speech = debate(*[f"Closing the centre cut nitrogen dioxide [1]. {INVENTED}."] * 2).speeches[0]
    assert speech.text[speech.claims[0].start :] == f"{INVENTED}."


def test_an_unreadable_checker_flags_nothing_and_withholds_nothing(debate, server):
    run = debate(
        f"Closing the centre cut smog [1]. {INVENTED}.",
        script=lambda call: "Hmm." if call.checks else None,
    )
    speech = run.speeches[0]
    assert (speech.citations[0].status, speech.citations[0].support) == ("verified", "unchecked")
    assert (speech.flags, speech.failed_spans) == ([], [])
    assert len(server.speeches) == 4


def test_a_hosted_checker_takes_a_speech_in_one_call(debate, server):
    speech = debate(
        f"Closing the centre cut nitrogen dioxide [1]. {TRUE} in a year. Honest towns serve all.",
        checker_model="openai/big",
    ).speeches[0]
    first, second = (server.calls.index(call) for call in server.speeches[:2])
    assert [call.model for call in server.calls[first + 1 : second] if not call.points] == ["big"]
    assert [each.support for each in speech.citations + speech.claims] == ["supported"] * 2


def test_summaries_lose_what_the_speeches_do_not_say(debate, server):
    kept = "Closing the centre cut nitrogen dioxide."
    written = f"It costs $70 billion. {kept} Closing the centre increased nitrogen dioxide."

    def script(call):
        if call.checks:
            return as_checker(
                call, lambda e, c: "false" if "increased" in c else by_shared_words(e, c)
            )
        return written if "Summarize the whole" in call.prompt else None

    debate(f"{TRUE} [1].", script=script, summarize_every=2)
    assert f"Summary of the debate so far: {kept}\n" in server.speeches[2].prompt


def test_a_persona_is_held_to_the_documents_too(server, documents):
    server.queue(*[f"{INVENTED}. {REASON}"] * 2, when=lambda call: not call.checks)
    run = disputa.chat(MOTION, turns=2, pause=0, knowledge=documents)
    first = next(turn for turn in run.turns if turn.model)
    assert (first.text, first.claims) == (REASON, [])
    assert "insomnia" not in server.writing[-1].prompt
