"""Two approximate inverses of the Hessian, for preconditioning. Both keep only its Gauss-Newton part.

The variables are a list of matrices. Each has a damping, which is its penalty's curvature.
"""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import lu_factor, lu_solve

from air.models._lbfgs import Operator
from air.models._ridge import Design, Ridge

Inverse = Callable[[Sequence[NDArray]], list[NDArray]]

# This many matrices of a sketch are enough to find the axes of its few columns.
_AXIS_DRAWS = 32


def exact_inverse(jacobians: Sequence[NDArray], dampings: Sequence[float], ridge: Ridge) -> Inverse:
    """Invert through an n x n system (Woodbury's identity), which pays when samples are few.

    Each Jacobian is (n, rows, columns): the gradient of every h_i in one matrix. It is overwritten.
    """
    system = ridge.n / 2 * ridge.inverse_residual_map()
    parts = []
    for jacobian, damping in zip(jacobians, dampings, strict=True):
        design = Design(jacobian.reshape(ridge.n, -1), ridge.design.unpenalised)
        # The identity subtracts nearly equal numbers, so the curvature must not dwarf the damping.
        floor = np.finfo(jacobian.dtype).eps ** 0.85 * design.sum_of_squares / ridge.n
        parts.append((design, max(damping, floor) or 1.0))
        system += np.divide(design.kernel(), parts[-1][1], dtype=np.float64)
    factor = lu_factor(system, overwrite_a=True, check_finite=False)

    def inverse(gradients: Sequence[NDArray]) -> list[NDArray]:
        pairs = list(zip(parts, gradients, strict=True))
        change = sum(design.times(gradient.ravel() / damping) for (design, damping), gradient in pairs)
        weights = lu_solve(factor, change, check_finite=False)
        return [
            (gradient - design.transpose_times(weights).reshape(gradient.shape)) / damping
            for (design, damping), gradient in pairs
        ]

    return inverse


def sketched_inverse(
    sketches: Sequence[NDArray], dampings: Sequence[float], by_column: bool = False
) -> Inverse:
    """Invert matrix by matrix, at a cost that is linear in n.

    Each sketch is (m, rows, columns): random matrices whose covariance is the Hessian in one matrix.
    `by_column` is closer, and needs m well above the number of rows.
    """

    def invert(sketch: NDArray, damping: float) -> Operator:
        if not sketch.any():
            return lambda gradient: gradient / (damping or 1)
        return (_columnwise_inverse if by_column else _kronecker_inverse)(sketch, damping)

    inverses = [invert(*pair) for pair in zip(sketches, dampings, strict=True)]
    return lambda gradients: [inverse(g) for inverse, g in zip(inverses, gradients, strict=True)]


def _kronecker_inverse(sketch: NDArray, damping: float) -> Operator:
    """Invert covariance + damping, taking the covariance for a product of one in rows and one in columns."""
    of_columns, right = _principal_axes(sketch.mT)
    damping = max(damping, 1e-10 * of_columns.max())
    # Without this whitening, one or two loud columns would decide the axes of the rows.
    of_rows, left = _principal_axes(sketch @ right / np.sqrt(of_columns + damping))
    curvature = np.outer(of_rows * len(left) / of_rows.sum(), of_columns)
    shrink = curvature / (curvature + damping)
    return lambda gradient: (gradient - left @ (left.T @ gradient @ right * shrink) @ right.T) / damping


def _columnwise_inverse(sketch: NDArray, damping: float) -> Operator:
    """Invert covariance + damping, giving each principal column its own covariance of the rows."""
    of_columns, right = _principal_axes(sketch[:_AXIS_DRAWS].mT)
    damping = max(damping, 1e-10 * of_columns.max())
    columns = np.ascontiguousarray(np.tensordot(right, sketch, (0, 2)))
    inverses = np.linalg.inv(columns.mT @ columns / len(sketch) + damping * np.eye(sketch.shape[1]))

    def inverse(gradient: NDArray) -> NDArray:
        turned = gradient @ right
        steps = (inverses @ turned.T[..., None])[..., 0].T
        return gradient / damping + (steps - turned / damping) @ right.T

    return inverse


def _principal_axes(sketch: NDArray) -> tuple[NDArray, NDArray]:
    """Return the variances and axes of all the columns in the sketch, no more than there are columns."""
    columns = np.concatenate(sketch, axis=1)
    used = np.any(columns, axis=1)
    columns = columns[used] / np.sqrt(columns.shape[1])
    if len(columns) <= columns.shape[1]:
        variances, vectors = np.linalg.eigh(columns @ columns.T)
    else:
        vectors, deviations, _ = np.linalg.svd(columns, full_matrices=False)
        variances = deviations**2
    axes = np.zeros((len(used), len(variances)))
    axes[used] = vectors
    return _without_noise(np.maximum(variances, 0), columns.shape[1]), axes


def _without_noise(variances: NDArray, draws: int) -> NDArray:
    """Level variances that differ little more than equal ones would in so few draws."""
    mean = variances.mean()
    by_chance = len(variances) / draws
    if by_chance < 0.5 and variances.var() < 2 * by_chance * mean**2:
        return np.full_like(variances, mean)
    return variances
