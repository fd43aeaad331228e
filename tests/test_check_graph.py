"""Finding a text's claims, and looking them up."""

import json

import pytest

import disputa
from disputa.checking.names import credited, known_as, mentions, names_in, without_credit
from disputa.checking.statements import clauses, statements_in
from disputa.errors import UsageError
from disputa.graphs.check import graph
from disputa.records.turns import About
from tests.fake_server import Say, as_checker

AIR = "Closing the centre to cars cut nitrogen dioxide by 12% within a single year."


@pytest.fixture
def check(server, documents):
    def run(text, **options):
        context = disputa.Context(knowledge=documents)
        return graph.invoke({"text": text} | options, context=context)["claims"]

    return run


def test_sentences_items_and_rows_are_found_where_they_stand():
    text = (
        "# Ferries in 2020\r\n\r\n"
        "The **night boat** lost money[^1]. Did the day boat lose any?\r\n\r\n"
        "- The pier was [rebuilt](http://x.test/1999) last spring\r\n"
        "  1. Fares rose by 4%.\r\n\r\n> The harbour froze twice that winter.\r\n\r\n"
        "```\r\nThe code counts 12 boats in port.\r\n```\r\n\r\n"
        "| route | riders |\r\n|---|---|\r\n| North | 450 |\r\n\r\n"
        "We should buy 3 more boats.\r\n\r\n## References\r\n\r\nFerries of the north, 2019.\r\n"
    )
    found = statements_in(text)
    assert [each.wording for each in found] == [
        "The night boat lost money.",
        "The pier was rebuilt last spring",
        "Fares rose by 4%.",
        "The harbour froze twice that winter.",
        "route: North, riders: 450",
    ]
    assert all(text[each.start :].startswith(each.text) for each in found)
    assert found[-1].text == "| North | 450 |"


@pytest.mark.parametrize(
    ("sentence", "count"),
    [
        ("The night boat lost money, but the day boat made a profit.", 2),
        ("The night boat lost money; the day boat made a profit.", 2),
        ("The fleet has a tug, a barge, and a launch.", 1),
        ("The boat lost money (in the winter of 2019; also in the spring of 2020).", 1),
    ],
)
def test_a_sentence_is_split_only_into_whole_claims(sentence, count):
    assert len(clauses(sentence)) == count


def test_a_writers_own_remark_is_no_part_of_a_claim():
    claim = "The crossing takes 40 minutes"
    assert clauses(f"{claim}, which is something we can live with.") == [f"{claim}."]
    for whole in (f"{claim}, which is a record.", f"{claim}, so we can save £300."):
        assert clauses(whole) == [whole]


def test_names_and_credits_are_read():
    assert names_in("Okafor et al. found in May that the Tanzanian shops beat WHO targets.") == [
        "Okafor",
        "Tanzanian",
        "WHO",
    ]
    assert names_in("Die Fähre ist nicht das Problem der Insel.") == []
    assert mentions("in Tanzania", "Tanzanian")
    assert mentions("a city in England", "English")
    assert mentions("the World Health Organization", "WHO")
    assert not mentions("the harbour", "Harvard")
    names = ["dot-2017-vision.pdf", "dot-2021-trucks.pdf", "harbour-audit.md"]
    files = {name: known_as(name, About()) for name in names}
    files["scan.pdf"] = known_as("scan.pdf", About(authors=["Ada Lund"], year=2014))
    assert credited("The 2021 DOT report lists six hazards.", files) == [names[1]]
    assert credited("Fares fell (Lund, 2014).", files) == ["scan.pdf"]
    assert credited("The harbour audit says so.", files) == ["harbour-audit.md"]
    assert credited("Fares fell in the Harbour district.", files) == []
    assert without_credit("According to Lund, fares fell.") == "Fares fell."
    assert without_credit("No study found that fares fell.") == "No study found that fares fell."


def test_each_claim_gets_its_source_and_an_opinion_no_mark(check):
    text = f"{AIR} The council should be proud. Trams carried record crowds to the stadium."
    shown, unshown = check(text)
    assert (shown["support"], shown["source"], shown["quote"]) == ("supported", "air.md", AIR)
    assert (unshown["support"], unshown["quote"]) == ("not_shown", None)
    assert text[unshown["start"] :] == unshown["text"]


def test_a_changed_figure_is_answered_with_the_sources_own(check):
    [claim] = check(AIR.replace("12%", "21%"))
    assert (claim["support"], claim["figure"], claim["quote"]) == ("contradicted", "12%", AIR)


