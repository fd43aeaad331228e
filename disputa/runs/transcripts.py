"""Reading a debate from a file: one of our exports, JSON from elsewhere, or labelled text."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import BaseModel, TypeAdapter, ValidationError

from disputa.errors import UsageError
from disputa.records.cards import Card, Searched
from disputa.records.marks import SIGNS
from disputa.records.run import FORMAT, too_new
from disputa.records.turns import SIDES, Citation, Claim, Side, Support, Turn
from disputa.text.files import read_text
from disputa.text.sentences import split_sentences

_MOST_MEGABYTES = 50
_SIDES: dict[str, Side] = {
    **dict.fromkeys("pro affirmative aff proposition prop government for".split(), "affirmative"),
    **dict.fromkeys("con negative neg opposition opp contra against".split(), "negative"),
}
_PLAIN_LABELS = frozenset("pro con contra affirmative negative aff neg".split())
_SIDE = "|".join(sorted(_SIDES, key=len, reverse=True))
_ORDINAL = r"(?:first|second|third|1st|2nd|3rd|round \d+\W{0,3})"
_STAGE = r"(?:\d+|opening|rebuttal|closing|statement|round|speaker|speech|side|team)"
# "Pro:", "**Con (Bo), round 2:**", "## First affirmative", "Ann (pro):" and "Moderator:".
_LABEL = re.compile(
    rf"""^[ \t]*(?:\#{{1,6}}[ \t]+|[->][ \t]+)?[*_]{{0,3}}(?:\d+[.)][ ]+)?
    (?: (?:{_ORDINAL}[ ]*)?(?P<side>{_SIDE})\b
        (?:[ ,–—-]+{_STAGE}\b|[ ]*\((?:{_STAGE}\b[^()\n]*|(?P<name>[^()\n]{{1,40}}))\)){{0,5}}
      | (?P<speaker>[^\W\d][\w .'-]{{0,39}}?)[ ]*\((?P<speakers_side>{_SIDE})\b[^()\n]{{0,40}}\)
      | (?P<aside>moderator|chair|judge|verdict|winner)
    )[*_]{{0,3}}[ \t]*(?:[:：][*_]{{0,3}}|$)""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
_MOTION = re.compile(
    r"^[#*_ \t]*(?:motion|topic|resolution|resolved)[*_]*[:：][*_ \t]*(.+?)[*_ \t]*$",
    re.IGNORECASE | re.MULTILINE,
)
_EXPORT = re.compile(r"\A# (.+)\n\nRun \w+, \w+\. ")
_EXPORTED_TURN = re.compile(
    r"^### (\d+)\. (.+) \((affirmative|negative), (.+?)(?: (\d+))?\)\n((?:(?!#|\*).*\n?)*)",
    re.MULTILINE,
)
# Earlier releases wrote no sign, and gave the reason as the detail.
_EXPORTED_MARK = (
    rf", \*\*(?:[{''.join(SIGNS.values())}] )?(?P<mark>[a-z, ]+)\*\*"
    r"(?: \((?P<reason>.*?)\))?(?:: (?P<detail>.*))?"
)
_EXPORTED_CLAIM = re.compile(rf"- “(?P<text>.+?)”{_EXPORTED_MARK}")
_EXPORTED_CITATION = re.compile(
    r"- \\\[(?P<marker>\d+)\] (?P<source>.+?)"
    r"(?:, p\. (?P<page>\d+)(?: \(printed (?P<label>.+?)\))?|, § (?P<section>.+?))?"
    rf"(?: · (?P<file>[^·]+?))?{_EXPORTED_MARK}"
)
_SUPPORTS: dict[str, Support] = {
    "supported": "supported",
    "quote accurate": "supported",
    "contradicted": "contradicted",
    "not shown": "not_shown",
}


class _Settings(BaseModel):
    searched: Searched | None = None


@dataclass
class Transcript:
    motion: str | None
    turns: list[Turn]
    cards: list[Card] = field(default_factory=list)
    searched: Searched | None = None


def read_transcript(path: Path) -> Transcript:
    text = read_text(path, _MOST_MEGABYTES).strip()
    if not text:
        raise UsageError(f"{path} is empty.")
    if path.suffix.lower() == ".json" or text.startswith("{"):
        transcript = _from_json(text, path)
    elif exported := _EXPORT.match(text):
        transcript = Transcript(_unescaped(exported[1]), _from_export(text))
    else:
        transcript = _from_labels(text)
    for side in SIDES:
        if not any(turn.side == side for turn in transcript.turns):
            raise UsageError(
                f"{path} has no speech for the {side}. In text, begin each speech with 'Pro:' or "
                "'Con:'. In JSON, give `speeches`, each with `side` and `text`."
            )
    return transcript


def _from_json(text: str, path: Path) -> Transcript:
    try:
        data = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path} is not valid JSON: {error}.") from None
    if isinstance(data, dict) and isinstance(data.get("format"), int) and data["format"] > FORMAT:
        raise UsageError(too_new(path, data["format"]))
    listed = data.get("speeches", data.get("turns")) if isinstance(data, dict) else None
    if not isinstance(listed, list):
        raise UsageError(f"{path} must hold an object with `motion` and a list of `speeches`.")
    motion = data.get("motion") or data.get("topic")
    if not isinstance(motion, str | None):
        raise UsageError(f"The motion in {path} must be text.")
    if "format" in data and "speeches" not in data:
        try:
            cards = TypeAdapter(list[Card]).validate_python(data.get("cards", []))
            turns = [Turn.model_validate(turn) for turn in listed]
            return Transcript(
                motion, turns, cards, _Settings.model_validate(data.get("settings", {})).searched
            )
        except ValidationError as error:
            fault = error.errors()[0]
            where = ".".join(map(str, fault["loc"]))
            raise UsageError(
                f"A turn or a card in {path} is faulty: {where}: {fault['msg']}."
            ) from None
    said = [_listed_speech(item, f"Speech {n} of {path}") for n, item in enumerate(listed, 1)]
    return Transcript(motion, _turns(said))


def _listed_speech(item: Any, where: str) -> tuple[Side, str | None, str]:
    if not isinstance(item, dict) or not isinstance(item.get("text"), str):
        raise UsageError(f"{where} needs a `side` and a `text`.")
    side = _SIDES.get(str(item.get("side")).strip().lower())
    if side is None:
        raise UsageError(f"{where} needs a `side` of pro, con, affirmative or negative.")
    speaker = item.get("speaker")
    return side, speaker if isinstance(speaker, str) else None, item["text"]


def _from_labels(text: str) -> Transcript:
    labels = list(_LABEL.finditer(text))
    # Where "Pro:" and "Con:" part the speeches, a line that begins "For:" is within one.
    if {_SIDES[word] for label in labels if (word := _word(label)) in _PLAIN_LABELS} == set(SIDES):
        labels = [label for label in labels if label["aside"] or _word(label) in _PLAIN_LABELS]
    ends = [label.start() for label in labels[1:]] + [len(text)]
    said = [
        (_SIDES[_word(label)], label["name"] or label["speaker"], text[label.end() : end])
        for label, end in zip(labels, ends, strict=False)
        if _word(label) in _SIDES
    ]
    first = next((label for label in labels if not label["aside"]), None)
    preface = text[: first.start()] if first else ""
    title = text[: labels[0].start()].strip().partition("\n")[0] if labels else ""
    named = _MOTION.search(preface)
    return Transcript(named[1] if named else title.strip("#*_ \t") or None, _turns(said))


def _word(label: re.Match[str]) -> str:
    return (label["side"] or label["speakers_side"] or "").casefold()


def _turns(said: list[tuple[Side, str | None, str]]) -> list[Turn]:
    """A side's first speech is its opening. A blank one, as after a forfeit, is no speech."""
    turns: list[Turn] = []
    rounds = dict.fromkeys(SIDES, 0)
    for side, speaker, text in said:
        if text.strip():
            turns.append(
                Turn(
                    n=len(turns) + 1,
                    stage="rebuttal" if rounds[side] else "opening",
                    round=rounds[side],
                    speaker=_storable(speaker or "").strip() or side.title(),
                    side=side,
                    text=_storable(text).strip(),
                )
            )
            rounds[side] += 1
    return turns


def _storable(text: str) -> str:
    """JSON can spell half a character, which no database will take."""
    return text.encode("utf-8", "replace").decode()


def _from_export(text: str) -> list[Turn]:
    """Markdown keeps each mark, but neither the flow nor the models."""
    turns: list[Turn] = []
    for _, speaker, side, stage, number, body in _EXPORTED_TURN.findall(text):
        # The export escapes a dash that begins a speech's own line, so these are our notes.
        notes = [line for line in body.splitlines() if line.startswith("- ")]
        words = _unescaped("\n".join(x for x in body.splitlines() if x not in notes).strip())
        cited = filter(None, map(_EXPORTED_CITATION.fullmatch, notes))
        claimed = filter(None, map(_EXPORTED_CLAIM.fullmatch, notes))
        turns.append(
            Turn(
                n=len(turns) + 1,
                stage=_unescaped(stage).replace("-", "_"),
                round=int(number or 0),
                speaker=_unescaped(speaker),
                side=side,
                text=words,
                citations=[_exported_citation(line, words) for line in cited],
                claims=[_exported_claim(line, words) for line in claimed],
                flags=[_unescaped(x[8:]) for x in notes if x.startswith("- Flag: ")],
            )
        )
    return turns


def _exported_citation(line: re.Match[str], speech: str) -> Citation:
    detail, reason = (_unescaped(line[part] or "") or None for part in ("detail", "reason"))
    failed, first = line["mark"] == "unsupported", _unescaped(line["source"])
    claims = (s for s in split_sentences(speech) if f"[{line['marker']}]" in s)
    return Citation(
        claim=next(claims, ""),
        marker=int(line["marker"]),
        source=None if first == "no such passage" else _unescaped(line["file"] or "") or first,
        title=first if line["file"] else None,
        section=_unescaped(line["section"] or "") or None,
        page=int(line["page"]) if line["page"] else None,
        page_label=line["label"],
        status="unsupported" if failed else "verified" if detail else "cited",
        support=_SUPPORTS.get(line["mark"], "unchecked"),
        only_quotes=line["mark"] == "quote accurate",
        quote=detail[1:-1] if detail and not failed else None,
        problem=(reason or detail) if failed else None,
        reason=None if failed else reason,
    )


def _exported_claim(line: re.Match[str], speech: str) -> Claim:
    text = _unescaped(line["text"])
    return Claim(
        text=text,
        start=max(speech.find(text), 0),
        support=_SUPPORTS.get(line["mark"], "unchecked"),
        reason=_unescaped(line["reason"] or "") or None,
    )


def _unescaped(text: str) -> str:
    return re.sub(r"\\([^\w\s]|_)", r"\1", text)
