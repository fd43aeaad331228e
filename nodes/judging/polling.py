"""Putting a two-way question to a judge, with the answers listed in both orders."""

from statistics import fmean

from disputa.models.budget import split
from disputa.nodes.judging.asking import Judge
from disputa.nodes.judging.choice import CHOICE_TOKENS, choose
from disputa.nodes.judging.comparison import LETTERS


def poll(judge: Judge, label: str, template: str, motion: str, speeches: str) -> float | None:
    """The probability of the template's first answer, which it lists second if `swapped`."""
    step = judge.step
    lead = step.render("judge/poll_lead")

    def prompt(text: str, swapped: bool) -> str:
        return step.render(template, motion=motion, speeches=text, swapped=swapped)

    parts = split(speeches, judge.room(prompt("…", False) + lead, CHOICE_TOKENS)) or [""]
    if len(parts) > 1:
        judge.note(f"Too long for the context of {judge.model}: {label}, in {len(parts)} parts.")
    shares, weights = [], []
    for n, part in enumerate(parts, 1):
        straight, swapped = (
            choose(step, judge.request(f"{label}, part {n}", prompt(part, swap), 1, lead), LETTERS)
            for swap in (False, True)
        )
        if straight and swapped:
            shares.append((straight.shares["A"] + swapped.shares["B"]) / 2)
            weights.append(len(part) + 1)
        else:
            share = f"part {n} of " * (len(parts) > 1)
            judge.note(f"{judge.model} gave no readable answer for {share}{label}.")
    return fmean(shares, weights) if shares else None
