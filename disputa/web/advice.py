"""Errors are worded for a terminal, and a page has no flags or commands."""

import re

from disputa.text.sentences import split_sentences

_FOR_A_TERMINAL = re.compile(
    r"(?<!\S)--\w|`|\bdisputa \w|\b[A-Z]+_[A-Z_]+\b|\b(?:models|refine|debate|knowledge)\.\w"
)
_SERVER_IS_DOWN = re.compile(r"does not answer|Nothing answers|no answer from")


def for_the_page(text: str) -> str:
    """Its first sentence says what happened, and always stays."""
    first, *rest = split_sentences(text) or [""]
    return " ".join([first, *(each for each in rest if not _FOR_A_TERMINAL.search(each))])


def after_a_failure(error: str) -> str:
    mend = "Start the model's server, such as Ollama, and" if _SERVER_IS_DOWN.search(error) else ""
    return f"{for_the_page(error)} Nothing is lost. {mend or 'Once that is mended,'} press Resume."