@pytest.mark.parametrize(
    ("source", "text", "stated", "figure"),
    [
        ("The harbour pier reopens on 30 October.", "The harbour pier reopens on 30 November.",
         "30 November", "30 October"),
        ("The morning ferry leaves at 9:40.", "The morning ferry leaves at 9:15.", "9:15", "9:40"),
        ("Ferry passengers last winter numbered 3,100.", "Winter ferry passengers were 1,300.",
         "1,300", "3,100"),
    ],
)  # fmt: skip
def test_a_date_time_or_figure_is_corrected_where_the_claim_then_holds(
    check, documents, source, text, stated, figure
):
    (documents / "ferry.md").write_text(source)
    [claim] = check(text)
    assert (claim["support"], claim["quote"]) == ("contradicted", source)
    assert (claim["stated"], claim["figure"]) == (stated, figure)


def test_a_figure_for_something_else_is_no_correction(check, documents):
    (documents / "ferry.md").write_text("Ferry passengers last winter numbered 3,100.")
    [claim] = check("The ferry needed 1,300 spare bolts after storm damage.")
    assert (claim["support"], claim["figure"]) == ("not_shown", None)


def test_a_claim_that_is_missed_in_a_passage_is_tried_on_its_nearest_sentence(check, server):
    def rule(evidence, claim):
        return "true" if evidence.endswith(AIR) else "unknown"

    server.script = lambda call: as_checker(call, rule)
    [claim] = check(AIR)
    assert (claim["support"], claim["quote"]) == ("supported", AIR)


def test_a_quote_does_not_run_its_heading_into_its_text(check, server, documents):
    (documents / "ferry.md").write_text("# Ferries\n\n## Costs\n\nThe night boat lost money.")
    server.script = lambda call: as_checker(call, lambda text, _: str("Costs" in text).lower())
    [claim] = check("The night boat lost money.")
    assert (claim["support"], claim["quote"]) == ("supported", "The night boat lost money.")


def test_a_letterhead_and_courtesies_are_no_claims():
    text = "To: the harbour board\n\nDate: 4 May 2024\n\nWe apologise for the 3 late boats."
    text += " Please vote on 9 July. I am writing about route 27."
    assert statements_in(text) == []


def test_an_invented_study_fails_though_its_finding_is_true(check):
    [claim] = check("A Stanford study found that closing the centre to cars cut nitrogen dioxide.")
    assert (claim["support"], claim["reason"]) == ("not_shown", "no document mentions Stanford")


def test_a_sentence_of_two_claims_needs_both(check):
    both, one = check(
        "Shops in the centre lost trade, while children had fewer asthma attacks. "
        "Shops in the centre lost trade, while trams carried record crowds daily."
    )
    assert both["support"] == "supported"
    assert {both["source"], both["others"][0]["source"]} == {"air.md", "shops.txt"}
    assert one["support"] == "not_shown"


def test_a_named_source_must_show_it_itself(check):
    right, wrong = check(
        "According to shops.txt, deliveries took 20 minutes longer. "
        "According to air.md, deliveries took 20 minutes longer."
    )
    assert (right["support"], right["named_source"]) == ("supported", "shops.txt")
    assert wrong["support"] == "not_shown"
    assert wrong["reason"] == "air.md does not show it, but shops.txt does"


def test_sources_that_disagree_are_both_shown(check, documents):
    (documents / "later.md").write_text(AIR.replace("12%", "3%"))
    [claim] = check(AIR)
    assert (claim["support"], claim["source"]) == ("supported", "air.md")
    assert [(each["source"], each["support"]) for each in claim["others"]] == [
        ("later.md", "contradicted")
    ]


def test_the_study_is_the_one_that_its_paragraph_is_about(check, documents):
    (documents / "owls.md").write_text("Barn owls hunt voles at dusk. The survey covered 40 farms.")
    (documents / "eels.md").write_text("Eels cross the weir at night. The survey covered 75 farms.")
    *_, claim = check("# Barn owls\n\nBarn owls hunt voles at dusk. The survey covered 60 farms.")
    assert (claim["source"], claim["figure"]) == ("owls.md", "40")


@pytest.mark.parametrize(("first", "support"), [(0.6, "contradicted"), (0.9, "supported")])
def test_a_hesitant_pass_gets_a_second_look(check, server, documents, first, support):
    filler = " ".join(f"Pier {name} has lamps and benches." for name in "ABCDEFGHIJKLMNOPQRST")
    (documents / "tug.md").write_text(
        f"The harbour tug tows barges.\n\n{filler}\n\nThe harbour tug shuns barges."
    )

    def reply(call):
        true = 0.05 if "shuns" in call.prompt else first
        return Say("true", probabilities={"true": true, "false": 1 - true}) if call.pairs else None

    server.script = reply
    assert [c["support"] for c in check("The harbour tug tows barges.")] == [support]


