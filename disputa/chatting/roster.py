"""Who is awake in a chat, whose turn it is, and what the chat remembers. Its size is bounded."""

import random

from pydantic import BaseModel, Field

from disputa.options.chat import ChatPlan

_POSITIONS_KEPT = 4
# Of what people said to a persona, and of what the other personas did.
_MEMORIES_KEPT = {True: 6, False: 3}
_FIRST_BENCH = 10
_LONGEST_BENCH = 500


class Position(BaseModel):
    topic: str
    claim: str


class Memory(BaseModel):
    speaker: str
    words: str
    turn: int
    is_person: bool


class Roster(BaseModel):
    awake: list[str] = Field([], description="Longest awake first.")
    asleep: list[str] = Field([], description="Longest asleep first.")
    due: list[str] = Field([], description="Who has yet to speak in this cycle.")
    speaker: str | None = None
    last_speaker: str | None = None
    called: str | None = Field(None, description="Named by a person, and so next.")
    spoken: int = 0
    until: int | None = None

    topic: str = ""
    first_topic: str | None = Field(None, description="The one that the settings named.")
    topic_drawn: bool = False
    topic_since: int = Field(0, description="The turn that set it.")
    topic_spoken: int = 0
    used_topics: list[str] = []
    staleness: int = 0

    summary: str = ""
    summarized: int = Field(0, description="The last turn that the summary covers.")
    positions: dict[str, list[Position]] = {}
    stands: list[str] = Field([], description="The two opposed stands on the topic.")
    sides: dict[str, int] = Field({}, description="Which of them each persona holds.")
    conceded: list[str] = Field([], description="Who has given ground on this topic.")
    lives: dict[str, list[str]] = Field({}, description="Facts, by persona's name and prompt.")
    memories: dict[str, list[Memory]] = {}

    failures: dict[str, int] = Field({}, description="In a row, by persona.")
    benched_until: dict[str, int] = {}
    misses: int = Field(0, description="Turns in a row that nobody could take.")
    loaded: list[str] = Field([], description="Ollama's models that this chat loaded.")

    def seat(self, plan: ChatPlan) -> None:
        """Fit the seats to the plan's personas, keeping the order of those already here."""
        known = [name for name in (*self.awake, *self.asleep) if name in plan.names]
        order = known + [name for name in plan.names if name not in known]
        self.awake, self.asleep = order[: plan.seats], order[plan.seats :]
        self.due = [name for name in self.due if name in self.awake] or list(self.awake)
        self.positions = {name: held for name, held in self.positions.items() if name in order}
        self.memories = {name: held for name, held in self.memories.items() if name in order}
        cast = {persona.identity for persona in plan.personas}
        self.lives = {identity: life for identity, life in self.lives.items() if identity in cast}
        self.called, self.failures, self.benched_until = None, {}, {}

    def is_fit(self, name: str) -> bool:
        return self.benched_until.get(name, 0) <= self.spoken

    def next_speaker(self) -> tuple[str, list[tuple[str, str]]]:
        """Who speaks, and the (sleeper, joiner) changes of seat that come first."""
        changes = []
        if not any(map(self.is_fit, self.awake + self.asleep)):
            self.benched_until = {}
        for name in [name for name in self.awake if not self.is_fit(name)]:
            changes += self._swap(name)
        if (called := self.called) and self.is_fit(called):
            if called in self.asleep:
                changes += self._swap(self.awake[0], called)
            return called, changes
        if not self._candidates():
            changes += self._swap(self.awake[0])
            self.due = list(self.awake)
        # The last speaker goes again only if nobody else can.
        return (self._candidates() or list(filter(self.is_fit, self.awake)))[0], changes

    def spoke(self, name: str, claim: str | None, *, stale: bool = False) -> None:
        self.staleness = self.staleness + 1 if stale else max(0, self.staleness - 1)
        self.spoken += 1
        self.topic_spoken += 1
        self.last_speaker, self.called, self.misses = name, None, 0
        self.due = [other for other in self.due if other != name]
        self.failures.pop(name, None)
        self.benched_until.pop(name, None)
        if claim:
            held = self.positions.get(name, [])
            # On each topic, the first stand that it took and the latest.
            if len(held) > 1 and held[-1].topic == held[-2].topic == self.topic:
                held = held[:-1]
            latest = Position(topic=self.topic, claim=claim)
            self.positions[name] = [*held, latest][-_POSITIONS_KEPT:]

    def remember(self, name: str, memory: Memory) -> None:
        """Of another persona, only the latest."""
        held = self.memories.get(name, [])
        others = [each for each in held if each.is_person != memory.is_person]
        alike = [
            each
            for each in held
            if each.is_person == memory.is_person and each.turn != memory.turn
            if memory.is_person or each.speaker != memory.speaker
        ]
        self.memories[name] = others + [*alike, memory][-_MEMORIES_KEPT[memory.is_person] :]

    def failed(self, name: str) -> int:
        """Bench the persona, for longer each time. Returns for how many turns."""
        self.failures[name] = self.failures.get(name, 0) + 1
        turns: int = min(_FIRST_BENCH * 2 ** min(self.failures[name] - 1, 10), _LONGEST_BENCH)
        self.benched_until[name] = self.spoken + turns
        self.called = None
        self.misses += 1
        return turns

    def draw_topic(self, topics: list[str], chance: random.Random) -> str:
        fresh = [topic for topic in topics if topic not in (*self.used_topics, self.topic)]
        if not fresh:
            # The latest half waits, so that a new lap does not begin with the end of the last.
            self.used_topics = self.used_topics[(len(self.used_topics) + 1) // 2 :]
            fresh = [topic for topic in topics if topic not in (*self.used_topics, self.topic)]
        topic = chance.choice(fresh or topics)
        self.used_topics.append(topic)
        return topic

    def set_topic(self, topic: str, turn: int, *, drawn: bool) -> None:
        self.topic, self.topic_drawn, self.topic_since = topic, drawn, turn
        self.topic_spoken = self.staleness = 0
        self.summary, self.summarized = "", turn
        self.stands, self.sides, self.conceded = [], {}, []

    def _candidates(self) -> list[str]:
        return [name for name in self.due if self.is_fit(name) and name != self.last_speaker]

    def _swap(self, sleeper: str, joiner: str | None = None) -> list[tuple[str, str]]:
        joiner = joiner or next(filter(self.is_fit, self.asleep), None)
        if joiner is None:
            return []
        self.awake = [name for name in self.awake if name != sleeper] + [joiner]
        self.asleep = [name for name in self.asleep if name != joiner] + [sleeper]
        self.due = [name for name in self.due if name != sleeper] + [joiner]
        return [(sleeper, joiner)]
