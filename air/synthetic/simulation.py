"""The paper's simulation: 28 x 28 noise images whose outcome has a shared and an individual part.

The model is written out here as the paper states it, with no code from `air.models`, so that the
estimators are tested against an answer they had no part in.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

SIDE = 28
PATCH = 4
_ACROSS = SIDE // PATCH


@dataclass(frozen=True)
class Simulation:
    """Images (n, 28, 28), outcomes (n,), and the truth: C and D (28, 28), and W (16, 16), None in case 2."""

    X_train: Array
    y_train: Array
    X_test: Array
    y_test: Array
    C: Array
    D: Array
    W: Array | None

    def individual_coef(self, X: Array) -> Array:
        """Return the true C_i = C + A_i' D of each image, shaped like X."""
        return self.C + _individual_part(X, self.D, self.W)


def simulate(
    case: int, di: float, seed: int, n_train: int = 4000, n_test: int = 1000, noise: float = 1.0
) -> Simulation:
    """Draw y_i = <X_i, C + A_i' D> + N(0, noise^2), with two related patches planted in each image.

    In case 1, A_i = X_i W X_i' for a random W of rank 2. In case 2, A_i is the Pearson correlation between
    patches. D is scaled so that the degree of individuation, the root mean square of the individual term
    over that of the shared one, is `di`. One seed gives the same W whatever the sizes, and the same images
    whatever `di` and `noise`.
    """
    if case not in (1, 2):
        raise ValueError(f"The simulation has cases 1 and 2, not {case!r}.")
    if di < 0 or noise < 0:
        raise ValueError(f"di and noise cannot be negative, but they are {di} and {noise}.")
    if n_train < 1 or n_test < 0:
        raise ValueError(f"Cannot draw {n_train} training and {n_test} test images.")
    rng = np.random.default_rng(seed)
    W = _draw_relation(rng) if case == 1 else None
    X = _draw_images(rng, n_train + n_test, W)
    C, D = _disc(16, 12, radius=10), _disc(14, 14, radius=5)
    shared = np.einsum("ihw,hw->i", X, C)
    individual = np.einsum("ihw,ihw->i", X, _individual_part(X, D, W))
    scale = di * np.linalg.norm(shared) / np.linalg.norm(individual)
    y = shared + scale * individual + noise * rng.standard_normal(len(X))
    return Simulation(X[:n_train], y[:n_train], X[n_train:], y[n_train:], C, scale * D, W)


def _disc(row: int, column: int, radius: int) -> Array:
    rows, columns = np.indices((SIDE, SIDE))
    return (np.round(np.hypot(rows - row, columns - column)) <= radius).astype(float)


def _draw_relation(rng: np.random.Generator) -> Array:
    u1, v1, u2, v2 = rng.standard_normal((4, PATCH**2))
    W = 2 * np.outer(u1, v1) + np.outer(u2, v2)
    return W / np.linalg.norm(W)


def _draw_images(rng: np.random.Generator, n: int, W: Array | None) -> Array:
    p, d = _ACROSS**2, PATCH**2
    patches = rng.standard_normal((n, p, d))
    if W is None:
        pair = rng.standard_normal((n, 1, d)) + 0.1 * rng.standard_normal((n, 2, d))
    else:
        texture = np.linalg.svd(W)[0][:, 0]
        texture *= np.sign(texture[np.abs(texture).argmax()])  # LAPACK builds differ in the sign
        pair = np.sqrt(8) * texture + 0.5 * rng.standard_normal((n, 2, d))
    places = rng.random((n, p)).argsort(axis=1)[:, :2]
    patches[np.arange(n)[:, None], places] = pair
    return _join(patches)


def _individual_part(X: Array, D: Array, W: Array | None) -> Array:
    """Return A_i' D, where A_i = S_i W S_i', shaped like X."""
    S = _cut(X)
    if W is None:
        S = S - S.mean(axis=2, keepdims=True)
        S /= np.linalg.norm(S, axis=2, keepdims=True)
        W = np.eye(PATCH**2)
    return _join(S @ (W.T @ (S.mT @ _cut(D[None]))))


def _cut(images: Array) -> Array:
    blocks = images.reshape(-1, _ACROSS, PATCH, _ACROSS, PATCH).swapaxes(2, 3)
    return blocks.reshape(-1, _ACROSS**2, PATCH**2)


def _join(patches: Array) -> Array:
    return patches.reshape(-1, _ACROSS, _ACROSS, PATCH, PATCH).swapaxes(2, 3).reshape(-1, SIDE, SIDE)
