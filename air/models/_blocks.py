"""How the fast solver's variables make up D and W, and how they are preconditioned.

A sketch is a stack (m, rows, columns) of random matrices whose covariance is the loss's Gauss-Newton
Hessian in one matrix. `damping` is the penalty's curvature in that matrix.
"""

import numpy as np
from numpy.typing import NDArray

from air.models._lbfgs import Operator


class Full:
    """A matrix whose entries are the variables. `blur` is the inverse square root of its prior's Hessian."""

    def __init__(self, matrix: NDArray, blur: Operator = np.asarray) -> None:
        self.shape = matrix.shape
        self.start = matrix.ravel()
        self._blur = blur

    def matrix(self, x: NDArray) -> NDArray:
        return x.reshape(self.shape)

    def gradient(self, x: NDArray, in_matrix: NDArray) -> NDArray:
        return in_matrix.ravel()

    def preconditioner(self, x: NDArray, sketch: NDArray, damping: float) -> Operator:
        inverse = kronecker_inverse(self._blur(sketch), damping)
        return lambda gradient: self._blur(inverse(self._blur(gradient.reshape(self.shape)))).ravel()


class LowRank:
    """A matrix held as left @ right.T."""

    def __init__(self, matrix: NDArray, rank: int) -> None:
        left, values, right = np.linalg.svd(matrix, full_matrices=False)
        # A component that starts at zero in both factors would have no gradient.
        root = np.sqrt(np.maximum(values[:rank], 1e-6 * values[0]))
        self._rows, self._rank = len(matrix), rank
        self.start = (np.vstack([left[:, :rank], right[:rank].T]) * root).ravel()

    def _factors(self, x: NDArray) -> list[NDArray]:
        return np.split(x.reshape(-1, self._rank), [self._rows])

    def matrix(self, x: NDArray) -> NDArray:
        left, right = self._factors(x)
        return left @ right.T

    def gradient(self, x: NDArray, in_matrix: NDArray) -> NDArray:
        left, right = self._factors(x)
        return np.vstack([in_matrix @ right, in_matrix.T @ left]).ravel()

    def preconditioner(self, x: NDArray, sketch: NDArray, damping: float) -> Operator:
        left, right = self._factors(x)
        inverses = _factor_inverse(sketch, right, damping), _factor_inverse(sketch.mT, left, damping)
        return lambda gradient: np.vstack(
            [inverse(part) for inverse, part in zip(inverses, self._factors(gradient), strict=True)]
        ).ravel()


Block = Full | LowRank


def make_block(matrix: NDArray, rank: int | None, blur: Operator = np.asarray) -> Block:
    return Full(matrix, blur) if rank is None or rank >= min(matrix.shape) else LowRank(matrix, rank)


def _factor_inverse(sketch: NDArray, other: NDArray, damping: float) -> Operator:
    """Precondition one factor, in coordinates where the other is nearly orthonormal."""
    values, vectors = np.linalg.eigh(other.T @ other)
    whiten = vectors / np.sqrt(values + 1e-3 * values[-1])
    inverse = kronecker_inverse(sketch @ (other @ whiten), damping)
    return lambda gradient: inverse(gradient @ whiten) @ whiten.T


def kronecker_inverse(sketch: NDArray, damping: float) -> Operator:
    """Invert covariance + damping, taking the covariance for a product of one in rows and one in columns."""
    if not sketch.any():
        return lambda gradient: gradient / (damping or 1)
    of_columns, right = _principal_axes(sketch.mT)
    damping = max(damping, 1e-10 * of_columns.max())
    # Without this whitening, one or two loud columns would decide the axes of the rows.
    of_rows, left = _principal_axes(sketch @ right / np.sqrt(of_columns + damping))
    curvature = np.outer(of_rows * len(left) / of_rows.sum(), of_columns)
    shrink = curvature / (curvature + damping)
    return lambda gradient: (gradient - left @ (left.T @ gradient @ right * shrink) @ right.T) / damping


def _principal_axes(sketch: NDArray) -> tuple[NDArray, NDArray]:
    """Return the variances and axes of all the columns in the sketch, no more than there are columns."""
    columns = np.concatenate(sketch, axis=1)
    used = columns.any(axis=1)
    columns = columns[used] / np.sqrt(columns.shape[1])
    if len(columns) <= columns.shape[1]:
        variances, vectors = np.linalg.eigh(columns @ columns.T)
    else:
        vectors, deviations, _ = np.linalg.svd(columns, full_matrices=False)
        variances = deviations**2
    axes = np.zeros((len(used), len(variances)))
    axes[used] = vectors
    return np.maximum(variances, 0), axes
