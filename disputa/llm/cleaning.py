"""Turn a model's raw reply into text that is fit to show, as it streams.

Each filter takes one character at a time, so the way a server chunks a reply cannot matter.
"""

import re
from collections.abc import Iterable

from disputa.text.printable import printable

_ESCAPE_STARTS = "\x1b\x9b"
_UNFINISHED_ESCAPE = re.compile(
    r"(?:\x1b\[|\x9b)[ -?]{0,64}|\x1b[\]P^_][^\x07\x1b\n]{0,2000}\x1b?|\x1b[ -/]{0,4}"
)

_REASONING_NAMES = (
    "think",
    "thinking",
    "thought",
    "thoughts",
    "reasoning",
    "reflection",
    "scratchpad",
    "seed:think",
)
_REASONING_TAGS = {
    **{f"<{name}>": f"</{name}>" for name in _REASONING_NAMES},
    "[think]": "[/think]",
    "<|begin_of_thought|>": "<|end_of_thought|>",
    "<|start_thinking|>": "<|end_thinking|>",
    "◁think▷": "◁/think▷",
    "<|channel>thought": "<channel|>",
    "<|channel|>analysis": "<|end|>",
    "<|channel|>commentary": "<|end|>",
}
# gpt-oss, from a server that drops its special tokens. Only at the very start of a reply.
_BARE_REASONING = re.compile(r"analysis[A-Z\"“]")
_BARE_REASONING_END = "assistantfinal"
_REASONING_ENDS = frozenset(_REASONING_TAGS.values()) - {"<|end|>"}
_ROLE_HEADERS = ("<|im_start|>{}", "<|start|>{}", "<|start_header_id|>{}", "<start_of_turn>{}")
_OTHERS_TURNS = frozenset(
    [header.format(role) for header in _ROLE_HEADERS for role in ("user", "system")]
    + ["<|user|>", "<｜user｜>", "[inst]"]
)
_TEMPLATE_TOKENS = frozenset(
    [header.format(role) for header in _ROLE_HEADERS for role in ("assistant", "model")]
    + ["<|channel|>final", "<start_of_turn>", "<end_of_turn>", "<bos>", "<eos>", "[/inst]"]
)
# These also strike text through in Markdown, so documents keep them.
_SEQUENCE_TOKENS = frozenset({"<s>", "</s>"})
_KNOWN_TAGS = frozenset(
    {*_REASONING_TAGS, *_REASONING_ENDS, *_OTHERS_TURNS, *_TEMPLATE_TOKENS, *_SEQUENCE_TOKENS}
)
_TAG_BEGINNINGS = frozenset(tag[:end] for tag in _KNOWN_TAGS for end in range(1, len(tag)))
_ANY_TOKEN = re.compile(r"<[|｜][\w▁]{1,40}[|｜]>")
_UNFINISHED_TOKEN = re.compile(r"<[|｜][\w▁]{0,40}[|｜]?")


class ReplyCleaner:
    """Cleans one reply. With no speaker it is a document, whose code and JSON are left alone."""

    def __init__(
        self,
        speaker: str | None = None,
        others: Iterable[str] = (),
        titles: Iterable[str] = (),
        addressee: str | None = None,
    ) -> None:
        """`titles` also stand for the speaker. A reply may open with its `addressee`'s label."""
        self._controls = _ControlFilter()
        self._tags = _TagFilter(is_document=speaker is None)
        self._labels = _LabelFilter(speaker, others, titles, addressee)
        self._edges = _EdgeFilter()
        # True once the model began someone else's lines; the caller can stop the stream.
        self.ended = False

    @property
    def has_reasoned(self) -> bool:
        return self._tags.has_reasoned or self._tags.closed_unopened_reasoning

    def feed(self, chunk: str) -> str:
        """The text that is now safe to show."""
        shown = []
        for character in self._controls.feed(chunk):
            if self.ended:
                break
            shown.append(self._labels.feed(self._tags.step(character)))
            self.ended = self._tags.ended or self._labels.ended
        return self._edges.feed("".join(shown))

    def finish(self) -> str:
        """Whatever was held back and turned out to be ordinary text."""
        return self._edges.feed(self._labels.feed(self._tags.finish()) + self._labels.finish())


