"""Holding a version against the documents, which makes the check one of its critics."""

from disputa.checking.layout import overlap
from disputa.checking.lookup import Lookup
from disputa.checking.speeches import Grounds, check_text
from disputa.checking.statements import statements_in
from disputa.checking.support import Checker
from disputa.checking.texts import facts_among, in_batches
from disputa.options.refine import RefinePlan
from disputa.records.events import ignore
from disputa.records.versions import Version
from disputa.refining.gaps import GAP
from disputa.refining.planning import model_name
from disputa.step import Step


def checker_for(step: Step, plan: RefinePlan, writer: str) -> Checker:
    return Checker(step, model_name(step, plan.checker_model or plan.writers[writer]))


def check_version(
    version: Version, checker: Checker, plan: RefinePlan, *checked_before: Version
) -> None:
    """A sentence that is in a version that was checked before keeps what was found for it there."""
    if not plan.library:
        return
    cited = check_text(
        version.text, Grounds(plan.evidence, plan.brief, checker=checker), verbatim=True
    )
    version.citations, spans = cited.citations, []
    if plan.draft:
        # Its brackets may refer to a list of the person's own, so every sentence is looked up.
        version.citations = [each for each in cited.citations if not each.failed]
    else:
        spans = [citation.span for citation in cited.citations if citation.span]
        found = sorted((each.marker, each.place) for each in cited.citations if each.source)
        version.sources = [f"[{marker}] {place}" for marker, place in dict.fromkeys(found)]

    statements = [
        each
        for each in statements_in(version.text)
        if not GAP.search(each.text) and not any(overlap(each.span, span) for span in spans)
    ]
    earlier = {claim.text: claim for each in checked_before for claim in each.claims}
    seen = {each.text for before in checked_before for each in statements_in(before.text)}
    library = checker.step.services.library(plan.library, ignore)
    lookup = Lookup(checker, library, plan.brief)

    new = facts_among([each for each in statements if each.text not in seen], checker)
    claims = in_batches(checker, "Checking claims", new, lookup.claims) + [
        earlier[each.text].model_copy(update={"start": each.start})
        for each in statements
        if each.text in earlier
    ]
    version.claims = sorted(claims, key=lambda claim: claim.start)
