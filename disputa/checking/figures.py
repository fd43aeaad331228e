"""Find the figures in a text, and compare them by value and unit, however they are written."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import pairwise

_SMALL = (
    "zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|thirteen|fourteen"
    "|fifteen|sixteen|seventeen|eighteen|nineteen"
)
_TENS = "twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety"
_WORD_VALUES = {word: value for value, word in enumerate(_SMALL.split("|"))} | {
    word: 10 * value for value, word in enumerate(_TENS.split("|"), start=2)
}
_SCALES = {"dozen": 12, "hundred": 100, "thousand": 10**3, "million": 10**6}
_SCALES |= {"billion": 10**9, "trillion": 10**12}
_SHORT_SCALES = {"k": 10**3, "m": 10**6, "mn": 10**6, "b": 10**9, "bn": 10**9, "tn": 10**12}
_PARTS = {"half": 2, "third": 3, "quarter": 4, "fourth": 4, "fifth": 5, "tenth": 10}

# A bare number may stand for a measure ("aged 49"), but never for a share or a sum of money.
_STRICT_UNITS = {
    "points": r"(?:percentage|percent|%)[ -]points?",
    "%": r"[%％٪]|per\s?cent|pct|prozent|pour cent|por ciento",
    "‰": "‰",
    "$": r"(?:US)?\$|USD|(?:US )?dollars?",
    "€": r"€|EUR|euros?",
    "£": r"£|GBP|pounds?",
    "¥": r"¥|yen|yuan",
    "₹": r"₹|rupees?",
}
_MEASURES = {
    "mph": r"mph|miles (?:per|an) hour",
    "km/h": r"km/h|kph|kilomet(?:er|re)s (?:per|an) hour",
    "ms": r"ms|milliseconds?",
    "second": r"sec(?:ond)?s?",
    "minute": r"min(?:ute)?s?",
    "hour": r"h|hrs?|hours?",
    **{name: f"{name}s?" for name in ("day", "week", "month", "year", "decade", "mile")},
    "foot": r"ft|foot|feet",
    "km": r"km|kilomet(?:er|re)s?",
    "m": r"m|met(?:er|re)s?",
    "kg": r"kg|kilograms?",
    "mg": r"mg|milligrams?",
    **{name: name for name in ("cm", "mm", "μg", "ml", "°C", "°F")},
    "times": r"times|fold|x|×",
}
_UNITS = {
    name: re.compile(rf"\s{{0,3}}-?(?:{pattern})(?!(?<=[a-z])[a-z])", re.IGNORECASE)
    for name, pattern in (_STRICT_UNITS | _MEASURES).items()
}

_SCALE = "|".join(_SCALES)
_BELOW_100 = rf"(?:(?:{_TENS})(?:[ -](?:{_SMALL})\b)?|{_SMALL})\b"
_NUMBER = re.compile(
    rf"""
    (?P<sign>(?<![^\s(\[{{=<>≤≥~≈:;,/*"'“‘])(?<![\d%]\s)[-−–‐‑－]|\bminus\s)?
    (?P<currency>(?:(?:US)?\$|[€£¥₹]|\b(?:USD|EUR|GBP))\s?(?P<inner_sign>[-−])?)?
    (?:
        (?P<clock>[012]?\d:[0-5]\d(?!\d))
      | (?P<digits>
            (?: \d{{1,3}}(?:[,\ \u00a0\u2009\u202f]\d{{3}})+(?!\d)(?:\.\d+)?
              | \d+,\d{{1,2}}(?!,?\d) | \d+(?:[.·]\d+)* | (?<![\w.)\]%”"])\.\d+ | [¼-¾⅐-⅞] )
            (?:[⁺⁻]?[⁰¹²³⁴-⁹]+ | \^[-−]?\d+ | e[-−+]?\d+ | [¼-¾⅐-⅞])?
        )
      | \b(?P<fraction>
            (?:a|one|two|three|four|nine)[ -](?:third|quarter|fourth|fifth|tenth)s?\b
            (?:(?<=s)|(?=\s+of\b))
          | half(?=\s+(?:of\b|a\s+(?:{_SCALE})))
        )
      | \b(?P<words>
            (?:(?:{_BELOW_100}|a)\s(?:{_SCALE})\s(?:and\s)?){{0,4}}{_BELOW_100}
          | a(?=\s(?:{_SCALE})\b)
        )
    )
    (?P<scale>(?:(?:\s+a)?[\s-]{{0,3}}(?:{_SCALE})\b){{1,2}} | (?:k|mn?|bn?|tn)\b)?
    """,
    re.IGNORECASE | re.VERBOSE,
)
_MONTH = (
    "Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?"
    "|Sept?(?:ember)?|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?"
)
_DAY = r"[0-3]?\d(?:st|nd|rd|th)?"
_DATE = re.compile(rf"(?<![\w.,:])(?:{_DAY}(?: of)? (?:{_MONTH})|(?:{_MONTH}) {_DAY}(?![.,]\d))\b")
_NUMBERING = re.compile(
    r"[\[［【]\^?E?\d{1,3}(?:\s?[,;，–-]\s?E?\d{1,3})*[\]］】]|(?<!\S)\(\d{1,2}\)"
    r"|^[ \t#*_]{0,8}\d{1,2}[.)](?=[\s*])|\b24/7\b|https?://\S+"
    r"|\b(?i:point|round|argument|reason|speaker|step|page|p\.) #?\d{1,2}\b(?![.,]\d|\s?%)",
    re.MULTILINE,
)
_NAME_BEFORE = re.compile(r"(?:[A-Za-z]|[A-Z][A-Za-z]*[-‐‑])\Z")
_NAME_AFTER = re.compile(r"[A-Z]\b|(?:st|nd|rd|th)\b")
_RHETORICAL_NOUN = re.compile(
    r"\s+(?:\w+\s+)?(?:reason|point|thing|argument|side|way|question|issue|concern|claim"
    r"|example|problem|flaw|aspect|area|factor|benefit|team|opponent|word|front|pillar)s\b",
    re.IGNORECASE,
)
_RATIO = re.compile(rf"\s+(?:in|out of)\s+(?:every\s+)?(?:\d|{_BELOW_100})", re.IGNORECASE)
_RANGE_LINK = re.compile(r"\s*(?:[-–—−]|to|and|or)\s*")
_MOST_DIGITS = 40
_HEDGE = re.compile(
    r"(?:\b(?:(?P<above>over|above|more than|at least)|(?P<below>under|below|(?:less|fewer) than)"
    r"|about|around|roughly|nearly|almost|approximately|some|close to)|[~≈])\s*\Z",
    re.IGNORECASE,
)
_ROUGHLY = Fraction(1, 8)
_ONE_DECADE = re.compile(r"\b(?:a|the|this|next|last|past|coming) decade\b", re.IGNORECASE)
_PERIODS = (("decade", 10, "year"), ("year", 12, "month"), ("week", 7, "day"))


@dataclass(frozen=True)
class Figure:
    text: str
    start: int
    end: int
    # Numbers such as 10⁶ or 1.2.3 are compared as they are written.
    value: Fraction | str
    unit: str = ""
    scale: int = 1

    @property
    def is_year(self) -> bool:
        return bool(re.fullmatch(r"(?:19|20)\d\d", self.text))

    @property
    def is_count(self) -> bool:
        """As in "two designs", which may come from counting those that a source lists."""
        return not self.unit and self.text.lower() in ("two", "three", "four", "five", "six")

    def agrees_with(self, other: "Figure") -> bool:
        units = {self.unit, other.unit}
        comparable = len(units) == 1 or ("" in units and units.isdisjoint(_STRICT_UNITS))
        return comparable and self.value == other.value


def figures(text: str) -> list[Figure]:
    """The figures that need support: no markers, list numbers, names or turns of phrase."""
    return [figure for figure in _numbers(text) if not _is_rhetorical(figure, text)]


def dates(text: str) -> list[Figure]:
    """Each day with its month, in either order."""
    found = []
    for date in _DATE.finditer(text):
        [day], [month] = re.findall(r"\d+", date[0]), re.findall("[A-Z]..", date[0])
        found.append(Figure(date[0], *date.span(), f"{int(day)} {month}", "date"))
    return found


def missing_figures(claim: str, passage: str) -> list[str]:
    """The claim's figures that the passage lacks, as the claim writes them, once each."""
    claimed = figures(claim)
    present = _present(passage) if claimed else []
    missing = (figure for figure in claimed if not any(map(figure.agrees_with, present)))
    return list(dict.fromkeys(figure.text for figure in missing))


def unmatched_figures(claim: str, passage: str) -> list[Figure]:
    """As `missing_figures`, but the claim may round a figure, or bound it: "over 40%" for 43%."""
    claimed = figures(claim)
    present = _present(passage) if claimed else []
    for part, whole in pairwise(claimed):
        if _RATIO.match(claim, part.end) and _is_a_share_in(part, whole, present):
            claimed = [each for each in claimed if each not in (part, whole)]
    return [
        figure
        for figure in claimed
        if not any(_stands_for(figure, other, claim[: figure.start]) for other in present)
        and not _is_a_label(figure, claim, passage)
    ]


def _is_a_share_in(part: Figure, whole: Figure, present: list[Figure]) -> bool:
    """ "Four in five" stands for 79%."""
    if isinstance(part.value, str) or isinstance(whole.value, str) or not whole.value:
        return False
    share = replace(part, value=100 * part.value / whole.value, unit="%", scale=100)
    return any(other.unit == "%" and _stands_for(share, other, "") for other in present)


def _is_a_label(figure: Figure, claim: str, passage: str) -> bool:
    """As in "interleukin-2" or "2018–19", or a day that the passage writes as "9th"."""
    joined = len(figure.text) < 3 and re.search(r"(?:[a-z]-|\d{4}[-–/])\Z", claim[: figure.start])
    ordinal = re.search(rf"\b{re.escape(figure.text)}(?:st|nd|rd|th)\b", passage)
    return bool(joined or ordinal)


def _stands_for(ours: Figure, theirs: Figure, before: str) -> bool:
    # A table's cell has its unit in the heading, but "two winters" is no 2%.
    is_bare = not theirs.unit and not (ours.unit == "%" and theirs.text.isalpha())
    is_alike = theirs.unit == ours.unit or is_bare
    if not is_alike and not (theirs.unit and replace(ours, value=theirs.value).agrees_with(theirs)):
        return False
    if isinstance(ours.value, str) or isinstance(theirs.value, str):
        return ours.value == theirs.value
    # Prose has "fell by 2" where a table has -2.
    value, exact = ours.value, theirs.value if ours.value < 0 else abs(theirs.value)
    if value == exact or ours.unit != theirs.unit or ours.is_year:
        return value == exact
    hedge = _HEDGE.search(before[-30:])
    if hedge and hedge["above"]:
        return value < exact <= value * Fraction(3, 2)
    if hedge and hedge["below"]:
        return value * Fraction(2, 3) <= exact < value
    if hedge or (ours.unit == "%" and ours.scale == 100):
        return abs(exact - value) <= abs(value) * _ROUGHLY
    decimals = len("".join(re.findall(r"(?<=\.)\d+", ours.text)))
    return abs(exact - value) <= Fraction(ours.scale, 2 * 10**decimals)


def _present(passage: str) -> list[Figure]:
    """Its figures, and its periods in their other units: "a decade" is ten years too."""
    found = _numbers(passage)
    found += [Figure(m[0], *m.span(), Fraction(1), "decade") for m in _ONE_DECADE.finditer(passage)]
    return found + [
        replace(figure, value=figure.value * factor, unit=other)
        for long, count, short in _PERIODS
        for unit, factor, other in ((long, count, short), (short, Fraction(1, count), long))
        for figure in found
        if figure.unit == unit and isinstance(figure.value, Fraction)
    ]


def _numbers(text: str) -> list[Figure]:
    numbers = list(_read(_NUMBERING.sub(lambda found: "\0" * len(found[0]), text)))
    for index in range(len(numbers) - 1):
        low, high = numbers[index : index + 2]
        if _RANGE_LINK.fullmatch(text, low.end, high.start):
            numbers[index : index + 2] = _as_range(low, high)
    return numbers


def _read(text: str) -> Iterator[Figure]:
    for found in _NUMBER.finditer(text):
        start, end = found.span()
        currency = _unit_at(found["currency"] or "", 0)[0]
        scale_words = re.findall(r"[a-z]+", (found["scale"] or "").casefold())
        if scale_words in (["m"], ["b"]) and not currency and found["scale"].islower():
            scale_words, end = [], found.start("scale")  # 5m is a length, but $5m is a sum.
        scale = 1
        for word in scale_words:
            scale *= _SCALES.get(word) or _SHORT_SCALES.get(word, 1)
        unit, end = ("o'clock", end) if found["clock"] else _unit_at(text, end)
        is_name = _NAME_BEFORE.search(text, max(0, start - 20), start) or (
            not unit and _NAME_AFTER.match(text, end)
        )
        if found["digits"] and is_name and not currency and unit != "%":
            continue
        value = _value(found)
        if found["fraction"] and scale == 1:
            unit, scale = "%", 100
        factor = -scale if found["sign"] or found["inner_sign"] else scale
        value = f"{factor}*{value}" if isinstance(value, str) else value * factor
        yield Figure(text[start:end], start, end, value, currency or unit, scale)


def _unit_at(text: str, position: int) -> tuple[str, int]:
    for name, pattern in _UNITS.items():
        if found := pattern.match(text, position):
            return name, found.end()
    return "", position


def _value(found: re.Match[str]) -> Fraction | str:
    if clock := found["clock"]:
        return clock.zfill(5)
    if digits := found["digits"]:
        plain = re.sub(r"[,\s](?=\d{3})", "", digits).replace(",", ".").replace("·", ".")
        is_decimal = len(plain) <= _MOST_DIGITS and re.fullmatch(r"\d*\.?\d+", plain)
        return Fraction(plain) if is_decimal else plain
    words = re.findall(r"\w+", (found["fraction"] or found["words"]).casefold())
    if found["fraction"]:
        return Fraction(_WORD_VALUES.get(words[0], 1), _PARTS.get(words[-1].removesuffix("s"), 1))
    total = group = 0
    for word in words:
        if word not in _SCALES:
            group += 1 if word == "a" else _WORD_VALUES.get(word, 0)
        elif _SCALES[word] < _SCALES["thousand"]:
            group *= _SCALES[word]
        else:
            total, group = total + group * _SCALES[word], 0
    return Fraction(total + group)


def _as_range(low: Figure, high: Figure) -> tuple[Figure, Figure]:
    """In "10 to 20 percent" and "$5-10 million", both ends share what only one of them says."""
    if isinstance(low.value, str) or isinstance(high.value, str):
        return low, high
    if high.unit == "m" and low.text.startswith(tuple("$€£")):
        million = _SCALES["million"]
        return _as_range(low, replace(high, value=high.value * million, unit="", scale=million))
    if low.scale != 1 or low.value * high.scale >= high.value:
        return low, high
    if low.unit and not high.unit and not low.text[0].isalnum():
        high = replace(high, unit=low.unit)
    if low.unit in ("", high.unit):
        low = replace(low, value=low.value * high.scale, unit=high.unit, scale=high.scale)
    return low, high


def _is_rhetorical(figure: Figure, text: str) -> bool:
    if figure.unit == "%" or _RATIO.match(text, figure.end):
        return False
    if figure.text.lower() in ("one", "zero", "one day"):
        return True
    if figure.unit or isinstance(figure.value, str) or figure.value not in (2, 3, 4, 5):
        return False
    is_pair = figure.text == "two" and text.endswith(("he ", "hese "), 0, figure.start)
    return is_pair or _RHETORICAL_NOUN.match(text, figure.end) is not None