def clean_reply(
    text: str,
    speaker: str | None = None,
    others: Iterable[str] = (),
    titles: Iterable[str] = (),
    addressee: str | None = None,
) -> str:
    """Clean a whole reply.

    Some chat templates open the reasoning themselves, so the reply only closes it. A stream has
    shown that reasoning by then, but here it can be dropped.
    """
    text = _ControlFilter().feed(text)
    tags = _TagFilter(is_document=speaker is None)
    start = 0
    for position, character in enumerate(text, start=1):
        tags.step(character)
        if tags.closed_unopened_reasoning:
            start = position
            break
    cleaner = ReplyCleaner(speaker, others, titles, addressee)
    return cleaner.feed(text[start:]) + cleaner.finish()


class _ControlFilter:
    """Drops what could drive a terminal, reorder the display or fail to encode."""

    def __init__(self) -> None:
        self._escape = ""

    def feed(self, text: str) -> str:
        return "".join(map(self._step, text))

    def _step(self, character: str) -> str:
        if self._escape:
            self._escape += character
            if _UNFINISHED_ESCAPE.fullmatch(self._escape):
                return ""
            self._escape = ""
            if "0" <= character <= "~":
                return ""
        if character in _ESCAPE_STARTS:
            self._escape = character
        return printable(character)


class _LiteralTracker:
    """Knows when a document is inside code or a JSON string, where a tag is just text."""

    def __init__(self) -> None:
        self._opening = ""
        self._backticks = 0
        self._code_delimiter = 0
        self._in_string = False
        self._escaped = False

    @property
    def inside(self) -> bool:
        return self._in_string or self._delimiter_after_backticks() > 0

    def see(self, text: str) -> None:
        for character in text:
            if len(self._opening) < 2:
                self._opening += character.strip()
            if self._opening in ('{"', '["', "[{"):
                self._in_string ^= character == '"' and not self._escaped
                self._escaped = character == "\\" and not self._escaped
            elif character == "`":
                self._backticks += 1
            else:
                self._code_delimiter, self._backticks = self._delimiter_after_backticks(), 0
            if character == "\n":
                self._in_string = False
                if self._code_delimiter < len("```"):
                    self._code_delimiter = 0

    def _delimiter_after_backticks(self) -> int:
        if self._backticks == self._code_delimiter:
            return 0
        return self._code_delimiter or self._backticks


class _TagFilter:
    """Drops private reasoning and the tokens of chat templates."""

    def __init__(self, *, is_document: bool) -> None:
        self._literals = _LiteralTracker() if is_document else None
        self._held = ""
        self._awaited_end = ""
        self._has_spoken = False
        self._opening: str | None = ""
        self.has_reasoned = False
        self.ended = False
        self.closed_unopened_reasoning = False

    def step(self, character: str) -> str:
        if self._opening is not None:
            return self._open(self._opening + character)
        if self._awaited_end:
            self._held = (self._held + character)[-len(self._awaited_end) :]
            if self._held.lower() == self._awaited_end:
                self._held = self._awaited_end = ""
            return ""
        if not self._held and (
            character not in "<[◁" or (self._literals and self._literals.inside)
        ):
            return self._show(character)
        held, self._held = self._held, ""
        tag = (held + character).lower()
        if tag in _TAG_BEGINNINGS or _UNFINISHED_TOKEN.fullmatch(tag):
            self._held = held + character
            return ""
        if self._swallow(tag):
            return ""
        return self._release(held) + self.step(character)

    def finish(self) -> str:
        if self._opening:
            return self._opening
        held, self._held = self._held, ""
        return "" if self._awaited_end or held.startswith(("<|", "<｜")) else self._release(held)

    def _open(self, opening: str) -> str:
        self._opening = opening if "analysis".startswith(opening) else None
        if _BARE_REASONING.fullmatch(opening):
            self._awaited_end, self.has_reasoned = _BARE_REASONING_END, True
        return "" if self._opening or self.has_reasoned else "".join(map(self.step, opening))

    def _swallow(self, tag: str) -> bool:
        if tag in _SEQUENCE_TOKENS:
            return self._literals is None
        if tag in _REASONING_TAGS:
            self._awaited_end = _REASONING_TAGS[tag]
            self.has_reasoned = True
        elif tag in _REASONING_ENDS:
            self.closed_unopened_reasoning = not self.has_reasoned
        elif tag in _OTHERS_TURNS:
            self.ended = self._has_spoken
        return tag in _KNOWN_TAGS or _ANY_TOKEN.fullmatch(tag) is not None

    def _release(self, held: str) -> str:
        """Give up on held text, less a whole token that was waiting for a role's name."""
        return self._show(_ANY_TOKEN.sub("", held).removeprefix("<start_of_turn>"))

    def _show(self, text: str) -> str:
        self._has_spoken = self._has_spoken or bool(text.strip())
        if self._literals:
            self._literals.see(text)
        return text


