"""Reading a critic's comments and score, and an author's document."""

import re

from disputa.checking.layout import read_layout

_NUMBER = r"(\d{1,3}(?:[.,]\d+)?)"
_SCORE = re.compile(
    rf"(?:score\W*)?{_NUMBER}\s*(?:(%)|(?:/|out of)\s*(10|100|5))?\.?", re.IGNORECASE | re.ASCII
)
_LABELLED = re.compile(
    r"^\W*(?:(?:overall|final|completeness)\s+)?(?:score|rating|completeness)[\s*]*(?::|is|=)(.*)$",
    re.IGNORECASE | re.MULTILINE,
)
_PREAMBLE = re.compile(
    r"\A(?:sure|certainly|of course|here(?:'s| is)|below is)\b[^\n]*:[ \t]*\n+", re.IGNORECASE
)
_AFTERWORD = re.compile(
    r"\n+(?:---+\n+)?\W{0,3}(?:let me know if|feel free to (?:adjust|modify|customi[sz]e)"
    r"|I hope this|this (?:document|draft|version) (?:is designed|aims|follows|covers|meets)"
    r" [^\n]*brief)[^\n]*\Z",
    re.IGNORECASE,
)
_WRAPPER = re.compile(r"\A```(?:markdown|md)[ \t]*\n")
_FENCE = re.compile(r"^ {0,3}(```+|~~~+)", re.MULTILINE)
_CLOSED_COMMENTS = re.compile(r"<comments>(.*?)</comments>", re.DOTALL | re.IGNORECASE)
_COMPLETE = re.compile(r"<complete>([^<]*)(?:</complete>)?", re.IGNORECASE)
# Small models scatter these among their comments.
_TAGS = re.compile(
    r"<complete>[^<\n]{0,12}(?:</complete>|\Z)|</?(?:comments|complete)>", re.IGNORECASE
)
_DOCUMENT = re.compile(r"<document>(.*)</document>|<document>(.*)", re.DOTALL | re.IGNORECASE)


def read_score(reply: str) -> float | None:
    """A score on 0-10, if the reply states one beyond doubt."""
    # The comments may quote a tag from the document, which is not the critic's score.
    outside = _CLOSED_COMMENTS.sub("\n", reply)
    stated = _COMPLETE.findall(outside) or _LABELLED.findall(outside) or [outside]
    scores = {_number(text) for text in stated} - {None}
    return scores.pop() if len(scores) == 1 else None


def _number(text: str) -> float | None:
    match = _SCORE.fullmatch(text.strip(" \t\n*"))
    if match is None:
        return None
    value, scale = float(match[1].replace(",", ".")), 100 if match[2] else int(match[3] or 10)
    return round(value * 10 / scale, 6) if value <= scale else None


def read_comments(reply: str) -> str:
    closed = _CLOSED_COMMENTS.findall(reply)
    text = "\n\n".join(closed) if closed else reply
    # The prompt's own sign for the faulty words.
    return _TAGS.sub("", text).replace('"…": ', "").strip()


def read_document(reply: str) -> str:
    """The document alone, without the author's talk about it, and with its code fences closed."""
    marked = _DOCUMENT.search(reply)
    text = (marked[1] or marked[2] or "") if marked else reply.replace("</document>", "")
    text = _AFTERWORD.sub("", _PREAMBLE.sub("", text.strip())).strip()
    if wrapper := _WRAPPER.match(text):
        text = text[wrapper.end() :]
        if len(_FENCE.findall(text)) % 2:
            text = text.rpartition("```")[0]
    # A prompt shows documents between these marks, and a model may keep them.
    if text.startswith('"""'):
        text = text[3:].rpartition('\n"""')[0] or text[3:]
    return _with_fence_closed(text.strip())


def _with_fence_closed(text: str) -> str:
    """An open fence would take in whatever came after it."""
    more = f"{text}\n\n."
    start, end = [(0, 0), *read_layout(more).code_blocks][-1]
    opening = _FENCE.match(text, start) if end == len(more) else None
    if not opening:
        return text
    return f"{text}\n{opening[1]}" if "\n" in text[start:] else text[:start].rstrip()
