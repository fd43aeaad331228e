"""Cheap comparisons of texts by their words."""

import re
from collections.abc import Iterable

from disputa.records.turns import Turn

# Scripts without spaces are compared by character.
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff\u0e00-\u0e7f]|[^\W_]+")
_QUOTED = re.compile(r"“[^”]*”|\[\d+\]")
_COMMON = frozenset(
    "about after also because been before being between both could does from have however "
    "into just more most much must only other over same should some such than that their "
    "them then there these they this those through very were what when where which while "
    "will with would your motion argue argues claim claims says".split()
)
_COURTESY = frozenset(
    "great good excellent well said point points thanks thank you agree i totally "
    "completely absolutely exactly so much very that s is a an for your the indeed yes "
    "right are re true sharing appreciate it interesting insightful and too fully with "
    "couldn t more".split()
)
_INSULT = re.compile(
    r"\b(?:idiots?|idiotic|morons?|imbeciles?|cretins?|shut up|only an? (?:fool|child)"
    r"|(?:you|opponents?|s?he|anyone who [^.]{1,60}?)(?:'re|’re| are| is| must be)"
    r"(?: (?!not)\w+){0,3} (?:stupid|dumb|fools?|clowns?|liars?|ignorant|pathetic|clueless"
    r"|incompetent|hypocrites?|losers?))\b",
    re.IGNORECASE,
)
# What a sentence says before it gets to its claim.
_RUN_UP = re.compile(
    r"^(?:.{0,160}?\b(?:motion|answer is \w+|fails|stand|fall|matters|no reason to [^,]+"
    r"|I (?:defend|am against) [^,]+),? because(?! of)"
    r"|I add a further reason to .{1,80}?, which is that"
    r"|(?:But )?[Tt]his (?:shows|means|proves|suggests|overlooks) that|What matters more is that"
    r"|This motion is \w+, because|However,|In fact,|But|So(?! far))\s+"
)
_STEM = 5
NEAR_REPEAT = 0.5


def words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def own_words(text: str) -> str:
    """Without quotations and citation markers."""
    return _QUOTED.sub(" ", text)


def content_words(text: str) -> set[str]:
    return {
        word[:_STEM]
        for word in words(text)
        if (len(word) > 3 or not word.isascii()) and word not in _COMMON
    }


def without_run_up(sentence: str) -> str:
    claim = " ".join(_RUN_UP.sub("", sentence).split())
    return claim[:1].upper() + claim[1:]


def is_insult(sentence: str) -> bool:
    """Of the plain English kind."""
    return _INSULT.search(own_words(sentence)) is not None


def phrases(text: str) -> set[tuple[str, ...]]:
    found = words(text)
    return set(zip(found, found[1:], found[2:], strict=False)) or {tuple(found)}


def repeated_share(text: str, earlier: str, given: str = "") -> float:
    """How much of `text` is in `earlier`, by three-word phrases. Those in `given` do not count."""
    own = phrases(text) - (phrases(given) if given else set())
    return len(own & phrases(earlier)) / len(own) if own else 0.0


def repeated_turn(text: str, earlier: Iterable[Turn], given: str) -> Turn | None:
    """The first of `earlier` that `text` nearly repeats."""
    return next((t for t in earlier if repeated_share(text, t.text, given) >= NEAR_REPEAT), None)


def is_courtesy(text: str, names: tuple[str, ...] = ()) -> bool:
    """Whether `text` holds nothing but thanks and praise."""
    found = set(words(text))
    polite = found & {"thanks", "thank", "great", "excellent", "appreciate", "good"}
    return bool(polite) and not found - _COURTESY - set(words(" ".join(names)))
