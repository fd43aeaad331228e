"""Find the denial, bound or condition that governs some words of a sentence.

There is no parser here, only the set phrases by which English qualifies a statement.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from disputa.checking.figures import figures
from disputa.checking.layout import Span
from disputa.checking.wording import NEGATION, content, coverage, is_lead_in, shared_content


def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source.replace(" ", r"\s+"), re.IGNORECASE)


_NOT = rf"(?:{NEGATION.pattern})(?! only\b)"
_WORD = r"[\w'’%-]+"
_UNTRUE = (
    r"false|untrue|wrong|incorrect|inaccurate|mistaken?|misleading|myth|misconception|fallacy|lie"
    r"|nonsense|unfounded|baseless|unproven|unsupported|unlikely|improbable|implausible|impossible"
    r"|doubtful|questionable|unclear|uncertain|unknown"
)
_DENIES = (
    r"den(?:y|ies|ied)|refute[sd]?|reject(?:s|ed)?|dispute[sd]?|doubt(?:s|ed)?|disprove[sdn]?"
    r"|debunk(?:s|ed)?|dismiss(?:es|ed)?|contradict(?:s|ed)?|retracted|rule[sd] out"
)
_SHOWS = (
    r"evidence|proof|signs?|indications?|reason to|grounds|basis|guarantee|support(?:s|ed)?|true"
    r"|the case|clear|certain|likely|show[ns]?|showed|finds?|found|means?|impl(?:y|ies)|follow"
    r"|suggest(?:s|ed)?|indicates?|prove[sdn]?|confirm(?:s|ed)?|establish(?:ed)?|demonstrated?"
    r"|conclude|believes?|thinks?|claim(?:s|ed)?|says?|said|assumed?|expect(?:ed)?|agree|accept"
)
_IDEA = r"claims?|ideas?|notion|view|belief|hypothesis|assumption|suggestions?|reports?|rumou?rs?"
_SELDOM = r"rarely|seldom|barely|infrequently|selten|kaum"
_FAILS = r"(?:fail(?:s|ed)?|unable|unlikely|refuse[sd]?|ceased|yet|forbidden|impossible) to"
_DENYING_FRAME = _pattern(
    rf"\b(?:(?:(?:it|there)(?:['’]s)? (?:{_WORD} ){{0,4}}?)?(?:{_UNTRUE})(?: to {_WORD})? that"
    rf"|(?:{_DENIES})(?: (?:{_WORD} ){{0,2}}(?:{_IDEA}))? that|(?:denie[sd]|doubts)(?= \Z)"
    rf"|(?:falsely|wrongly|mistakenly|incorrectly|erroneously) {_WORD}(?: that|(?= \Z))"
    rf"|(?:there {_WORD} )?(?:{_NOT}|little|insufficient|scant|lack of|{_FAILS})"
    rf" (?:(?!and\b|but\b){_WORD} ){{0,4}}?(?:{_SHOWS})"
    rf"(?:(?: (?!and\b|but\b){_WORD}){{0,12}}? that|(?= \Z))"
    rf"|(?:(?:{_UNTRUE}|not known|not clear) if|whether(?! or not))"
    rf"|(?:nicht|kein\w*|niemand|falsch|bestreitet)(?: (?!Zweifel|nur){_WORD}){{0,4}}, dass"
    r"|(?:faux|falso|pas vrai|no es cierto) que)\b"
)
_AFFIRMING = _pattern(
    rf"(?:{_NOT}|\blittle|\bfew|\bbeyond|\bhard to) (?:{_WORD} ){{0,2}}?"
    rf"(?:{_DENIES}|{_UNTRUE}|ignored?|forget|overlook|question|surpris\w+|wonder|secret)\b"
)
_CERTAINLY = _pattern(rf"{_AFFIRMING.pattern}(?=\s+that\b)")
_DENIED_AFTER = _pattern(
    rf"\W*(?:(?:but|yet|however)\W+)?(?P<pronoun>(?:this|that|which)(?: (?:{_IDEA}))? )?"
    rf"(?P<words>(?:is|was|are|has been|proved|turned out)(?: to be| simply| an?)* (?:{_UNTRUE}"
    rf"|{_DENIES}|not (?:true|so|the case|supported|correct|borne out|confirmed|proven)))\b"
)
_REPORTING = _pattern(r"\b(?:that|says?|said|claim\w*|believe\w*) ")
_NOUN_CLAUSE = _pattern(rf"(?:\A\W*|\b(?:{_IDEA}) )that ")
_DENYING_WORD = _pattern(rf"\b(?:{_UNTRUE}|{_DENIES}|{_SELDOM}|{_FAILS}|whether|little|few)\b")
_DENYING_ADVERB = _pattern(
    rf"\b(?:{_SELDOM}|{_FAILS}|far from|anything but)(?= (?:(?:ever|be|been|\w+ly) )?\Z)"
)
_DENYING_SUBJECT = _pattern(r"\s*(none of|no|neither|not one|not all|not every|few)\b")

_LIMIT = (
    r"(?:(?:no|not) )?(?:fewer|less|lower|more|greater|higher) than|up to|at (?:most|least|best)"
    r"|as (?:many|much|few|little|high|low) as|a (?:maximum|minimum) of|under|below"
    r"|(?:weniger|mehr) als|bis zu|höchstens|mindestens"
)
_NEARLY = r"over|above|nearly|almost"
_BOUND = _pattern(rf"\b(?:(?P<limit>{_LIMIT})|{_NEARLY})(?= \Z)")
_ANY_BOUND = _pattern(
    rf"\b(?:{_LIMIT}|{_NEARLY}|about|around|roughly|approximately|some|most|few\w*|less|only)\b"
    r"|[<>≤≥~]"
)
_BOUND_AFTER = _pattern(r",? (or (?:less|fewer|more)|at (?:most|least|best))\b(?! \w)")
_SHARE = _pattern(
    rf"\b(?:(?:{_LIMIT}|only) )?(?:(?:[\d.]+\s?(?:%|per\s?cent)|half|a (?:third|quarter|minority))"
    rf" of|(?:a few|some)(?: of)?)(?= (?:{_WORD} ){{0,3}}\Z)"
)
_DURATION = _pattern(r"\S+[\s-](?:second|minute|hour|day|week|month|year|decade)")

_PLACE = r"at|in|on|for|with|when|where|while|if|after|before|during|under|among|until|once"
_IF = (
    rf"(?:but )?only (?:{_PLACE})|(?<!even\s)(?<!\bas\s)if(?! (?:any|anything|not|ever)\b)|unless"
    r"|provid(?:ed|ing) that|(?<=,\s)provided|provided(?= (?:the|it|they)\b)|(?:as|so) long as"
    r"|on (?:the )?condition that|assuming|except|nur (?:bei|wenn|im|in)|sofern|außer"
)
_CONDITION = _pattern(rf"\b(?:{_IF})\b")
_CONDITION_AFTER = _pattern(
    rf"(?P<between>(?: {_WORD}){{0,8}}?)[,;]?[\s(—–]+(?P<words>(?:{_IF}|but not (?:{_PLACE})"
    rf"|(?P<when>(?<!,\s)when(?! compar)|until|subject to)"
    rf"|(?:at|in|on|for|during)(?: {_WORD}){{1,3}} only"
    r"(?!\s*\w))\b[^,;.()—]*)"
)
_CONDITION_FIRST = _pattern(
    rf"\W*(only (?:{_PLACE})\b[^,;]*?(?= (?:is|are|can|will|do|does) )"
    rf"|(?:{_IF}|provided|in theory)\b[^,;]*(?=,)),?\s*(?:then )?"
)
_ANY_CONDITION = _pattern(rf"\b(?:{_IF}|only|when|whenever|until|provided|subject to|depend\w*)\b")
# A paraphrase may put a condition in many ways, so only the plainest are missed in one.
_PLAIN_CONDITION = re.compile(
    r"\b(?:unless|except|provided that"
    r"|(?<!not )only (?:if|when|where|while|after|at|in|for|among))\b[^,.;()]+"
)
_ANY_LIMIT = _pattern(
    r"\b(?:unless|except\w*|provided|only|if|when|where|without|some\w*|usually|most\w*"
    r"|generally|normally|certain|long as)\b"
)
_ASKS = _pattern(r"\b(?:see|know|ask|test|check|determine|assess|examine|investigate)\w*\s*\Z")
_LEFT_OUT = _pattern(
    rf"{_NOT}|\b(?:{_SELDOM}|{_FAILS}|far from"
    rf"|(?P<mild>(?:only(?= (?:{_PLACE})\b)|{_IF}|{_UNTRUE}|{_DENIES}"
    r"|sometimes|occasionally|part(?:ial)?ly|may|might"
    r"|could|possibly|allegedly|supposedly|almost|nearly|less|least|few)))\b"
)

_AUXILIARY = _pattern(
    r"\b(?:is|are|was|were|has|have|had|can|could|will|would|may|might|must|should|do|does|did"
    r"|ist|sind)\b"
)
_VERB_LIKE = _pattern(
    r"\w{3,}ed|ran|fell|rose|grew|cut|made|took|went|came|paid|sold|lost|won|led"
    r"|(?:pay|run|cut|make|save|work|help|reduce|improve|cause)s"
)
_PRESENT = _pattern(r"\b(?:is|are|can|will|may)\b")
_BREAK = _pattern(
    r"[;:—!?]|[.,](?!\d)|\n\s*\n|\b(?:but|because|although|though|while|whereas|which|who|since"
    r"|however|so(?! long)|and(?= (?:the|it|they|we|there|this)\b))\b"
)
_PARENTHESIS = re.compile(r"\([^()]*\)|(?<=that),[^,]{1,40},")
_COMPLEMENT = _pattern(rf" (?:{_PLACE}|by|to|from|than|that)\b")
_LEAST_CLAUSE = 3
_RESTATED = 0.33
_LONGEST_GAP = 4
_LOOK_AHEAD = 20
_LONGEST_NAMED = 12


@dataclass(frozen=True)
class Excerpt:
    """Some words of a source, and what the speaker puts before and after them."""

    source: str
    sentence: Span
    kept: Sequence[Span]
    said_before: str
    said_after: str
    quoted: bool = True
    """A quote is held to the letter. Other claims are faulted only beyond doubt."""


def without_affirmations(text: str) -> str:
    """Phrases such as "no doubt that" hold a negation, but deny nothing."""
    return _CERTAINLY.sub(";", text)


def left_out(excerpt: Excerpt) -> str | None:
    """The source's words that qualify the excerpt, unless the speaker says as much."""
    context = _Context(excerpt)
    found = (*context.denials(), *context.bounds(), *context.conditions(), *context.gaps())
    words = found[0].split() if found else []
    return " ".join(words[:_LONGEST_NAMED]) + "…" * (len(words) > _LONGEST_NAMED) or None


