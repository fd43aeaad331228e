"""One persona's message, and the summary of those before it."""

import re
from dataclasses import asdict, dataclass

from disputa.chatting.cues import deal
from disputa.chatting.roster import Memory
from disputa.chatting.state import CHAT, Chat
from disputa.checking.speeches import Grounds
from disputa.checking.support import Checker
from disputa.errors import ModelError
from disputa.llm.calls import Request
from disputa.options.motions import is_english
from disputa.records.events import TurnRestarted, ignore
from disputa.records.people import PERSON
from disputa.records.turns import Evidence, Point, Turn
from disputa.retrieval.selection import find_evidence
from disputa.speaking.history import History, abridged, as_shown
from disputa.speaking.writer import Draft, Faults, Review, check_evidence, check_novelty, draft_turn
from disputa.step import Step
from disputa.text.sentences import sentence_spans, split_sentences
from disputa.text.tokens import head
from disputa.text.words import content_words, own_words, repeated_share

_LONGEST_CLAIM = 50
_LONGEST_MEMORY = 40
_FEW_MESSAGES = 3
_ECHO = 0.6
_TO_CITE = 2
_FRAME_TOKENS = 120
# Below this share of new words, a message only rearranges the ones before it.
_LEAST_NEWS = 0.15
_ENOUGH_TO_TELL = 20


@dataclass
class Post:
    turn: Turn
    stand: str | None = None
    """The position that it takes, for its persona to remember."""
    stale: bool = False
    """It adds nothing to the talk."""
    heard: Memory | None = None
    """What it answers."""


class Poster:
    """The `Writer` of the message that is due."""

    def __init__(self, chat: Chat, step: Step, blank: Turn) -> None:
        self._chat, self._step, self._blank = chat, step, blank
        self._persona = chat.plan.persona(blank.speaker)
        self._english = is_english(chat.roster.topic)
        abilities = step.abilities(self._persona.model)
        self._budget, self._is_large = abilities.budget(self._english), abilities.large
        since = chat.roster.topic_since
        # A small model that still sees the old topic stays on it.
        self._messages = chat.messages(after=0 if self._is_large else since)
        others = [
            turn for turn in self._messages if turn.stage != CHAT or turn.speaker != blank.speaker
        ]
        self._answered = others[-1] if others and others[-1].n > since else None
        self._in_view = self._messages
        if not self._is_large:
            # Shown more than what it answers, it takes on the others' words, voices and lives.
            to_a_person = self._answered and self._answered.stage == PERSON
            self._in_view = self._messages[-_FEW_MESSAGES if to_a_person else -1 :]
        self._cue = deal(chat, step, self._persona, self._answered)
        self._evidence = self._search()
        self._fault: str | None = None

    def write(self, faults: Faults) -> Draft:
        step, n, again = self._step, self._blank.n, self._fault
        if again:
            step.emit(TurnRestarted(n=n, reason=f"it {again}"))
        values = self._values(again)
        frame = step.render("chat/frame", **values) if self._budget.framed else None
        # What may fail its check is not shown as it is written.
        shown_as = None if self._chat.plan.library else n
        draft = draft_turn(self._request(values, again), step, shown_as, frame)
        draft.text = _unwrapped(draft.text)
        if frame is None:
            draft.text = _without_echoes(draft.text, self._messages[-_FEW_MESSAGES:])
            draft.own = [draft.text]
        if not any(draft.own):
            raise ModelError(f"{self._persona.model}: the reply was empty.")
        return draft

    def check(self, draft: Draft) -> Review[Post]:
        topic = self._chat.roster.topic
        turn = self._blank.model_copy(update={"text": draft.text, "flags": []})
        review = Review(turn)
        if self._chat.plan.library:
            check_evidence(review, self._grounds())
        gist = split_sentences(next(filter(None, reversed(draft.own))))[-1]
        if self._budget.framed and not any(gist in turn.text[a:b] for a, b in turn.failed_spans):
            turn.points = [Point(id=f"{turn.n}a", text=gist[:1].upper() + gist[1:])]
        check_novelty(review, draft, self._messages, topic, self._chat.plan.names)
        empty = bool(review.faults.keys() - {"citations", "claims"})
        if review.faults:
            reasons = "; ".join(review.faults.values())
            self._fault = turn.flags[-1] if empty else f"failed a check: {reasons}"
        words = content_words(own_words(" ".join(draft.own)))
        news = words - content_words(" ".join(message.text for message in self._messages))
        post = Post(_what_holds(turn))
        if heard := self._answered:
            said, is_person = head(heard.text, _LONGEST_MEMORY), heard.stage == PERSON
            post.heard = Memory(
                speaker=heard.speaker, words=said, turn=heard.n, is_person=is_person
            )
        post.stale = empty or (
            len(words) >= _ENOUGH_TO_TELL and len(news) < _LEAST_NEWS * len(words)
        )
        if not post.stale:
            claim = next(iter(split_sentences(own_words(abridged(turn).text))), "")
            post.stand = head(claim, _LONGEST_CLAIM)
        return Review(post, review.faults)

    def _grounds(self) -> Grounds:
        chat, step = self._chat, self._step
        assert chat.plan.library
        return Grounds(
            self._evidence,
            chat.roster.topic,
            [message.text for message in self._messages],
            [*chat.plan.names, *(message.speaker for message in self._messages)],
            Checker(step, chat.plan.checker_model or self._persona.model),
            step.services.library(chat.plan.library, ignore),
        )

    def _search(self) -> list[Evidence]:
        plan, step = self._chat.plan, self._step
        if not plan.library:
            return []
        latest = own_words(self._answered.text)[:300] if self._answered else ""
        query = f"{self._chat.roster.topic} {latest}"
        used = [c.quote for turn in self._messages for c in turn.citations if c.quote]
        # Quietly: what is wrong with the documents was said at the start.
        library = step.services.library(plan.library, ignore, refresh=True)
        return find_evidence(library, query, step.services.settings.knowledge.passages, used)

    def _values(self, again: str | None) -> dict[str, object]:
        roster, persona, answered = self._chat.roster, self._persona, self._answered
        in_view = {message.n for message in self._in_view}
        memories = [
            each
            for each in roster.memories.get(persona.name, [])
            if each.turn not in in_view
            if self._is_large or (answered and each.speaker == answered.speaker)
        ]
        return asdict(self._cue) | {
            "voice": persona.voice,
            "memories": memories,
            "name": persona.name,
            "system_prompt": persona.system_prompt,
            "english": self._english,
            "small": self._budget.framed,
            "topic": roster.topic,
            "summary": roster.summary,
            "positions": roster.positions.get(persona.name, []) if self._is_large else [],
            "evidence": self._evidence,
            "answered": answered and answered.standing(),
            "turn": roster.spoken,
            "again": again,
        }

    def _request(self, values: dict[str, object], again: str | None) -> Request:
        chat, step, persona = self._chat, self._step, self._persona

        def render(history: History) -> str:
            shown = values | {"summary": history.summary, "messages": history.turns}
            return step.render("chat/message", **shown)

        shown = [
            as_shown(message, self._budget.whole_turns or message == self._answered)
            for message in self._in_view
        ]
        summary = chat.roster.summary if self._is_large else ""
        history = History(step.render("chat/system", **values), render, shown, summary)
        limit = step.abilities(persona.model).prompt_limit(chat.plan.tokens + _FRAME_TOKENS)
        if history.fit(limit) and not again:
            step.warn(
                f"To fit the context, {persona.name} sees only the last {len(shown)} messages."
            )
        # A large model keeps to the length that it is asked for.
        sentences = self._cue.sentences + _TO_CITE * bool(self._evidence)
        speakers = {*chat.plan.names, *(turn.speaker for turn in self._messages)}
        return Request(
            label=f"turn {self._blank.n}" + " again" * bool(again),
            model=persona.model,
            system=history.system,
            prompt=history.prompt,
            sentences=self._budget.sentences or (None if self._is_large else sentences),
            max_tokens=chat.plan.tokens,
            temperature=chat.plan.temperature,
            seed=chat.seed,
            speaker=persona.name,
            others=tuple(sorted(speakers - {persona.name})),
            addressee=self._answered.speaker if self._answered else None,
            trace={"speaker": persona.name, "stage": CHAT},
        )


