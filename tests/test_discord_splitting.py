from hypothesis import given, settings
from hypothesis import strategies as st

from disputa.discord.splitting import FENCE, split

PIECES = ["word ", "A sentence. ", "\n", "\n\n", FENCE, "```py\n", "`", "字", "🙂", "x" * 70]


def letters(text):
    return "".join(text.replace("py", "").replace("`", "").split())


@settings(max_examples=150)
@given(st.lists(st.sampled_from(PIECES), max_size=80).map("".join), st.integers(40, 300))
def test_nothing_is_lost_and_every_part_fits_with_its_fences_closed(text, limit):
    parts = split(text, limit)

    assert letters("".join(parts)) == letters(text)
    for part in parts:
        assert 0 < len(part.strip()) <= len(part) <= limit
        assert part.count(FENCE) % 2 == 0


def test_prose_is_cut_between_paragraphs_or_else_sentences():
    paragraph = "This is one sentence. " * 60

    assert split(f"{paragraph}\n\n{paragraph}") == [paragraph.strip()] * 2
    assert all(part.endswith("sentence.") for part in split(paragraph * 4))


def test_code_that_fits_stays_whole():
    code = "```python\n" + "print(1)\n\n" * 150 + FENCE

    assert any(code in part for part in split("Look at this. " * 100 + code + " Done." * 300))


def test_longer_code_is_reopened_with_its_language_and_indentation():
    lines = [f"    print({n})" for n in range(300)]
    parts = split("\n".join(["```python", *lines, FENCE]))

    assert len(parts) == 3
    assert all(part.startswith("```python\n") and len(part) <= 2000 for part in parts)
    assert [line for part in parts for line in part.splitlines()[1:-1]] == lines