def dropped_condition(claim: str, sentence: str) -> str | None:
    """Where a paraphrase restates the sentence up to its condition, and has nothing of that."""
    condition = _PLAIN_CONDITION.search(sentence)
    if not condition or _ANY_LIMIT.search(claim):
        return None
    main = sentence[: condition.start()]
    kept = (content(condition[0]) - content(main)) & content(claim)
    return condition[0] if coverage(claim, main) >= _RESTATED and not kept else None


class _Context:
    def __init__(self, excerpt: Excerpt) -> None:
        self._excerpt = excerpt
        source, (first, last) = excerpt.source, excerpt.sentence
        start, end = excerpt.kept[0][0], excerpt.kept[-1][1]
        self._before = _PARENTHESIS.sub(" ", source[first:start]).rstrip("\"“‘'*_")
        self._words = " ".join(source[slice(*span)] for span in excerpt.kept)
        self._after = source[end : max(end, last)].lstrip("\"”’'*_")
        self._beyond = source[end:]
        self._lead = _BREAK.split(self._before)[-1]
        self._rest = _BREAK.split(self._after)[0] if self._words[-1].isalnum() else ""
        self._said = f"{excerpt.said_before} ; {excerpt.said_after}"

    def denials(self) -> Iterator[str]:
        if self._speaker_denies():
            return
        for frame in _DENYING_FRAME.finditer(self._before):
            scope = self._before[frame.end() :]
            run_up = _BREAK.split(self._before[: frame.start()])[-1] + frame[0]
            if not (_BREAK.search(scope) or _AFFIRMING.search(run_up)) and self._states(scope):
                yield frame[0]
        if adverb := _DENYING_ADVERB.search(self._before):
            yield adverb[0]
        subject = _DENYING_SUBJECT.match(self._lead)
        if subject and not _AFFIRMING.search(self._lead):
            scope = self._lead[subject.end() :]
            if not re.search(r"\b(?:that|and)\b", scope) and self._states(scope):
                yield subject[1]
        yield from self._denials_after()

    def _denials_after(self) -> Iterator[str]:
        reporting = _REPORTING.search(self._lead)
        lead = self._lead[reporting.end() if reporting else 0 :]
        for word_end in re.finditer(r"\A|(?<=\w)\b", self._rest):
            if denied := _DENIED_AFTER.match(self._beyond, word_end.end()):
                is_flat = re.search(r"false|true|myth|correct|the case", denied["words"])
                if denied["pronoun"]:
                    applies = (reporting or is_flat) and not _REPORTING.search(self._words)
                else:
                    applies = _NOUN_CLAUSE.search(self._lead) is not None
                if applies and self._states(lead, self._rest[: word_end.end()]):
                    yield denied["words"]

    def bounds(self) -> Iterator[str]:
        excerpt = self._excerpt
        said = " ".join(excerpt.said_before.split()[-6:]) if excerpt.quoted else self._said
        if _ANY_BOUND.search(said) or _BOUND_AFTER.match(excerpt.said_after):
            return
        for start, end in excerpt.kept:
            words = excerpt.source[start:end]
            bound = _BOUND.search(excerpt.source, max(0, start - 40), start)
            is_amount = any(figure.start == 0 for figure in figures(words)) or re.match(
                r"(?:half|all|every|twice|one)\b", words, re.IGNORECASE
            )
            is_period = bound and bound[0].lower() == "over" and _DURATION.match(words)
            if bound and is_amount and not is_period and (excerpt.quoted or bound["limit"]):
                yield bound[0]
        if (after := _BOUND_AFTER.match(self._after)) and figures(self._words):
            yield after[1]
        share = _SHARE.search(self._lead)
        if share and is_lead_in(self._lead[: share.start()]) and not figures(said):
            subject = self._lead[share.end() :]
            is_named = all(shared_content(self._said, word) for word in _content(subject))
            if is_named and self._states(subject):
                yield share[0]

    def conditions(self) -> Iterator[str]:
        if _ANY_CONDITION.search(self._said):
            return
        for condition in self._conditions():
            if shared_content(self._said, _CONDITION.sub("", condition)) < 0.5:
                yield condition

    def gaps(self) -> Iterator[str]:
        excerpt = self._excerpt
        for (_, start), (end, _) in pairwise(excerpt.kept):
            gap = excerpt.source[start:end]
            if not excerpt.quoted and (len(gap.split()) > _LONGEST_GAP or _BREAK.search(gap)):
                continue
            # The word after the gap shows what "only" does.
            for found in _LEFT_OUT.finditer(excerpt.source, start, end + _LOOK_AHEAD):
                if found.start() >= end:
                    break
                is_said = re.search(rf"\b{re.escape(found[0])}\b", self._said, re.IGNORECASE)
                if not is_said and found[0] != "May" and (excerpt.quoted or not found["mild"]):
                    yield found[0]

    def _conditions(self) -> Iterator[str]:
        after = _CONDITION_AFTER.match(self._after) if self._words[-1].isalnum() else None
        if after and not re.search(rf"\b(?:and|or|that)\b|{_BREAK.pattern}", after["between"]):
            is_rule = self._excerpt.quoted and _PRESENT.search(self._words) and not after["between"]
            asks = _ASKS.search(self._words + after["between"])
            if (
                (is_rule or not after["when"])
                and not asks
                and self._states(self._lead, after["between"])
            ):
                yield after["words"]
        if first := _CONDITION_FIRST.match(self._before):
            scope = self._before[first.end() :]
            if not _BREAK.search(scope) and self._states(scope):
                yield first[1]
        if condition := _CONDITION.search(self._lead):
            scope = self._lead[condition.end() :]
            is_clause = re.search(
                r"(?:if|unless|that|as|assuming|provided)\Z", condition[0].lower()
            )
            if is_clause and self._states(scope):
                yield condition[0]

    def _speaker_denies(self) -> bool:
        excerpt = self._excerpt
        if not excerpt.quoted:
            return bool(NEGATION.search(self._said) or _DENYING_WORD.search(self._said))
        before = _BREAK.split(excerpt.said_before.rstrip(" \n>*_:,"))[-1]
        near = _AFFIRMING.sub("", f"{before} {_BREAK.split(excerpt.said_after)[0]}")
        return bool(
            re.search(_NOT, near, re.IGNORECASE)
            or _DENYING_WORD.search(near)
            or _DENIED_AFTER.match(excerpt.said_after)
            or re.match(
                rf"\W*(?:but|yet)\b.*(?:{_NOT}|{_DENYING_WORD.pattern})", excerpt.said_after
            )
        )

    def _states(self, lead: str, rest: str | None = None) -> bool:
        """Whether the speaker repeats what the clause says, beyond naming a thing in it."""
        clause = f"{lead} {self._words}{self._rest if rest is None else rest}"
        claim = f"{self._said} {self._words}"
        if verb := _AUXILIARY.search(clause):
            # German puts the verb last.
            predicate = _content(clause[verb.end() :])[:1] or _content(clause[: verb.start()])[-1:]
            return any(shared_content(claim, word) for word in predicate)
        copied = _content(self._words)
        if len(copied) >= _LEAST_CLAUSE and any(map(_VERB_LIKE.fullmatch, copied[1:])):
            return True
        opening = re.match(rf"\s*(?:\S+\s+){{{_LEAST_CLAUSE - 1}}}", clause)
        complement = _COMPLEMENT.search(clause, opening.end()) if opening else None
        head = clause[: complement.start()] if complement else clause
        words = _content(head)
        return len(words) > 1 and all(shared_content(claim, word) for word in words[-2:])


def _content(text: str) -> list[str]:
    return [word for word in re.findall(r"\w+", text) if shared_content(word, word)]