@pytest.mark.parametrize(("share", "support"), [(0.6, "not_shown"), (0.9, "supported")])
def test_a_hesitant_pass_needs_more_than_the_topic(check, server, share, support):
    passing = Say("true", probabilities={"true": share, "unknown": 1 - share})
    server.script = lambda call: passing if call.pairs else None
    [claim] = check("The centre gained parks, benches and fountains for families.")
    assert claim["support"] == support


def test_what_a_study_judged_is_a_fact(check):
    [claim] = check("The authors concluded that the council should buy trams.")
    assert claim["support"] == "not_shown"


def test_a_wrong_figure_does_not_pass_to_the_next_sentence(check, server):
    server.script = lambda call: 'the 9 bans".' if "stands for" in call.prompt else None
    _, claim = check("There were the 9 bans on cars. They cut nitrogen dioxide by 12%.")
    assert claim["support"] == "supported"


@pytest.mark.parametrize(
    ("referent", "asked"), [("the ban on cars", "The ban on cars"), ("the tram strike", "It")]
)
def test_a_pronoun_is_replaced_only_by_words_of_the_text(check, server, referent, asked):
    server.script = lambda call: f'{referent}".' if "stands for" in call.prompt else None
    check("Nobody should regret the ban on cars. It cut nitrogen dioxide by 12%.")
    claims = {claim for call in server.calls for _, claim in call.pairs}
    assert claims == {f"{asked} cut nitrogen dioxide by 12%."}


def test_a_hosted_model_checks_in_batches_and_tells_opinions_apart(check, server):
    claims = check(f"{AIR} Honest shops serve modest towns. Shops lost trade.", model="openai/big")
    assert [claim["support"] for claim in claims] == ["supported", "supported"]
    assert len(server.calls) == 1


def test_an_unreadable_checker_leaves_claims_unchecked(check, server):
    server.script = lambda call: "Hmm." if call.pairs else as_checker(call)
    assert [claim["support"] for claim in check(AIR)] == ["unchecked"]


def test_without_documents_it_says_what_to_do(server):
    with pytest.raises(UsageError, match="--knowledge PATH"):
        graph.invoke({"text": AIR})
    assert not server.calls


@pytest.mark.parametrize("model", ["fake", "openai/big"])
@pytest.mark.parametrize(
    ("needed", "quote"),
    [
        (["tows barges"], "The harbour tug tows barges upriver."),
        (["tows barges", "coal"], "The harbour tug tows barges upriver. … They carry coal weekly."),
        (["Gulls"], "The harbour tug tows barges upriver. Gulls follow. They carry coal weekly."),
    ],
)
def test_the_quote_is_the_shortest_that_the_checker_passes(
    check, server, documents, needed, quote, model
):
    (documents / "tug.md").write_text(
        "The harbour tug tows barges upriver. Gulls follow. They carry coal weekly."
    )

    def reply(call):
        said = ["true" if all(w in text for w in needed) else "unknown" for text, _ in call.pairs]
        if call.schema and said:
            return json.dumps(dict(enumerate(said, 1)))
        return said[0] if said else None

    server.script = reply
    [claim] = check("The harbour tug tows coal barges upriver weekly.", model=model)
    assert (claim["support"], claim["quote"], claim["others"]) == ("supported", quote, [])


def test_a_mark_says_which_part_of_a_sentence_it_is_for(check):
    [remarked] = check(f"{AIR[:-1]}, which we know pleased every doctor.")
    assert remarked["support"] == "supported"
    assert remarked["reason"] == "its remark “which we know pleased every doctor” was not checked"

    [half] = check(f"{AIR[:-1]}, and the trams in the centre ran empty all winter.")
    assert half["support"] == "not_shown"
    assert half["reason"].endswith("but not “The trams in the centre ran empty all winter”")


def test_a_suggestion_is_not_faulted_for_the_documents_silence(server, check):
    server.script = lambda call: "fact" if "a fact or an opinion" in call.prompt else None
    assert check("Ferries could be painted green later.") == []
    [past] = check("Ferries could not leave the green harbour.")
    assert past["support"] == "not_shown"


def test_a_claim_within_an_appeal_is_still_one():
    assert statements_in("Let us remember that buses cause asthma.")


@pytest.mark.parametrize("said", ["Good afternoon, everyone.", "And look around our own school."])
def test_a_greeting_or_an_appeal_is_no_claim(said):
    found = statements_in(f"{said} Dear governors, our 12 buses broke down.")
    assert [each.text for each in found] == ["Dear governors, our 12 buses broke down."]
