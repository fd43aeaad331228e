"""The statements of fact in a text, each worded so that it can be checked alone."""

import re
from collections.abc import Iterator
from itertools import accumulate

from pydantic import BaseModel

from disputa.checking.figures import figures
from disputa.checking.names import is_reported
from disputa.checking.support import Checker
from disputa.checking.wording import content, coverage, is_lead_in
from disputa.text.sentences import sentence_spans

_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n|\Z)")
_BULLET = re.compile(r"(?:[\s>]*(?:[-*+•]|\d{1,3}[.)])\s+)*[\s>]*(?:\[[ xX]\]\s+)?")
_MARKUP = re.compile(
    r"!\[[^\]\n]*\]\([^)\n]*\)|(?<=\])\([^)\s]*\)|\s*\[\^?\d[\d ,–-]*\]|(?m:^\s*>+)"
)
_EMPHASIS = re.compile(r"[*`\[\]]|(?<!\w)_+|_+(?!\w)")
_REFERENCES = re.compile(r"\W*(?:references|bibliography|works cited|sources)\W*", re.IGNORECASE)
_ADVICE = re.compile(
    r"\b(?:I|[Ww]e) (?:\w+ )?"
    r"(?:should|must|ought|think|believe|recommend|suggest|urge|support|oppose"
    r"|hope|thank|apologi[sz]e)\b|^Please\b|^(?:I am|We are) writing\b"
    r"|^(?:Good (?:morning|afternoon|evening)|Hello|Dear|Thank you|Ladies and gentlemen)\b\D{0,40}$"
    r"|^(?:(?:And|But|Now|So|Just),? )?(?i:look (?:at|around)|think (?:of|about)|vote for|let us)\b"
    r"(?!.*\b(?:that|which|where|how)\b)[^\d:;,]*$"
)
_LETTERHEAD = re.compile(r"(?i)(?:to|from|cc|date|subject|re): ")
_PRONOUN = re.compile(
    r"(?:It|They|He|She|Its|Their|His|Her)\b"
    r"|(?:This|That|These|Those)(?= (?:is|are|was|were|has|have|had|did|\w+ed)\b)"
)
_POSSESSIVE = ("Its", "Their", "His", "Her")
# Only where what follows has a subject of its own, since a part is checked without the other.
_SECOND_CLAUSE = re.compile(
    r";\s+|,\s+(?:while|whereas|(?:and|but|yet)(?=\s+(?:the|an?|there|only|most|no|[A-Z]\w+['’]s)\s))\s+"
)
_OWN_REMARK = re.compile(
    r", (?:which|so)\b[^.;]{0,80}?"
    r"\b(?:I|we|you) (?:can|could|should|must|feel|think|know|consider)\b.*"
)
_MIGHT = re.compile(r"(?:[\w'’-]+,? ){1,6}?(?:could be|might|should|ought)\b")
_LEAST_WORDS = 3
_CLAUSE_WORDS = 5
_REFERENT_TOKENS = 16
_LONGEST_CONTEXT = 400


class Statement(BaseModel):
    text: str
    start: int
    wording: str
    """Without markup. A table's row has its headings, and a pronoun may have been replaced."""
    context: str = ""
    """The sentence or heading before it."""
    topic: str = ""
    """Its heading and the last few sentences, which tell what "the study" is."""

    @property
    def span(self) -> tuple[int, int]:
        return self.start, self.start + len(self.text)


def statements_in(text: str, *, every: bool = False) -> list[Statement]:
    """The sentences, list items and table rows that may state a fact, or `every` one of them.

    Code and references are left out.
    """
    found, context, heading, before = [], "", "", ""
    for start, end, wording in _pieces(text):
        if start == end:
            heading, before = wording[:_LONGEST_CONTEXT], ""
        elif every or _may_be_fact(wording):
            topic = f"{heading} {before}".strip()
            before = f"{before} {wording}"[-_LONGEST_CONTEXT:]
            found.append(
                Statement(
                    text=text[start:end], start=start, wording=wording, context=context, topic=topic
                )
            )
        context = wording[-_LONGEST_CONTEXT:]
    return found


def is_fact(statement: Statement, checker: Checker) -> bool:
    """A model that checks in batches tells opinions apart as it checks."""
    measured = any(not figure.is_count for figure in figures(statement.wording))
    if measured or is_reported(statement.wording) or checker.batches or checker.specialist:
        return True
    prompt = checker.step.render("check/kind", sentence=statement.wording)
    choice = checker.pick("fact or opinion", prompt, ("opinion", "fact"))
    return choice is None or choice.shares["fact"] > 0.5


