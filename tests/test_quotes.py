import pytest
from hypothesis import given
from hypothesis import strategies as st

from disputa.checking.figures import figures, missing_figures
from disputa.checking.quotes import find_quote


@pytest.mark.parametrize(
    ("quote", "words"),
    [
        ("traffic flows  WELL", "Trafﬁc ﬂows\nwell"),
        ("self-driving vehicles", "self-\ndriving vehi-\ncles"),
        ('it\'s "safe" - they say', "it’s “safe”—they say"),
        ("by -4% or 10-20%", "by −4% or 10–20 %"),
        ("café cars are bold", "cafe\u0301 **cars** are bold"),
        ("cars ... stop quickly", "cars, as a rule, stop quickly"),
        ("cars stop and turn", "cars stop [12] and turn"),
        ("they cannot stop", "they can-\nnot stop"),
        ("自动驾驶很安全", "自动驾驶很安全"),
    ],
)
def test_typography_may_differ(quote, words):
    passage = f"ﬁrst: {words} (it says)."
    assert passage[slice(*find_quote(quote, passage))] == words


@pytest.mark.parametrize(
    ("quote", "passage"),
    [
        ("4% of crashes", "94% of crashes"),
        ("5 degrees", "at -5 degrees"),
        ("at 5 degrees", "at −5 degrees"),
        ("at - 5 degrees", "at -5 degrees"),
        ("5 seconds", "0.5 seconds"),
        ("5 seconds", "in .5 seconds"),
        ("it took 5.", "it took 5.3 seconds"),
        ("it cost 1", "it cost 1,000"),
        ("it killed 2.2", "it killed 2.2 million"),
        ("five cars", "twenty five cars"),
        ("20% of cars", "10–20% of cars"),
        ("5% of cars", "<5% of cars"),
        ("about 1 2 cars", "about 12 cars"),
        ("about 12 cars", "about 1 2 cars"),
        ("about 1020 cars", "about 10-20 cars"),
        ("about 106 cars", "about 10⁶ cars"),
        ("about 10", "about 10⁶ cars"),
        ("HER2 cells grew", "HER2- cells grew"),
        ("safe at speed", "unsafe at speed"),
        ("safe at speed", "un-\nsafe at speed"),
        ("fatal crashes", "non-fatal crashes"),
        ("it is risk", "it is risk-free"),
        ("the car can", "the car cannot stop"),
        ("the car can", "the car can’t stop"),
        ("the car is", "the car is not safe"),
        ("it is notable", "it is not able"),
        ("it is safe", "it is not safe"),
        ("it is … safe", "it is not at all safe"),
        ("it is [...] safe", "it isn't safe"),
        ("safe in snow", "it is never safe in snow"),
        ("cars are safe", "There is no evidence that cars are safe."),
        ("deaths fell ... 90%", "deaths fell 3% and parking 90%"),
        ("cars are ... dangerous", "Cars are safe. Bikes are dangerous."),
        ("很安全", "不很安全"),
        ("", "anything"),
        ("...", "wait..."),
    ],
)
def test_meaning_may_not(quote, passage):
    assert find_quote(quote, passage) is None


def test_a_later_faithful_occurrence_is_found():
    assert find_quote("safe here.", "Unsafe here. Not safe here. Safe here.") == (28, 38)


@given(st.text("ab1 .-…'\nﬁ²*[]", max_size=12), st.text("ab1 .-…'\nﬁ²*[]", max_size=30))
def test_a_span_lies_in_the_passage(quote, passage):
    span = find_quote(quote, passage)
    assert span is None or 0 <= span[0] < span[1] <= len(passage)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("94%", "94 percent"),
        ("ninety-four per cent", "94 %"),
        ("1,000 cars", "1000 cars"),
        ("six seconds", "6 seconds"),
        ("1.2 million", "1,200,000"),
        ("two hundred and fifty thousand", "250,000"),
        ("half a million", "500k"),
        ("half of them", "50% of them"),
        ("$615 billion", "615 billion dollars"),
        ("$5-10m", "$5 million to $10 million"),
        ("10–20%", "between 10 percent and 20 percent"),
        ("-4%", "−4.0%"),
        ("7,2 %", "7.2%"),
        ("aged 49", "a 49-year-old"),
        ("9 out of 10", "nine in ten"),
        ("有94%的", "٩٤٪"),
    ],
)
def test_figures_agree_however_they_are_written(one, other):
    assert figures(one)
    assert missing_figures(one, other) == missing_figures(other, one) == []


@pytest.mark.parametrize(
    ("figure", "passage"),
    [
        ("12%", "12 million"),
        ("12%", "12 cars"),
        ("12%", "12 percentage points"),
        ("12 million", "12 billion"),
        ("4%", "94%"),
        ("4%", "by -4%"),
        ("-4%", "3-4%"),
        ("13", "1.3"),
        ("5", "p = .5"),
        ("$900", "£900"),
        ("6 minutes", "6 seconds"),
        ("106", "10⁶"),
        ("12", "as shown [12]"),
        ("19", "COVID-19"),
        ("two-thirds", "one third of them"),
        ("seven", "six"),
    ],
)
def test_a_different_figure_is_missing(figure, passage):
    assert missing_figures(f"It was {figure}.", passage) == [figure]


def test_names_numbering_and_turns_of_phrase_are_not_figures():
    text = (
        "1. No one doubts A1 [2, 3], COVID-19, CO2 or 5G in the 21st century.\n"
        "2) I have two reasons and 3 main points: (1) one of them runs 24/7, at 43mph."
    )
    assert [figure.text for figure in figures(text)] == ["43mph"]


@pytest.mark.parametrize(
    ("claim", "passage", "missing"),
    [
        ("It takes ten years.", "Within the next decade?", []),
        ("It ran for 24 months, or 14 days a site.", "Two years, at two weeks a site.", []),
        ("It ran for two decades.", "It ran for 20 years.", []),
        ("It takes twenty years.", "Within the next decade?", ["twenty years"]),
    ],
)
def test_a_period_may_be_given_in_another_unit(claim, passage, missing):
    assert missing_figures(claim, passage) == missing
