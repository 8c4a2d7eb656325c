"""Ordinary least squares on the pixels."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from air.models.rivals._base import Array, LinearRival, residuals


class OLS(LinearRival):
    """Minimise ``sum_i (y_i - b - <X_i, C>)^2``, taking the C of least norm when several fit equally well.

    There is nothing to tune, so `groups` and `random_state` have no effect. With about as many samples as
    pixels it overfits badly: the model ``homo`` is its tuned counterpart.

    Attributes
    ----------
    C_ : shaped like one sample
    intercept_, covariate_coef_ : the unpenalised terms
    """

    takes_volumes = True

    def __init__(self, *, random_state: int = 0) -> None:
        self.random_state = random_state

    def _fit_images(self, X: Array, y: Array, groups: NDArray | None, Z: Array) -> None:
        varies = np.ptp(X, axis=0) > 0
        A, target = residuals(Z, X[:, varies]), residuals(Z, y)
        self.C_ = np.zeros(X.shape[1:])
        if len(A) > A.shape[1]:
            self.C_[varies] = _solve_singular(A.T @ A, target @ A)
        else:
            self.C_[varies] = _solve_singular(A @ A.T, target) @ A


def _solve_singular(gram: Array, right: Array) -> Array:
    values, vectors = np.linalg.eigh(gram)
    keep = values > values[-1] * len(values) * np.finfo(float).eps
    return vectors[:, keep] @ (right @ vectors[:, keep] / values[keep])