def _so_far(word: str) -> str:
    """A pattern for the word, or for as much of it as has come."""
    return "".join(rf"(?:{letter}|\Z)" for letter in word)


_PARTS_OF_A_TITLE = "|".join(
    map(
        _so_far,
        "side team speaker opening rebuttal closing speech statement response reply "
        "affirmative negative".split(),
    )
)


class _Label:
    """A name at the start of a line, as in `Ada:`, `**Ada** (affirmative):` or `### Ada`."""

    def __init__(self, name: str) -> None:
        self.name = name
        parts = [
            r"[ \t#*_\[]{0,8}",
            *map(re.escape, name),
            rf"(?:['’]s?)?(?:[ ,–-]{{1,3}}(?:{_PARTS_OF_A_TITLE}|\Z)){{0,3}}",
            r"[ *_\]]{0,4}",
            r"(?:\([^()\n]{0,60}(?:\)|\Z))?",
            r"[ *_\]]{0,4}",
            r"[:：\n]",
        ]
        self.whole = re.compile("".join(parts), re.IGNORECASE)
        self.beginning = re.compile("".join(rf"(?:{part}|\Z)" for part in parts), re.IGNORECASE)


class _LabelFilter:
    """Drops the speaker's own label, and everything from another speaker's label on."""

    def __init__(
        self,
        speaker: str | None,
        others: Iterable[str],
        titles: Iterable[str],
        addressee: str | None,
    ) -> None:
        self._addressee = addressee
        self._own = [_Label(name) for name in (speaker, *titles) if name]
        self._labels = self._own + [_Label(name) for name in others if name]
        self._held = ""
        self._at_line_start = True
        self._after_own_label = False
        self._unclosed_emphasis = 0
        self.ended = False

    def feed(self, text: str) -> str:
        return "".join(map(self._step, text))

    def finish(self) -> str:
        """A heading on the last line has no line break to end it."""
        is_heading = self._held.lstrip().startswith(("#", "**"))
        return (self._step("\n").rstrip() if is_heading else "") + self._release()

    def _release(self) -> str:
        held, self._held = self._held, ""
        return held

    def _step(self, character: str) -> str:
        if self.ended:
            return ""
        if self._after_own_label:
            if character in "*_" and self._unclosed_emphasis:
                self._unclosed_emphasis -= 1
                return ""
            self._unclosed_emphasis = 0
            if character in " \t":
                return ""
            self._after_own_label = False
        line = self._release() + character
        if self._at_line_start:
            for label in self._labels:
                if label.whole.fullmatch(line):
                    # In a chat, "Ada: no" at the start is said to Ada, and not by her.
                    called = self._addressee if label.name == self._addressee else None
                    self._drop(line, own=label in self._own or bool(called))
                    self._addressee = None if called else self._addressee
                    return f"{called}, " if called else ""
            if any(label.beginning.fullmatch(line) for label in self._labels):
                self._held = line
                return ""
        self._at_line_start = character == "\n"
        self._addressee = None if line.strip() else self._addressee
        return line

    def _drop(self, label: str, *, own: bool) -> None:
        self.ended = not own
        self._after_own_label = own and not label.endswith("\n")
        runs = re.findall(r"\*+|(?<![^\W_])_+|_+(?![^\W_])", label)
        self._unclosed_emphasis = len(runs[-1]) if len(runs) % 2 else 0


class _EdgeFilter:
    """Drops leading and trailing white space, by holding space back until more text follows."""

    def __init__(self) -> None:
        self._space = ""
        self._started = False

    def feed(self, text: str) -> str:
        text = self._space + text if self._started else text.lstrip()
        shown = text.rstrip()
        self._space = text[len(shown) :]
        self._started = self._started or bool(shown)
        return shown
