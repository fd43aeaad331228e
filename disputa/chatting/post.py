"""One persona's message, and the summary of those before it."""

from dataclasses import dataclass

from disputa.chatting.state import CHAT, Chat
from disputa.checking.speeches import Grounds
from disputa.checking.support import Checker
from disputa.errors import ModelError
from disputa.llm.calls import Request
from disputa.options.motions import is_english
from disputa.records.events import TurnRestarted, ignore
from disputa.records.turns import Evidence, Point, Turn
from disputa.retrieval.selection import find_evidence
from disputa.speaking.history import History, abridged, as_shown
from disputa.speaking.writer import Draft, Faults, Review, check_evidence, check_novelty, draft_turn
from disputa.step import Step
from disputa.text.sentences import split_sentences
from disputa.text.tokens import head
from disputa.text.words import content_words, own_words

_LONGEST_CLAIM = 50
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


class Poster:
    """The `Writer` of the message that is due."""

    def __init__(self, chat: Chat, step: Step, blank: Turn) -> None:
        self._chat, self._step, self._blank = chat, step, blank
        self._persona = chat.plan.persona(blank.speaker)
        self._english = is_english(chat.roster.topic)
        self._budget = step.abilities(self._persona.model).budget(self._english)
        since = chat.roster.topic_since
        # A small model that still sees the old topic stays on it.
        self._messages = chat.messages(after=0 if self._budget.whole_turns else since)
        others = [
            turn for turn in self._messages if turn.stage != CHAT or turn.speaker != blank.speaker
        ]
        self._answered = others[-1] if others and others[-1].n > since else None
        self._evidence = self._search()
        self._fault: str | None = None

    def write(self, faults: Faults) -> Draft:
        step, n, again = self._step, self._blank.n, self._fault
        if again:
            step.emit(TurnRestarted(n=n, reason=f"it {again}"))
        values = self._values(again)
        frame = step.render("chat/frame", **values) if self._budget.framed else None
        draft = draft_turn(self._request(values, again), step, n, frame)
        if not any(draft.own):
            raise ModelError(f"{self._persona.model}: the reply was empty.")
        return draft

    def check(self, draft: Draft) -> Review[Post]:
        topic = self._chat.roster.topic
        turn = self._blank.model_copy(update={"text": draft.text, "flags": []})
        review = Review(turn)
        if self._evidence:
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
        if empty or (len(words) >= _ENOUGH_TO_TELL and len(news) < _LEAST_NEWS * len(words)):
            return Review(Post(turn, stale=True), review.faults)
        claim = next(iter(split_sentences(own_words(abridged(turn).text))), "")
        return Review(Post(turn, stand=head(claim, _LONGEST_CLAIM)), review.faults)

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
        roster, persona = self._chat.roster, self._persona
        return {
            "name": persona.name,
            "system_prompt": persona.system_prompt,
            "english": self._english,
            "small": self._budget.framed,
            "topic": roster.topic,
            "summary": roster.summary,
            "positions": roster.positions.get(persona.name, []),
            "evidence": self._evidence,
            "answered": self._answered and self._answered.standing(),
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
            for message in self._messages
        ]
        history = History(step.render("chat/system", **values), render, shown, chat.roster.summary)
        limit = step.abilities(persona.model).prompt_limit(chat.plan.tokens + _FRAME_TOKENS)
        if history.fit(limit) and not again:
            step.warn(
                f"To fit the context, {persona.name} sees only the last {len(shown)} messages."
            )
        speakers = {*chat.plan.names, *(turn.speaker for turn in self._messages)}
        return Request(
            label=f"turn {self._blank.n}" + " again" * bool(again),
            model=persona.model,
            system=history.system,
            prompt=history.prompt,
            sentences=self._budget.sentences,
            max_tokens=chat.plan.tokens,
            temperature=chat.plan.temperature,
            seed=chat.seed,
            speaker=persona.name,
            others=tuple(sorted(speakers - {persona.name})),
            trace={"speaker": persona.name, "stage": CHAT},
        )


def new_summary(chat: Chat, step: Step) -> str:
    """By the last speaker's model, which is already in memory."""
    plan, roster = chat.plan, chat.roster

    def render(history: History) -> str:
        values = {"topic": roster.topic, "words": plan.summary_tokens * 6 // 10}
        return step.render(
            "chat/summarize", **values, summary=history.summary, messages=history.turns
        )

    messages = [message.standing() for message in chat.messages(roster.summarized)]
    history = History("", render, messages, roster.summary)
    model = plan.persona(roster.last_speaker or "").model
    checker = Checker(step, plan.checker_model or model)
    return history.summarize(checker, model, plan.summary_tokens, chat.seed)
