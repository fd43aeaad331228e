"""A claim's opposite, where one English word turns it."""

import re

_PAIRS = (
    "increase/decrease increases/decreases increased/decreased increasing/decreasing "
    "increase/reduce increases/reduces increased/reduced increasing/reducing increase/reduction "
    "raises/lowers higher/lower high/low more/less more/fewer greater/smaller larger/smaller "
    "longer/shorter faster/slower better/worse stronger/weaker earlier/later cheaper/dearer "
    "improve/worsen improves/worsens improved/worsened improves/impairs improved/impaired "
    "promote/inhibit promotes/inhibits promoted/inhibited promotes/suppresses promote/suppress "
    "enhances/diminishes enhance/diminish enhanced/diminished activates/inactivates "
    "causes/prevents cause/prevent induces/prevents accelerates/slows helps/harms "
    "positive/negative positively/negatively directly/inversely effective/ineffective "
    "dependent/independent likely/unlikely safe/unsafe rose/fell rises/falls "
    "upregulates/downregulates upregulated/downregulated susceptible/resistant"
)
_OPPOSITES = {
    word: other
    for first, second in reversed([pair.split("/") for pair in _PAIRS.split()])
    for word, other in ((first, second), (second, first))
}
_DIRECTION = re.compile(rf"\b(?:{'|'.join(_OPPOSITES)})\b", re.IGNORECASE)
_DENIAL = re.compile(r"\b(?:not|no|never) |(?<=\bcan)not\b", re.IGNORECASE)


def opposite_claim(claim: str) -> str | None:
    """Its last direction is turned, since an earlier one more often belongs to the subject."""
    if _DENIAL.search(claim):
        return _DENIAL.sub("", claim, count=1)
    if not (directions := list(_DIRECTION.finditer(claim))):
        return None
    last = directions[-1]
    return claim[: last.start()] + _OPPOSITES[last[0].lower()] + claim[last.end() :]
