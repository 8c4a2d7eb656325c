"""From a score to the probability of being a case."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

# The widest prior on the slope, in log odds for one standard deviation of the score.
_WIDEST = 5.0


@dataclass(frozen=True)
class Calibration:
    """A logistic curve."""

    slope: float
    intercept: float

    def log_odds(self, scores: ArrayLike) -> NDArray:
        return self.intercept + self.slope * np.asarray(scores, dtype=float)

    def probability(self, scores: ArrayLike) -> NDArray:
        return np.exp(-np.logaddexp(0, -self.log_odds(scores)))


def calibrate(scores: ArrayLike, is_case: ArrayLike, groups: ArrayLike | None = None) -> Calibration:
    """Fit a logistic curve to held-out `scores` (n,), higher for cases. Each of `groups` (n,) counts once.

    The slope has a normal prior, as wide as what is left of its discriminant estimate once chance is taken
    off. So it is finite when the classes are separable. It is zero, which gives everyone the base rate,
    unless the correlation of score and class is over one standard error above zero.
    """
    from sklearn.linear_model import LogisticRegression

    score, case = np.asarray(scores, dtype=float), np.asarray(is_case, dtype=float)
    if score.ndim != 1 or score.shape != case.shape or not np.isfinite(score).all():
        raise ValueError("scores must hold one finite number for each value of is_case.")
    if set(case) != {0, 1}:
        raise ValueError(
            "is_case must hold both cases (True or 1) and controls (False or 0), and nothing else."
        )
    _, group = np.unique(np.arange(len(case)) if groups is None else np.asarray(groups), return_inverse=True)
    weights = 1 / np.bincount(group)[group]
    rate, mean = np.average(case, weights=weights), np.average(score, weights=weights)
    base_rate = Calibration(0.0, float(np.log(rate / (1 - rate))))
    if np.ptp(score) == 0:
        return base_rate
    spread = np.sqrt(np.average((score - mean) ** 2, weights=weights))
    standard = (score - mean) / spread
    r = np.average(standard * case, weights=weights) / np.sqrt(rate * (1 - rate))
    excess = r**2 - 1 / weights.sum()
    if r < 0 or excess <= 0:
        return base_rate
    variance = excess / max(rate * (1 - rate) * (1 - r**2) ** 2, excess / _WIDEST**2)
    curve = LogisticRegression(C=variance, solver="newton-cholesky", tol=1e-8)
    curve.fit(standard[:, None], case, sample_weight=weights)
    slope = float(curve.coef_.item() / spread)
    return Calibration(slope, float(curve.intercept_.item() - slope * mean))
