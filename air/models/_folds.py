"""Folds that keep each person whole, and the error that tuning minimises."""

import numpy as np
from numpy.typing import ArrayLike, NDArray


def assign_folds(y: ArrayLike, groups: ArrayLike | None, n_folds: int, seed: int = 0) -> NDArray[np.intp]:
    """Return the fold of each sample, with no group in two folds and the outcome balanced across them.

    Groups are ranked by their mean outcome, and each run of `n_folds` neighbours is dealt out at random,
    one to a fold. Without `groups`, every sample is its own group.
    """
    y = np.asarray(y, dtype=float)
    _, group = np.unique(np.arange(len(y)) if groups is None else np.asarray(groups), return_inverse=True)
    n_groups = group.max() + 1
    if not 2 <= n_folds <= n_groups:
        raise ValueError(
            f"Cannot split {n_groups} groups into {n_folds} folds: use at least 2 folds, and no more folds "
            "than groups."
        )
    rng = np.random.default_rng(seed)
    mean = np.bincount(group, y) / np.bincount(group)
    ranked = np.lexsort((rng.random(n_groups), mean))
    runs = rng.permuted(np.tile(np.arange(n_folds), (-(-n_groups // n_folds), 1)), axis=1)
    fold = np.empty(n_groups, dtype=np.intp)
    fold[ranked] = runs.ravel()[:n_groups]
    return fold[group]


def pooled_mse(y: ArrayLike, predicted: ArrayLike, groups: ArrayLike | None) -> NDArray[np.float64]:
    """Return the mean squared error after averaging the samples that share a group and an outcome.

    Those are the slices of one scan, whose mean is the prediction that gets reported. `predicted` is
    (n,), or (n, candidates) for one error a candidate.
    """
    y = np.asarray(y, dtype=float)
    error = (np.asarray(predicted, dtype=float).T - y).T
    if groups is not None:
        _, group = np.unique(np.asarray(groups), return_inverse=True)
        _, unit = np.unique(np.column_stack([group, y]), axis=0, return_inverse=True)
        total = np.zeros((unit.max() + 1, *error.shape[1:]))
        np.add.at(total, unit, error)
        error = (total.T / np.bincount(unit)).T
    return np.mean(error**2, axis=0)
