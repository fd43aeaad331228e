"""Turn a model's raw reply into text that is fit to show, as it streams.

All that has come is cleaned anew for each chunk, so the way a server chunks a reply cannot matter.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

import regex

from disputa.text.printable import printable

_ESCAPE = re.compile(
    r"(?:\x1b\[[ -?]{0,64}|\x9b[ -?]{0,64}|\x1b[\]P^_][^\x07\x1b\n]{0,2000}\x1b?|\x1b[ -/]{0,4})"
    r"[0-~]?"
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
_BARE_REASONING = re.compile(r"analysis[A-Z\"“].*?(?:(?i:assistantfinal)|\Z)", re.DOTALL)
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
_TAG = re.compile(
    "|".join([*map(re.escape, sorted(_KNOWN_TAGS, reverse=True)), r"<[|｜][\w▁]{1,40}[|｜]>"]),
    re.IGNORECASE,
)
_LAST_BRACKET = re.compile(r"[<\[◁][^<\[◁]{0,50}\Z")
_UNFINISHED_TOKEN = re.compile(r"<[|｜][\w▁]{0,40}[|｜]?")
_JSON_OPENING = re.compile(r'\s*(?:\{\s*"|\[\s*["{])')
# A fenced block, or a span, which the end of its line also closes.
_CLOSED_CODE = re.compile(
    r"(?<!`)(?:(`{3,})(?!`).*?(?<!`)\1(?!`)|(``?)(?!`)[^\n]*?(?:(?<!`)\2(?!`)|\n))", re.DOTALL
)
_TITLE = "|".join(
    "side team speaker opening rebuttal closing speech statement response reply "
    "affirmative negative".split()
)
_EMPHASIS = re.compile(r"\*+|(?<![^\W_])_+|_+(?![^\W_])")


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
        self._is_document = speaker is None
        self._own = [name for name in (speaker, *titles) if name]
        self._names = self._own + [name for name in others if name]
        self._label = _label(self._names)
        self._addressee = addressee
        self._raw = self._shown = ""
        self.has_reasoned = False
        self.ended = False
        """The model began someone else's lines; the caller can stop the stream."""

    def feed(self, chunk: str) -> str:
        """The text that is now safe to show."""
        self._raw += chunk
        return self._advance(is_whole=False)

    def finish(self) -> str:
        """Whatever was held back and turned out to be ordinary text."""
        return self._advance(is_whole=True)

    def _advance(self, *, is_whole: bool) -> str:
        spoken = _without_tags(_without_controls(self._raw), self._is_document, is_whole)
        self.has_reasoned = spoken.has_reasoned
        self.ended = spoken.ended
        text = self._without_labels(spoken.text, is_whole) if self._names else spoken.text
        before, self._shown = self._shown, text.strip()
        return self._shown[len(before) :]

    def _without_labels(self, text: str, is_whole: bool) -> str:
        """Drops the speaker's own label, and everything from another speaker's label on."""
        shown = ""
        for line in re.findall(r".*\n|.+", text):
            while line and (label := self._label_on(line, is_whole)):
                if label.partial:
                    return shown
                name = self._names[(label.lastindex or 1) - 1]
                # In a chat, "Ada: no" at the start is said to Ada, and not by her.
                if name == self._addressee and not shown.strip():
                    shown += f"{name}, "
                elif name not in self._own:
                    self.ended = True
                    return shown
                runs = _EMPHASIS.findall(label[0])
                unclosed = len(runs[-1]) if len(runs) % 2 else 0
                line = re.sub(rf"^[*_]{{0,{unclosed}}}[ \t]*", "", line[label.end() :])
            shown += line
        return shown

    def _label_on(self, line: str, is_whole: bool) -> regex.Match[str] | None:
        # A heading on the last line has no line break to end it.
        if is_whole and line.lstrip().startswith(("#", "**")):
            line += "\n"
        return self._label.match(line, partial=not is_whole)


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
    text = _without_controls(text)
    start = _without_tags(text, speaker is None, is_whole=True).after_unopened_reasoning
    cleaner = ReplyCleaner(speaker, others, titles, addressee)
    return cleaner.feed(text[start:]) + cleaner.finish()


def _without_controls(text: str) -> str:
    return printable(_ESCAPE.sub("", text))


class _Spoken(NamedTuple):
    text: str
    has_reasoned: bool
    after_unopened_reasoning: int
    ended: bool


def _without_tags(text: str, is_document: bool, is_whole: bool) -> _Spoken:
    """Drops private reasoning and the tokens of chat templates."""
    text = _without_unfinished_tag(text, is_whole)
    position = bare.end() if (bare := _BARE_REASONING.match(text)) else 0
    shown, has_reasoned, unopened, end = "", bool(bare), 0, None
    while match := _TAG.search(text, position):
        shown += text[position : match.start()]
        tag, position = match[0].lower(), match.end()
        if is_document and (tag in _SEQUENCE_TOKENS or _ends_in_a_literal(shown)):
            shown += match[0]
        elif tag in _REASONING_TAGS:
            closing = re.compile(re.escape(_REASONING_TAGS[tag]), re.I).search(text, position)
            position, has_reasoned = closing.end() if closing else len(text), True
        elif tag in _REASONING_ENDS and not has_reasoned:
            unopened, has_reasoned = position, True
        elif tag in _OTHERS_TURNS and end is None and shown.strip():
            end = len(shown)
    return _Spoken((shown + text[position:])[:end], has_reasoned, unopened, end is not None)


def _without_unfinished_tag(text: str, is_whole: bool) -> str:
    """When no more will come, it was ordinary text after all, unless it began a token."""
    if not is_whole and "analysis".startswith(text):
        return ""
    last = _LAST_BRACKET.search(text, max(0, len(text) - 51))
    if last and (last[0].lower() in _TAG_BEGINNINGS or _UNFINISHED_TOKEN.fullmatch(last[0])):
        return text if is_whole and not last[0].startswith(("<|", "<｜")) else text[: last.start()]
    return text


def _ends_in_a_literal(document: str) -> bool:
    """In code or in a JSON string, a tag is just text."""
    if _JSON_OPENING.match(document):
        return re.sub(r"\\.", "", document.rpartition("\n")[2]).count('"') % 2 == 1
    return "`" in _CLOSED_CODE.sub("", document)


def _label(names: list[str]) -> regex.Pattern[str]:
    """A name at the start of a line, as in `Ada:`, `**Ada** (affirmative):` or `### Ada`."""
    name = "|".join(f"({regex.escape(each)})" for each in names)
    return regex.compile(
        rf"[ \t#*_\[]{{0,8}}(?:{name})(?:['’]s?)?(?:[ ,–-]{{1,3}}(?:{_TITLE})){{0,3}}"
        r"[ *_\]]{0,4}(?:\([^()\n]{0,60}\))?[ *_\]]{0,4}[:：\n]",
        regex.IGNORECASE,
    )