def _unwrapped(text: str) -> str:
    """Asked for a message, a model often puts it in quotation marks, and adds hashtags."""
    text = re.sub(r"(?:\s+#[^\W\d]\w+)+(?=\W*$)", "", text)
    inside = re.fullmatch(r'["“]([^"“”]+)["”]?', text)
    return inside[1] if inside else text


def _without_echoes(text: str, earlier: list[Turn]) -> str:
    """A small model often begins by copying what it answers. A whole copy stays, to be flagged."""
    said = " ".join(turn.text for turn in earlier)
    spans = sentence_spans(text)
    start = next((a for a, b in spans if repeated_share(text[a:b], said) < _ECHO), 0)
    return text[start:]


def _what_holds(turn: Turn) -> Turn:
    """Without the sentences that failed their check, which may leave no text."""
    if not turn.failed_spans:
        return turn
    left = turn.standing()
    text = left.text if any(map(str.isalnum, left.text)) else ""
    held = (claim for claim in turn.claims if not claim.failed)
    claims = [claim.model_copy(update={"start": text.find(claim.text)}) for claim in held]
    return left.model_copy(update={"text": text, "claims": claims})


def new_summary(chat: Chat, step: Step) -> str:
    """By a model that is already in memory. Only large ones are shown it, or write it."""
    plan, roster = chat.plan, chat.roster
    awake = (plan.persona(name).model for name in (roster.last_speaker, *roster.awake) if name)
    model = next((each for each in awake if step.abilities(each).large), None)
    if model is None:
        return roster.summary

    def render(history: History) -> str:
        values = {"topic": roster.topic, "words": plan.summary_tokens * 6 // 10}
        return step.render(
            "chat/summarize", **values, summary=history.summary, messages=history.turns
        )

    messages = [message.standing() for message in chat.messages(roster.summarized)]
    history = History("", render, messages, roster.summary)
    checker = Checker(step, plan.checker_model or model)
    return history.summarize(checker, model, plan.summary_tokens, chat.seed)
