"""Find the parts of a text that are not its prose: code, links, blockquotes and reference lists."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

Span = tuple[int, int]

_MAY_HAVE_CODE_BLOCK = re.compile(r"```|~~~|^(?: {4}| {0,3}\t)", re.MULTILINE)
# Plain text indents its paragraphs too.
_INDENTED_PROSE = re.compile(r"\s*[\"“]?[A-Z][a-z]*(?:,? [\w’'%-]+){5}(?:(?!\w[(\[])[^={}_\\<>#])*")
_IN_PARAGRAPH = r"(?:(?!\n[ \t\r]*\n).)"
_LITERAL = re.compile(
    rf"(?<!`)(`+)(?!`){_IN_PARAGRAPH}{{1,1000}}?(?<!`)\1(?!`)"
    r"|<(code|pre)\b.{0,5000}?</\2>|<!--.{0,5000}?-->|<[a-z]+ [a-z-]+=[^<>]{0,500}>"
    r"|\$\$.{1,1000}?\$\$|(?<!\w)\$(?![\d\s.])[^$\n]{1,200}(?<!\s)\$(?!\d)|\\\(.{1,200}?\\\)"
    r"|(?<=\])\([^\s()“]{1,2000}(?: \"[^\"\n]*\")?\)"
    r"|https?://(?:[^\s<>\"”\[]|\[\w*\](?=[\w=&/\[]))*[\w/]"
    r"|^ {0,3}\[[^\]\n]{1,99}\]: *<?(?:https?:|[./#])\S[^\n]*",
    re.DOTALL | re.MULTILINE,
)
_BLOCKQUOTE = re.compile(
    r"^[ \t]*(?:[-*] )?>(?![=\d]).*"
    # A line without the sign belongs to it if it goes on with the sentence.
    r"(?:\n[ \t]*>.*|(?<=[\w,])\r?\n[a-z].*)*",
    re.MULTILINE,
)
BLOCKQUOTE_SIGN = re.compile(r"^[ \t]*(?:>(?![=\d])[ \t]*)+", re.MULTILINE)

_TITLE = r"(?:references?|sources?|citations|bibliography|works cited|footnotes)(?: used| cited)?"
_NUMBER = r"[\[［【]\^?\w{1,3}[\]］】]"
_LIST_TITLE = re.compile(
    rf"^[ \t#*_]{{0,8}}{_TITLE}[*_ ]{{0,4}}(?::[*_ ]*|(?=\r?$))"
    rf"|(?<=[.!?\]”]) [*_]{{0,2}}{_TITLE}[*_]{{0,2}}:[*_ ]*(?={_NUMBER})",
    re.IGNORECASE | re.MULTILINE,
)
_WORK = r"\(\d{4}[a-z]?\)|, \d{4}\W*$|https?://|\bet al\.|\.pdf\b|\bpp?\. ?\d"
# Without a bullet or a number, only its form tells a reference from a sentence.
_AUTHORS = r"[A-Z][\w.-]*(?:,| et al\.| (?:and )?[A-Z&][\w.]*)*"
_BARE_ENTRY = rf"https?://|{_AUTHORS},? (?:{_WORK}|\d{{4}}\W*$)"
_ONLY_REFERENCES = re.compile(rf"(?:{_NUMBER}|and|\W)*+$|{_NUMBER}:? [^a-z]|{_BARE_ENTRY}")
_ENTRY = re.compile(rf"[-*•] |\d{{1,2}}[.)] |{_NUMBER}(?! [a-z])|{_BARE_ENTRY}")
_CITING_SENTENCE = re.compile(rf"\b(?:\w++\W+){{3}}{_NUMBER}\W*$")


@dataclass(frozen=True)
class Layout:
    prose: str
    """The text, as long as it was, with code and addresses blotted out."""
    code_blocks: list[Span]
    blockquotes: list[Span]
    reference_lists: list[Span]


def read_layout(text: str) -> Layout:
    code_blocks = _code_blocks(text)
    blockless = blotted(text, code_blocks, "\n")
    prose = blotted(blockless, (found.span() for found in _LITERAL.finditer(blockless)), "\0")
    blockquotes = [found.span() for found in _BLOCKQUOTE.finditer(prose)]
    return Layout(prose, code_blocks, blockquotes, _reference_lists(blockless, code_blocks))


def without_reference_list(text: str) -> str:
    """Only code writes references: a model's own are as likely as not invented."""
    for start, end in reversed(read_layout(text).reference_lists):
        if not text[end:].strip() or re.search(f"{_NUMBER}|{_WORK}", text[start:end], re.MULTILINE):
            text = f"{text[:start].rstrip()}\n\n{text[end:].lstrip()}".strip()
    return text


def overlap(one: Span, other: Span) -> bool:
    return one[0] < other[1] and other[0] < one[1]


def blotted(text: str, spans: Iterable[Span], ink: str) -> str:
    characters = list(text)
    for start, end in spans:
        characters[start:end] = ink * (end - start)
    return "".join(characters)


def _code_blocks(text: str) -> list[Span]:
    if not _MAY_HAVE_CODE_BLOCK.search(text):
        return []
    from markdown_it import MarkdownIt

    lines = [0, *(found.end() for found in re.finditer(r"\r\n?|\n", text)), len(text)]
    return [
        (lines[token.map[0]], lines[token.map[1]])
        for token in MarkdownIt().disable(["inline", "html_block"]).parse(text)
        if token.map
        and (
            token.type == "fence"
            or (token.type == "code_block" and not _INDENTED_PROSE.fullmatch(token.content))
        )
    ]


def _reference_lists(text: str, code_blocks: list[Span]) -> list[Span]:
    """A title such as "Sources:" is not enough: references must follow it."""
    lists: list[Span] = []
    for title in _LIST_TITLE.finditer(text):
        if lists and title.start() < lists[-1][1]:
            continue
        limit = next((start for start, _ in code_blocks if start > title.start()), len(text))
        end = None
        for line in re.compile(r"\S.*").finditer(text, title.end(), limit):
            entry = _ONLY_REFERENCES if line.start() == title.end() else _ENTRY
            argues = _CITING_SENTENCE.search(line[0]) and not re.match(_NUMBER, line[0])
            if argues or not entry.match(line[0]):
                break
            end = line.end()
        if end:
            lists.append((title.start(), end))
    return lists
