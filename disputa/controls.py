"""How people reach a chat while it runs, from any thread."""

import threading
from dataclasses import dataclass

_MOST_WAITING = 20
_MOST_FROM_ONE = 2
LONGEST_MESSAGE = 2000


@dataclass(frozen=True)
class Message:
    name: str
    text: str
    sender: str


def shown_name(name: str) -> str:
    return " ".join(name.split())[:80]


class Controls:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._messages: list[Message] = []
        self._topic: str | None = None
        self.paused = False
        """While set, no new turn starts."""
        self.awake: tuple[str, ...] = ()
        """Kept up to date by the chat."""
        self.topic = ""
        """Likewise."""

    def say(self, name: str, text: str, sender: str | None = None) -> bool:
        """Queue a message to be answered. False if it is empty, or too many are waiting."""
        message = Message(shown_name(name), text.strip()[:LONGEST_MESSAGE], sender or name)
        with self._lock:
            own = sum(waiting.sender == message.sender for waiting in self._messages)
            if not message.text or own >= _MOST_FROM_ONE or len(self._messages) >= _MOST_WAITING:
                return False
            self._messages.append(message)
            return True

    def change_topic(self, topic: str = "") -> None:
        """With no topic, one is drawn."""
        with self._lock:
            self._topic = " ".join(topic.split())[:LONGEST_MESSAGE]

    @property
    def waiting(self) -> bool:
        return bool(self._messages) or self._topic is not None

    @property
    def has_messages(self) -> bool:
        return bool(self._messages)

    def take(self) -> tuple[str | None, Message | None]:
        """Any new topic, and the message that has waited longest."""
        with self._lock:
            topic, self._topic = self._topic, None
            return topic, self._messages.pop(0) if self._messages else None
