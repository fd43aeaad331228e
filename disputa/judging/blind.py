"""Speeches as a judge is shown them: without names, and with what the checks found."""

import re
from collections.abc import Sequence

from disputa.records.marks import TONES, mark_of, placed_citations, unmarked
from disputa.records.turns import SIDES, Citation, Turn
from disputa.step import Step

_BRACKETED = re.compile(r"[\[［【]([^\[\]［］【】]*)[\]］】]")
_MARKER_OR_BRACKET = re.compile(r"\[\d+\]|[\[\]]")
_NUMBER_AND_REMARK = re.compile(r"\s*(\d+)\s*[:：]\s*[^\d\s]")
_OUR_PHRASES = re.compile(
    r"quote\W+found|(?:cited|claim)\W+not\W+checked|failed\W+its\W+check", re.I
)
_OUR_LABELS = re.compile("|".join([*TONES, "verified"]), re.I)


class BlindTranscript:
    def __init__(self, motion: str, turns: Sequence[Turn], step: Step) -> None:
        self.speeches = [turn for turn in turns if turn.side]
        self._step = step
        self._sides = {turn.speaker: turn.side for turn in self.speeches}
        self._names = _any_of({name for name in self._sides if name.lower() not in SIDES})
        models = {form for turn in self.speeches if turn.model for form in _forms(turn.model)}
        # A model may be called "solar", and so may the subject.
        self._models = _any_of({m for m in models if m.lower() not in motion.lower()}, re.I)

    def exchange(self, speeches: Sequence[Turn]) -> str:
        return "\n\n".join(self.shown(speech) for speech in speeches)

    def shown(self, speech: Turn) -> str:
        def own_words(text: str) -> str:
            return self.unnamed(text, speech)

        if speech.forfeit:
            flags = [own_words(flag) for flag in speech.flags]
            return self._step.render("judge/speech", n=speech.n, text="…", flags=flags)
        text = own_words(speech.text)
        failed = {own_words(claim.text): claim for claim in speech.claims if claim.failed}
        for words, claim in failed.items():
            mark = self._step.render("judge/claim", mark=mark_of(claim))
            # Its words may have been laid out differently, as in an export that was read back.
            same = r"\s+".join(map(re.escape, words.split()))
            if found := re.search(same, text):
                text = f"{text[: found.end()]} {mark}{text[found.end() :]}"
        placed = placed_citations(text, speech.citations)
        for start, index in sorted(placed.items(), reverse=True):
            rest = text[start:].partition("]")[2]
            text = text[:start] + self._mark(speech.citations[index]) + rest
        seen = {speech.citations[index].marker for index in placed.values()}
        unplaced = [self._mark(each) for each in speech.citations if each.marker not in seen]
        text, flags = " ".join([text, *unplaced]), [own_words(flag) for flag in speech.flags]
        return self._step.render("judge/speech", n=speech.n, text=text, flags=flags)

    def _mark(self, citation: Citation) -> str:
        # A user's own prompt may know only of `status`.
        told = citation.model_copy(update={"status": "unsupported"} if citation.failed else {})
        return self._step.render("judge/mark", citation=told, mark=mark_of(citation))

    def unnamed(self, text: str, speech: Turn) -> str:
        def stand_in(name: re.Match[str]) -> str:
            who = "teammate" if self._sides[name[0]] == speech.side else "opponent"
            return self._step.render("judge/name", who="self" if name[0] == speech.speaker else who)

        text = self._names.sub(stand_in, _disarmed(text))
        return self._models.sub(lambda _: self._step.render("judge/name", who="model"), text)


def _disarmed(text: str) -> str:
    """A speaker's words without what imitates a mark. Only markers keep their square brackets."""

    def plain(bracketed: re.Match[str]) -> str:
        inside = "".join(filter(str.isprintable, bracketed[1]))
        if remark := _NUMBER_AND_REMARK.match(inside):
            return f"[{remark[1]}]"
        return "" if _OUR_LABELS.match(inside.strip()) else bracketed[0]

    text = _OUR_PHRASES.sub("…", _BRACKETED.sub(plain, unmarked(text)))
    return _MARKER_OR_BRACKET.sub(lambda found: {"[": "(", "]": ")"}.get(found[0], found[0]), text)


def _forms(model: str) -> set[str]:
    """The ways in which a model might name itself."""
    short = model.rsplit("/", 1)[-1]
    return {model, short, short.partition(":")[0]} - {""}


def _any_of(names: set[str], flags: int = 0) -> re.Pattern[str]:
    # Only Latin letters bound a name: scripts without spaces run straight into it.
    listed = "|".join(map(re.escape, sorted(filter(None, names), key=len, reverse=True)))
    return re.compile(rf"(?<![0-9A-Za-zÀ-ɏ])(?:{listed or '(?!)'})(?![0-9A-Za-zÀ-ɏ])", flags)
