"""Ratings and shares, each with its 95% interval."""

import math
from collections.abc import Sequence
from statistics import NormalDist, fmean

import numpy as np

from disputa.records.experiments import Bias, Bout, Rating, Share, Variant
from disputa.records.turns import SIDES, Side

_Z = NormalDist().inv_cdf(0.975)
_ELO = 400 / math.log(10)
_MEAN_RATING = 1000
_POINTS = {"affirmative": 1.0, "undecided": 0.5, "negative": 0.0}

Teams = Sequence[tuple[Bout, Side]]


def share(count: float, of: int) -> Share:
    """Wilson's interval, which SciPy's does not give for halves."""
    if not of:
        return Share(count=0, of=0, share=None, low=None, high=None)
    middle = (count + _Z**2 / 2) / (of + _Z**2)
    reach = _Z * math.sqrt(count * (of - count) / of + _Z**2 / 4) / (of + _Z**2)
    low, high = (round(abs(edge), 4) for edge in (middle - reach, middle + reach))
    return Share(count=count, of=of, share=round(count / of, 4), low=low, high=high)


def verified(teams: Teams) -> Share:
    found = sum(bout.verified[side] for bout, side in teams)
    return share(found, sum(bout.citations[side] for bout, side in teams))


def supported(teams: Teams) -> Share:
    held = sum(bout.supported[side] for bout, side in teams)
    return share(held, sum(bout.claims[side] for bout, side in teams))


def side_bias(judged: Sequence[Bout], variant: Variant) -> Bias:
    won = sum(_POINTS[bout.winner or ""] for bout in judged)
    return Bias(variant=variant, affirmative_wins=share(won, len(judged)))


def rate(judged: Sequence[Bout], variant: Variant) -> list[Rating]:
    """Best first. A model that has finished no debate has no rating."""
    import choix

    models = list(dict.fromkeys(m for bout in judged for m in (bout.affirmative, bout.negative)))
    if not models:
        return []
    count = len(models)
    # One imagined draw for each model, shared among its rivals, keeps the unbeaten finite.
    wins = (1 - np.eye(count)) / (2 * (count - 1))
    for bout in judged:
        pro, con = models.index(bout.affirmative), models.index(bout.negative)
        wins[pro, con] += _POINTS[bout.winner or ""]
        wins[con, pro] += 1 - _POINTS[bout.winner or ""]
    strengths = choix.ilsr_pairwise_dense(wins, max_iter=10_000)
    strengths -= strengths.mean()
    reaches = _Z * _standard_errors(wins, strengths)
    ratings = [
        _rating(model, judged, variant, strength, reach)
        for model, strength, reach in zip(models, strengths, reaches, strict=True)
    ]
    return sorted(ratings, key=lambda rating: -rating.rating)


def _standard_errors(wins: np.ndarray, strengths: np.ndarray) -> np.ndarray:
    """From the Fisher information. A bootstrap would call two wins of two a certainty."""
    odds = 1 / (1 + np.exp(strengths[None, :] - strengths[:, None]))
    weights = (wins + wins.T) * odds * (1 - odds)
    information = np.diag(weights.sum(axis=1)) - weights
    return np.asarray(np.sqrt(np.diag(np.linalg.pinv(information, rcond=1e-9, hermitian=True))))


def _rating(
    model: str, judged: Sequence[Bout], variant: Variant, strength: float, reach: float
) -> Rating:
    own = [(bout, side) for bout in judged for side in SIDES if getattr(bout, side) == model]
    wins = sum(bout.winner == side for bout, side in own)
    undecided = sum(bout.winner == "undecided" for bout, _ in own)
    costs = [bout.usage.cost for bout, _ in own if bout.usage.cost is not None]
    middle, low, high = (
        round(_MEAN_RATING + _ELO * (strength + offset), 1) for offset in (0, -reach, reach)
    )
    return Rating(
        model=model,
        variant=variant,
        rating=middle,
        low=low,
        high=high,
        wins=wins,
        undecided=undecided,
        losses=len(own) - wins - undecided,
        verified=verified(own),
        supported=supported(own),
        debate_tokens=round(fmean(bout.usage.tokens for bout, _ in own), 1),
        debate_cost=round(fmean(costs), 6) if costs else None,
    )
