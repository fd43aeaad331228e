"""Reading a motion as debaters write it."""

import re
from typing import Annotated

from pydantic import AfterValidator, Field

LONGEST_MOTION = 2000
OPEN_QUESTION = "A debate can only say yes or no, so ask about one choice at a time: “Should we …?”"
_SHORTHAND = {
    "THBT": "This House believes that",
    "THB": "This House believes",
    "THW": "This House would",
    "THS": "This House supports",
    "THO": "This House opposes",
    "THR": "This House regrets",
    "THP": "This House prefers",
    "TH": "This House",
}
_SHORTHAND_WORD = re.compile(rf"(?:^|(?<=[,.:;)] ))({'|'.join(_SHORTHAND)})\b")
_HOUSE = (
    ("believes(?: that)?", ""),
    ("would", "we should "),
    ("supports", "we should support "),
    ("opposes", "we should oppose "),
    ("regrets", "we should regret "),
    ("prefers", "we should prefer "),
)
_BANS = (
    re.compile(r"^(?:This House (?:opposes|regrets)) (.+)"),
    re.compile(
        r"(?:^|\b(?:would|should|must|we) )(?:ban|abolish|prohibit|outlaw) (.+)", re.IGNORECASE
    ),
    re.compile(
        r"^(?:This House believes that |Should )?(.+?) (?:(?:should|must) )?be "
        r"(?:banned|abolished|prohibited|outlawed)",
        re.IGNORECASE,
    ),
    re.compile(
        r"^(?:This House believes (?:that )?)?(.+?) (?:(?:is|are|was|were) (?:immoral|unethical"
        r"|wrong|unjust(?:ified)?|unfair|bad|harmful|a mistake|a failure|a waste of \w+)"
        r"|(?:do|does|did|ha(?:s|ve) done) more harm than good)\W*$",
        re.IGNORECASE,
    ),
)
_POLICY = re.compile(r"\b(?:should|must|ought)\b(?! (?:regret|oppose|prefer))", re.IGNORECASE)
_FORECAST = re.compile(
    r"\b(?:[Ww]ill|[Ww]ould|[Cc]ould(?! not)|may|might|potential(?:ly| to)|promises?"
    r"|(?:expected|projected|predicted|anticipated) to)\b"
)
_VALUES = re.compile(
    r"\b(?:good|bad|(?:is|are) (?:better|worse)|(?:im)?moral|(?:un)?(?:ethical|fair|justified)"
    r"|wrong|worth|overrated|mistake|waste of|regret|oppose|prefer|outweighs?)\b",
    re.IGNORECASE,
)
_AUXILIARY = r"(?:is|are|was|were|do|does|did|has|have|can|could|should|shall|will|would|must)"
_ASKING = re.compile(
    rf"(?:^|[.:;?!] |, (?:and|so|but) |, (?={_AUXILIARY}\b))"
    rf"(?:(which|what|how|why|(?-i:[Ww]ho)|(?:when|where) {_AUXILIARY})|{_AUXILIARY})\b"
    # What leads up to a question of yes or no is not itself asked.
    rf"(?![^?]*[,:] {_AUXILIARY}\b)(?:[^.]|\.(?-i:(?! [A-Z])))*\?",
    re.IGNORECASE,
)
_A_WHOLE = re.compile(r"program|package|scheme|intervention", re.IGNORECASE)
_DOUBTFUL = re.compile(r"\b(not|never|no)\b|n't", re.IGNORECASE)
_ENGLISH = frozenset(
    "the should would this house that is are be of and than with for to by not it does "
    "can must have has from more were their we our".split()
)
_FOREIGN = frozenset(
    "der die das und ist soll sollte sollten nicht ein eine le les la des du est faut il "
    "une el los las que debe deben es del y di che per non deve de het een van moet zijn "
    "os da uma com och att är og er det bör skal yang dan harus ve bir czy nie jest się".split()
)


def _tidied(motion: str) -> str:
    if not any(character.isalnum() for character in motion):
        raise ValueError('it is empty. Give one, such as "Cities should ban cars".')
    if len(motion) > LONGEST_MOTION:
        raise ValueError(
            f"it is over {LONGEST_MOTION} characters. Put the background in a document."
        )
    return " ".join(motion.split())


Motion = Annotated[
    str,
    AfterValidator(_tidied),
    Field(description="A statement, a question, or shorthand such as 'THW …'."),
]


def spell_out(motion: str) -> str:
    return _SHORTHAND_WORD.sub(lambda match: _SHORTHAND[match[1]], motion)


def as_statement(motion: str) -> str:
    """Without the House, which a small model takes for a part of the subject."""
    plain = spell_out(motion)
    for house, ours in _HOUSE:
        plain = re.sub(rf"\bThis House {house} ", ours, plain, count=1, flags=re.IGNORECASE)
    return plain[:1].upper() + plain[1:]


def target_of(motion: str) -> str | None:
    """What the motion plainly bans or condemns: "cars" in "We should ban cars"."""
    for pattern in () if is_negated(motion) else _BANS:
        if match := pattern.search(motion):
            return match[1].rstrip(".?! ").partition(" from ")[0]
    return None


def is_negated(motion: str) -> bool:
    return _DOUBTFUL.search(motion) is not None


def is_question(motion: str) -> bool:
    asked = motion.rstrip("\"'”’ ").endswith(("?", "？", "؟"))
    return asked or motion.lower().startswith("should ")


def is_open(motion: str) -> bool:
    """Whether it first asks which, what or how, to which neither yes nor no is an answer."""
    return bool((found := _ASKING.search(motion)) and found[1])


def names_a_whole(text: str) -> bool:
    return _A_WHOLE.search(text) is not None


def is_policy(motion: str) -> bool:
    """Whether it asks for something to be done, and not only to be believed."""
    return _POLICY.search(as_statement(motion)) is not None


def is_factual(motion: str) -> bool:
    """Whether a passage could show it outright: it is no policy, forecast or matter of values."""
    return not (is_policy(motion) or is_forecast(motion) or _VALUES.search(as_statement(motion)))


def is_forecast(text: str) -> bool:
    return _FORECAST.search(text) is not None


def is_english(text: str) -> bool:
    """A guess that errs toward yes for a few bare words, such as "Ban cars"."""
    words = re.findall(r"[^\W\d_]+", text.lower())
    english = sum(word in _ENGLISH for word in words)
    foreign = sum(word in _FOREIGN or not word.isascii() for word in words)
    return english > foreign or not foreign
