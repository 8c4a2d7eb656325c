"""Where the solvers start: the W along which the heterogeneous term best matches a target."""

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import eigh

from air.models._patches import batches
from air.models._terms import Bilinear, HeteroTerm

# The exact start costs about d / 4 evaluations of the objective and d^4 numbers of memory.
_LARGEST_EXACT_PATCH = 36
_POWER_STEPS = 2


def spectral_start(term: Bilinear, y: NDArray) -> NDArray:
    """Return as W the top left singular vector of M[(a, b), (j, e)] = sum_i y_i X_i[j, a] G_i[b, e]."""
    d, n, p = term.keys.shape
    weighted = np.multiply(term.G.mT, y.astype(term.G.dtype), order="C").reshape(d * d, n)
    outer = np.zeros((d * d, d * d))
    for patches in batches(p, d**3, 2**23):
        M = (weighted @ term.keys[:, :, patches]).reshape(d * d, -1).astype(np.float64)
        outer += M @ M.T
    return eigh(outer, subset_by_index=[d * d - 1] * 2)[1].reshape(d, d)


def quick_start(term: HeteroTerm, y: NDArray) -> tuple[NDArray, NDArray]:
    """Return the directions of D and W: the spectral start where it is cheap, or power steps toward it."""
    d = term.shape[1]
    if isinstance(term, Bilinear) and d <= _LARGEST_EXACT_PATCH:
        W, steps = spectral_start(term, y), 0
    else:
        W, steps = np.eye(d) / np.sqrt(d), _POWER_STEPS
    D = _unit(term(np.zeros(term.shape), W)[1](y)[0])
    for _ in range(steps if D.any() else 0):
        W = _unit(term(D, W)[1](y)[1])
        D = _unit(term(D, W)[1](y)[0])
    return D, W


def _unit(matrix: NDArray) -> NDArray:
    return matrix / (np.linalg.norm(matrix) or 1)
