"""A refinement's result in words, for every rendering."""

import re

from disputa.records.marks import inline
from disputa.records.versions import CHECK, MERGED, Document, Edit, Version, best_document
from disputa.reports.sections import Item, Section

_STOPS = {
    "threshold": "good enough",
    "rounds": "out of rounds",
    "plateau": "no longer improving",
    "budget": "reached the cap",
    "failed": "its model failed",
    "merged": "merged",
    None: "not finished",
}
_BLIND = {
    "best": "the revision beat the first draft",
    "first": "the first draft beat the revision",
    "undecided": "the revision and the first draft were too close to call",
}


def score_text(version: Version) -> str:
    """Such as "7.5 (7)", with the mean without the author's own score in brackets."""
    if version.score is None:
        return "unscored"
    others = version.score_without_author
    return f"{version.score:.1f}" + ("" if others is None else f" ({others:.1f})")


def score_table(documents: list[Document]) -> list[list[str]]:
    """A header, then a row for each document."""
    header = ["id", "model", "scores by version (without the author's)", "best", "stopped"]
    return [header] + [
        [
            document.id,
            document.model,
            ", ".join(f"{version.round}: {score_text(version)}" for version in document.versions),
            str(document.best or ""),
            _STOPS[document.stopped],
        ]
        for document in documents
        if document.id != MERGED
    ]


def conclusions(documents: list[Document], *, paths: bool = True) -> list[str]:
    """Without `paths`, for something to share, which should not show the user's folders."""
    lines = []
    for document in documents:
        if check := document.blind_check:
            orders = "both orders agreed" if check.orders_agreed else "the two orders disagreed"
            outcome = _BLIND[check.winner if check.orders_agreed else "undecided"]
            lines.append(f"{document.id}: judged blind by {check.judge}, {outcome}; {orders}.")
        if corrected := sum(version.corrections for version in document.up_to_best):
            lines.append(
                f"{document.id}: the revision corrects {corrected} claim{'s' * (corrected > 1)} "
                "from the documents. The judge has not seen those, so this decides."
            )
        if document.stopped and document.best == 1 and len(document.versions) > 1:
            lines.append(
                f"{document.id}: nothing improved on the first draft, so it is handed back."
            )
        if document.error:
            lines.append(f"{document.id}: {document.error}")
    if (best := best_document(documents)) and (version := best.best_version):
        place = (paths and version.file) or f"round {version.round} of {best.id}"
        is_compared = best.blind_check and best.blind_check.probability is not None
        how = "compared blind" if is_compared and version.score is None else score_text(version)
        notes = "; ".join([how.split(" (")[0], *version.flags[:3]])
        lines.append(f"{'Not judged' if how == 'unscored' else 'Best'}: {place} ({notes})")
    for merged in (each for each in documents if each.id == MERGED and paths):
        lines.append(f"Merged (unscored): {merged.versions[0].file}")
    return lines


def change_sections(documents: list[Document]) -> list[Section]:
    """For the best document, once it has stopped."""
    if not (best := best_document(documents)) or not best.stopped:
        return []
    edits = [edit for each in best.up_to_best for edit in each.kept]
    sections = [
        Section("What changed, and why", items=[Item(_change(e), source=reason(e)) for e in edits]),
        Section("What still needs a person", items=[Item(inline(p)) for p in best.open_points]),
    ]
    return list(filter(None, sections))


def reason(edit: Edit) -> str:
    """Its note, without the old words that the note begins with."""
    note = re.sub(rf'^["“]{re.escape(inline(edit.old))}["”](?: is|:)? *', "", inline(edit.note))
    return f"{'The check' if edit.critic == CHECK else f'Critic {edit.critic}'}: {note}"


def _change(edit: Edit) -> str:
    old, new = inline(edit.old), inline(edit.new)
    return f"“{old}” → “{new}”" if old and new else f"Cut “{old}”" if old else f"Added “{new}”"


def ledger_lines(version: Version) -> list[str]:
    return [f"{entry.critic}: {entry.decision}. {entry.reason}".strip() for entry in version.ledger]


def latest_news(document: Document) -> str:
    """One line on the step that a document has just made."""
    name = f"{document.id} ({document.model})"
    if document.stopped or not document.versions:
        return f"{name} stopped: {_STOPS[document.stopped or 'failed']}"
    version = document.versions[-1]
    if version.critiques:
        return f"{name} round {version.round + 1}: scored {score_text(version)}"
    return f"{name} round {version.round}: {len(version.text.split()):,} words"
