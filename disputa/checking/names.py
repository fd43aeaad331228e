"""The names in a claim, and the source that it credits."""

import re
from collections.abc import Mapping
from pathlib import PurePosixPath

from disputa.options.motions import is_english
from disputa.records.turns import About
from disputa.text.words import words

_NAME = r"[A-ZÀ-Þ][^\W\d_]{2,}"
_INNER_NAME = re.compile(
    rf"(?<=[\w,;] |[\w ]\(){_NAME}|^{_NAME}(?= (?:et al|and colleagues)|['’]s)|^[A-Z]{{3,}}"
)
_SOURCE = (
    r"(?:stud(?:y|ies)|trial|report|review|paper|survey|analysis|guidance|slides|presentation"
    r"|audit|article|minutes|investigat\w+)"
)
_SAYS = (
    r"(?:says?|said|states?|stated|finds?|found|shows?|showed|reports?|reported|notes?|noted"
    r"|concludes?|concluded|estimates?|estimated|warns?|warned|argues?|argued|claims?|contends?|writes?|wrote)"
)
_CREDIT = re.compile(
    r"\b[Aa]ccording to [^,.;]+|\([^()]*(?:\d{4}|\.\w{2,4})[^()]*\)"
    rf"|(?:[\w'’.-]+ ){{1,5}}(?:{_SOURCE}|{_SAYS}|et al|and colleagues)\b"
    r"(?: (?:by|from|in) [^,.;]{1,40})?"
)
_LEAD = re.compile(rf"According to [^,]{{1,80}}, |[^,;]{{1,80}}? {_SAYS} that ")
_REPORTED = re.compile(
    rf"(?i)\b(?:according to|statistically|statistics)\b"
    rf"|\b(?:{_SOURCE}|research|authors|researchers|team|colleagues|et al\.?)"
    rf"(?: \w+)? (?:{_SAYS}|showing|prov(?:e[sd]?|ing)|judged|called|thought"
    r"|recommend\w*|advise[sd]|suggest\w*|expect\w*)\b"
)
_CALENDAR = frozenset(
    "january february march april may june july august september october november december "
    "monday tuesday wednesday thursday friday saturday sunday".split()
)
_ANY_DOCUMENT = re.compile(rf"{_SOURCE}|the|and|for|from|final|draft|notes")
_STEM = 5


def names_in(claim: str) -> list[str]:
    """In English, where a capital inside a sentence shows a name and little else."""
    if not is_english(claim):
        return []
    found = _INNER_NAME.findall(re.sub(r"(?:^|, )[^,:]{1,40}: ", ". ", claim))
    return [name for name in dict.fromkeys(found) if name.lower() not in _CALENDAR]


def mentions(text: str, name: str) -> bool:
    """As "Tanzania" does "Tanzanian", and "World Health Organization" does "WHO"."""
    stem = re.sub(r"(?<=\w{4})(?:ish|ese)$|s$", "", name)[:_STEM]
    if re.search(rf"(?<![^\W_]){re.escape(stem)}", text, re.IGNORECASE):
        return True
    spelt_out = r"[\s-]+(?:(?:of|and|for|the)\s+)*".join(rf"{letter}\w+" for letter in name)
    return name.isupper() and re.search(spelt_out, text) is not None


def missing_name(claim: str, text: str) -> str | None:
    """Not an abbreviation, which a source may give in another form."""
    names = (name for name in names_in(claim) if name.istitle())
    return next((name for name in names if not mentions(text, name)), None)


def known_as(source: str, about: About) -> str:
    """The words of the file's name, with the first author and the year if it lacks them."""
    name = re.split(r"[-_\s]+", PurePosixPath(source).stem)
    surnames = [last for each in about.authors[:1] for last in each.partition(",")[0].split()[-1:]]
    lacking = (
        each for each in (*surnames, str(about.year or "")) if each.lower() not in source.lower()
    )
    return " ".join([*name, *lacking])


def attributed(text: str, about: About) -> str:
    """With its document's title and year, which tell what "the trial" and "the system" are."""
    year = f" ({about.year})" if about.year else ""
    return f"In “{about.title}”{year}: {text}" if about.title else text


def credited(claim: str, sources: Mapping[str, str]) -> list[str]:
    """Those that the claim gives as its source, of documents with what each is `known_as`."""
    credit = " ".join(_CREDIT.findall(claim))
    if named := [each for each in sources if PurePosixPath(each).name in claim]:
        return named
    names = {name.lower() for name in re.findall(_NAME, credit)}
    names = {name for name in names if not _ANY_DOCUMENT.fullmatch(name)}
    given = set(words(credit))
    titles = {source: set(words(known)) for source, known in sources.items()}
    fit = {
        source: len(given & title)
        for source, title in titles.items()
        if names & title or (len(title) > 1 and title <= given)
    }
    return [source for source in fit if fit[source] == max(fit.values())]


def is_reported(sentence: str) -> bool:
    """What a study or its authors say is a matter of fact, even where they only judge."""
    return _REPORTED.search(sentence) is not None


def without_credit(claim: str) -> str:
    """What the source is said to say. It will not say "according to" itself."""
    lead = _LEAD.match(claim)
    rest = (
        claim[lead.end() :]
        if lead and not re.search(r"\b(?:no|not|never)\b", lead[0], re.I)
        else claim
    )
    return rest[:1].upper() + rest[1:]