def standing_alone(statement: Statement, checker: Checker) -> Statement:
    """The model only names what a pronoun stands for: asked to rewrite, it would mend the facts."""
    pronoun, step = _PRONOUN.match(statement.wording), checker.step
    if not (pronoun and statement.context) or checker.batches or checker.specialist:
        return statement
    word = pronoun[0]
    prompt = step.render(
        "check/referent", context=statement.context, sentence=statement.wording, word=word
    )
    if not checker.has_room(prompt):
        return statement
    lead = step.render("check/referent_lead", word=word)
    reply = step.ask(checker.request("referent", prompt, lead, _REFERENT_TOKENS, stop=('"', "\n")))
    referent = reply.text.strip(' ."“”')
    # A figure belongs to the sentence before, and would fail this one too if it were wrong.
    if reply.cut or coverage(referent, statement.context) < 1 or figures(referent):
        return statement
    if word in _POSSESSIVE:
        referent += "'" if referent.endswith("s") else "'s"
    subject = referent[0].upper() + referent[1:]
    return statement.model_copy(update={"wording": subject + statement.wording[len(word) :]})


def clauses(wording: str) -> list[str]:
    """The claims of a sentence that makes several, without the writer's remark on them."""
    if remark := own_remark(wording):
        wording = f"{wording.removesuffix(remark)}."
    parts = _SECOND_CLAUSE.split(wording)
    whole = all(len(p.split()) >= _CLAUSE_WORDS and p.count("(") == p.count(")") for p in parts)
    return parts if whole else [wording]


def own_remark(wording: str) -> str:
    """The end of a sentence, where its writer says what to make of it."""
    found = _OWN_REMARK.search(wording)
    return found[0] if found and not figures(found[0]) else ""


def is_suggestion(wording: str) -> bool:
    """What might be done. Documents that are silent on it do not count against it."""
    return bool(_MIGHT.match(wording)) and not (figures(wording) or is_reported(wording))


def plain(text: str) -> str:
    return " ".join(_EMPHASIS.sub("", _MARKUP.sub("", text)).split())


def _may_be_fact(wording: str) -> bool:
    if wording.rstrip("\"”') ").endswith(("?", "？")) or is_lead_in(wording):
        return False
    if _ADVICE.search(wording) or _LETTERHEAD.match(wording):
        return False
    return (
        bool(figures(wording) and content(wording)) and len(wording.split()) >= _LEAST_WORDS
    ) or (len(content(wording)) >= _LEAST_WORDS and not wording.endswith(":"))


def _pieces(text: str) -> Iterator[tuple[int, int, str]]:
    """Start, end and wording. A heading has no extent, since it is only context."""
    from markdown_it import MarkdownIt
    from markdown_it.tree import SyntaxTreeNode

    # An indented paragraph is more often prose than code.
    parser = MarkdownIt("commonmark", {"html": False}).enable("table").disable(["code", "inline"])
    lines = [0, *accumulate(len(line) for line in _LINE.findall(text))]
    headings: list[str] = []
    listing_references = False
    for node in SyntaxTreeNode(parser.parse(text)).walk(include_self=False):
        if node.type not in ("heading", "paragraph", "tr") or not node.map:
            continue
        start, end = lines[node.map[0]], lines[node.map[1]]
        cells = [plain(each.content) for each in node.walk() if each.type == "inline"]
        if node.type == "heading":
            listing_references = bool(_REFERENCES.fullmatch(cells[0]))
            yield start, start, cells[0]
        elif listing_references:
            continue
        elif node.type == "paragraph":
            yield from _sentences(text, start, end)
        elif node.children[0].type == "th":
            headings = cells
        else:
            named = [
                f"{h}: {cell}" if h else cell
                for h, cell in zip(headings, cells, strict=True)
                if cell
            ]
            row = text[start:end]
            yield end - len(row.lstrip()), start + len(row.rstrip()), ", ".join(named)


def _sentences(text: str, start: int, end: int) -> Iterator[tuple[int, int, str]]:
    for first, last in sentence_spans(text[start:end]):
        bullet = _BULLET.match(text, start + first, start + last)
        begin = bullet.end() if bullet else start + first
        if begin < start + last:
            yield begin, start + last, plain(text[begin : start + last])
