"""A follow-up question: find what tells of it, and keep as much of an answer as is borne out."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice, zip_longest

from disputa.checking.choice import CHOICE_TOKENS, pick
from disputa.checking.speeches import Grounds, check_text
from disputa.checking.statements import plain
from disputa.checking.support import Checker
from disputa.checking.wording import coverage
from disputa.llm.calls import Request
from disputa.records.run import FollowUp, RunRecord
from disputa.records.turns import Citation, Evidence, Passage, titled
from disputa.research.findings import worth
from disputa.retrieval.library import Library
from disputa.retrieval.selection import find_evidence
from disputa.speaking.argument import with_markers
from disputa.step import Step
from disputa.text.sentences import split_sentences, whole_sentences
from disputa.text.tokens import estimate_tokens, head
from disputa.text.words import words

_NO_ANSWER = "The run and its documents do not tell."
_LOOKED_AT = 6
_CITED = 3
_ANSWER_TOKENS = 130
_SENTENCE_TOKENS = 110
_ABOUT_THE_RUN = re.compile(
    r"\b(?:w[io]n(?:s|ner)?|lo(?:se|st)|verdict|judge[sd]?|clash\w*|debate\w*|speech\w*|speakers?"
    r"|argu\w+|affirmative|negative|sides?|undecided|[CAN]\d)\b",
    re.IGNORECASE,
)
_TRACE = {"speaker": "Researcher", "stage": "follow-up"}


def answer_question(
    step: Step,
    run: RunRecord,
    question: str,
    libraries: Sequence[Library],
    model: str,
    checker: str,
) -> FollowUp:
    with step.busy("Looking for the answer"):
        candidates = _candidates(run, question, libraries)
        shares = step.each(lambda item: _tells(step, model, question, item), candidates, model)
    ranked = sorted(zip(shares, candidates, strict=True), key=lambda pair: -pair[0])
    telling = [item for share, item in ranked if share > 0.5][:_CITED]
    evidence = [
        item.model_copy(update={"label": label, "claim": item.sentence})
        for label, item in enumerate(telling, 1)
    ]
    text, citations = "", list[Citation]()
    if evidence:
        with step.busy("Answering"):
            grounds = Grounds(evidence, question, checker=Checker(step, checker))
            text, citations = _borne_out(_write(step, model, question, evidence), grounds)
            if not text:
                text, citations = _borne_out(f"“{evidence[0].spoken}” [1]", grounds)
    return FollowUp(
        question=question,
        answer=text or _NO_ANSWER,
        answered=bool(text),
        citations=citations,
        model=model,
        usage=step.usage,
    )


def _candidates(run: RunRecord, question: str, libraries: Sequence[Library]) -> list[Evidence]:
    """What a speaker said is no evidence, so it answers only questions about the run itself."""

    def nearest(items: Sequence[Evidence]) -> list[Evidence]:
        near = ((coverage(question, titled(item.sentence, item.passage)), item) for item in items)
        return [item for share, item in sorted(near, key=lambda pair: -pair[0]) if share]

    def results_first(library: Library) -> list[Evidence]:
        """A study's aims are worded more like a question than its results are."""
        found = find_evidence(library, question, 3 * _LOOKED_AT)
        return sorted(found, key=lambda e: -e.passage.score - worth(e.sentence, e.passage) / 2)

    sources = [results_first(library)[:_LOOKED_AT] for library in libraries]
    cards = nearest([card.offered_as(0) for card in run.cards])
    sources.append(cards[:1] if libraries else cards)
    names = {turn.speaker.casefold() for turn in run.turns} & set(words(question))
    if names or _ABOUT_THE_RUN.search(question) or not (libraries or run.cards):
        said = list(_said(run))
        sources.insert(0, (nearest(said) or said)[: _LOOKED_AT - 2 * bool(libraries)])
    mixed = {item.sentence: item for item in chain(*zip_longest(*sources)) if item}
    return list(islice(mixed.values(), _LOOKED_AT + 2))


def _said(run: RunRecord) -> Iterator[Evidence]:
    """Each sentence says whose it is, so that a citation of it shows only that it was said."""

    def item(place: str, text: str) -> Evidence:
        text = head(" ".join(text.split()), _SENTENCE_TOKENS)
        return Evidence(label=0, sentence=text, passage=Passage(id=place, source=place, text=text))

    if verdict := run.verdict:
        won = f"the {verdict.winner} won the debate. " * (verdict.winner not in (None, "undecided"))
        yield item("the verdict", f"By the verdict, {won}{verdict.answer or verdict.summary}")
        for clash in verdict.clashes:
            text = f"In clash {clash.id}, on {clash.topic}, the judge found: {clash.reason}"
            yield item(f"the verdict, {clash.id}", text)
    for turn in (each for each in run.turns if each.side or each.model):
        who = f"{turn.speaker}, of the {turn.side}," if turn.side else turn.speaker
        for sentence in split_sentences(turn.standing().text):
            yield item(f"turn {turn.n}", f"{who} argued: {plain(sentence)}")


def _tells(step: Step, model: str, question: str, item: Evidence) -> float:
    prompt = step.render("ask/tells", question=question, text=titled(item.sentence, item.passage))
    if estimate_tokens(prompt) > step.abilities(model).prompt_limit(CHOICE_TOKENS):
        return 0
    choice = pick(step, model, "tells", prompt, ("yes", "no"), _TRACE)
    return choice.shares["yes"] if choice else coverage(question, item.passage.text)


def _write(step: Step, model: str, question: str, evidence: Sequence[Evidence]) -> str:
    prompt = step.render("ask/answer", question=question, evidence=evidence)
    if estimate_tokens(prompt) > step.abilities(model).prompt_limit(_ANSWER_TOKENS):
        return ""
    reply = step.ask(Request("answer", model, "", prompt, _ANSWER_TOKENS, trace=_TRACE))
    return with_markers(whole_sentences(reply.text) if reply.cut else reply.text, evidence)


def _borne_out(text: str, grounds: Grounds) -> tuple[str, list[Citation]]:
    """Only the sentences with a citation that holds."""
    checked = check_text(text, grounds)
    failed = {each.span for each in checked.citations if each.failed}
    held = [each for each in checked.citations if each.span and each.span not in failed]
    spans = sorted({each.span for each in held if each.span})
    sentences = {item.label: item.sentence for item in grounds.evidence}
    citations = [
        each.model_copy(update={"span": None, "quote": each.quote or sentences[each.marker]})
        for each in held
    ]
    return " ".join(checked.text[start:end].strip() for start, end in spans), citations
