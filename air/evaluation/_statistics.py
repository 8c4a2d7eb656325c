"""Measures of accuracy, for many resamples at once.

Each takes `weights` (resamples, scans), whose rows sum to 1, and the scans' observed and predicted values. It returns
one number a resample, or NaN where the measure is not defined.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Statistic = Callable[[NDArray, NDArray, NDArray], NDArray]

CUT_OFF = 0.5  # the probability from which a scan is called a case
_NEWTON_STEPS = 25


def brier(weights: NDArray, observed: NDArray, predicted: NDArray) -> NDArray:
    return weights @ (predicted - observed) ** 2


def rmse(weights: NDArray, observed: NDArray, predicted: NDArray) -> NDArray:
    return np.sqrt(brier(weights, observed, predicted))


def mae(weights: NDArray, observed: NDArray, predicted: NDArray) -> NDArray:
    return weights @ np.abs(predicted - observed)


def bias(weights: NDArray, observed: NDArray, predicted: NDArray) -> NDArray:
    return weights @ (predicted - observed)


def r(weights: NDArray, observed: NDArray, predicted: NDArray) -> NDArray:
    spread = np.sqrt(_variance(weights, observed) * _variance(weights, predicted))
    return _covariance(weights, observed, predicted) / spread


def r2(weights: NDArray, observed: NDArray, predicted: NDArray) -> NDArray:
    return 1 - brier(weights, observed, predicted) / _variance(weights, observed)


def line(weights: NDArray, observed: NDArray, predicted: NDArray) -> NDArray:
    """The slope and intercept of the observed on the predicted values, (resamples, 2)."""
    slope = _covariance(weights, observed, predicted) / _variance(weights, predicted)
    return np.column_stack([slope, weights @ observed - slope * (weights @ predicted)])


def logistic_line(weights: NDArray, observed: NDArray, predicted: NDArray) -> NDArray:
    """The slope and intercept of a logistic regression on the predicted log odds. Separable classes have none."""
    bounded = np.clip(predicted, 1e-12, 1 - 1e-12)
    Z = np.column_stack([np.log(bounded / (1 - bounded)), np.ones(len(observed))])
    products = np.einsum("ij,ik->ijk", Z, Z).reshape(-1, 4)
    found, moving = np.zeros((len(weights), 2)), np.isfinite(_variance(weights, Z[:, 0]))
    defined = moving.copy()
    for _ in range(_NEWTON_STEPS):
        fitted = (1 + np.tanh(found[moving] @ Z.T / 2)) / 2
        curvature = (weights[moving] * fitted * (1 - fitted) @ products).reshape(-1, 2, 2)
        step = (np.linalg.pinv(curvature) @ (weights[moving] * (observed - fitted) @ Z)[..., None])[..., 0]
        found[moving] += step
        moving[moving] = np.abs(step).max(axis=1, initial=0) > 1e-8
    overlap = auc(weights, observed, predicted)
    found[moving | ~defined | ~(np.abs(overlap - 0.5) < 0.5 - 1e-9)] = np.nan
    return found


def auc(weights: NDArray, observed: NDArray, predicted: NDArray) -> NDArray:
    """The chance that a case is ranked above a control. A tie counts half."""
    order = np.argsort(predicted)
    starts = np.unique(predicted[order], return_index=True)[1]
    cases, controls = (
        np.add.reduceat(weights[:, order] * side[order], starts, axis=1) for side in (observed, 1 - observed)
    )
    above = np.sum(cases * (controls.cumsum(axis=1) - controls / 2), axis=1)
    return above / _positive(cases.sum(axis=1) * controls.sum(axis=1))


def sensitivity(weights: NDArray, observed: NDArray, predicted: NDArray) -> NDArray:
    return weights @ (observed * (predicted >= CUT_OFF)) / _positive(weights @ observed)


def specificity(weights: NDArray, observed: NDArray, predicted: NDArray) -> NDArray:
    return weights @ ((1 - observed) * (predicted < CUT_OFF)) / _positive(weights @ (1 - observed))


def _covariance(weights: NDArray, first: NDArray, second: NDArray) -> NDArray:
    first, second = first - first.mean(), second - second.mean()
    return weights @ (first * second) - (weights @ first) * (weights @ second)


def _variance(weights: NDArray, values: NDArray) -> NDArray:
    """NaN where only rounding error is left."""
    variance = _covariance(weights, values, values)
    return np.where(variance > 1e-20 * np.mean(values**2) + 1e-12 * values.var(), variance, np.nan)


def _positive(values: NDArray) -> NDArray:
    return np.where(values > 0, values, np.nan)
