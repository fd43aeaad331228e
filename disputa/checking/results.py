"""Whether a sentence reports a result, as far as its English words tell."""

import re

from disputa.checking.figures import figures
from disputa.options.motions import is_english, is_forecast

RESULT = (
    r"\b(?:found|showed|revealed|concluded?|determined|estimated?|associated with|failed"
    r"|(?:in|de)creased|reduced|improved|rose|fell|died|killed|struck|injured"
    r"|(?:high|low|great|few|long)er|(?:more|less) likely|compared (?:to|with)|versus)\b"
)
NO_EFFECT = (
    r"\b(?:no (?:\w+ ){0,2}(?:evidence|differences?|effect|requirement|association)"
    r"|non-?significant|negligible"
    r"|not (?:\w+ly )?(?:enabled|designed|significant\w*|differ\w*|effective|improve\w*)"
    r"|not (?:able to \w+|more likely|have (?:high|low)er)|P ?= ?0?\.(?:0[6-9]|[1-9])\d*)\b"
)
"""A thing that did not work, or is not there."""
OF_OTHERS = re.compile(
    r"\[\d|\bet al\b|\b(?:previous|other|earlier|future|included) "
    r"(?:\w+ ){0,2}(?:stud|trial|research|work|review)",
    re.IGNORECASE,
)
"""A document telling of work that is not its own."""
TABLE_ROW = re.compile(r"[^:;]{1,60}: [^;]+; [^:;]{1,60}: ")
_NO_EFFECT = re.compile(NO_EFFECT, re.IGNORECASE)
OUTCOME = re.compile(f"{RESULT}|{NO_EFFECT}", re.IGNORECASE)
_EFFECT = re.compile(r"\bsignificant(?:ly)? (?!changes?\b)\w|\bP ?[<≤]", re.IGNORECASE)
_SAME_EFFECT = re.compile(r"but (?:th(?:is|ese|ey)|it|the (?:differen|change|effect)\w+)\b")
_CONTRAST = re.compile(rf",? (?!{_SAME_EFFECT.pattern})(?:but|whereas|while|although) (?!no[nt])")
_REPORT = re.compile(rf"{RESULT}|{NO_EFFECT}|\b(?:was|were|did|had|evidence that)\b", re.IGNORECASE)


def is_finding(sentence: str) -> bool:
    """Not a forecast, nor a general remark."""
    reports = figures(sentence) or _REPORT.search(sentence) or not is_english(sentence)
    return bool(reports) and not is_forecast(sentence.partition(", but ")[0])


def found_no_effect(sentence: str) -> bool:
    """One that first reports an effect, and then none on something else, found one."""
    none = _NO_EFFECT.search(sentence)
    before = sentence[: none.start()] if none else ""
    return bool(none and (_SAME_EFFECT.search(before) or not _EFFECT.search(before)))


def contrasted(sentence: str) -> list[str]:
    """The results that it sets against each other."""
    return _CONTRAST.split(sentence)
