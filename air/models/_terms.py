"""The heterogeneous term h_i = <A_i X_i, D> on a fixed set of samples, with its gradients in D and W.

Products are taken in the precision of the patches; whatever is returned is float64.
"""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from air.models._patches import batches

# Maps weights (n,) to the gradients of sum_i weights_i h_i in D and W; weights (m, n) give m of each.
Pullback = Callable[[NDArray], tuple[NDArray, NDArray]]


def standardise(P: NDArray) -> tuple[NDArray, NDArray]:
    """Return each patch centred and scaled to unit length, and the scale. Both are zero for a flat patch."""
    centred = P - P.mean(axis=-1, keepdims=True)
    length = np.linalg.norm(centred, axis=-1, keepdims=True)
    # Flat to float32 rounding, so that the verdict does not depend on the precision of the input.
    flat = length <= 1e-6 * np.linalg.norm(P, axis=-1, keepdims=True)
    scale = np.divide(1, length, out=np.zeros_like(length), where=~flat)
    return centred * scale, scale


def softmax_rows(scores: NDArray, blanks: int = 0) -> NDArray:
    """Softmax along the last axis, in place, as if each row also held `blanks` zeros."""
    top = scores.max(axis=-1, keepdims=True, initial=0 if blanks else -np.inf)
    scores -= top
    # Far smaller weights change no sum, but their products are denormal numbers, which are very slow.
    np.maximum(scores, np.log(np.finfo(scores.dtype).eps) - 10, out=scores)
    np.exp(scores, out=scores)
    scores /= np.einsum("...k->...", scores)[..., None] + (blanks * np.exp(-top) if blanks else 0)
    return scores


class Bilinear:
    """h_i = <K_i' D, W G_i>, with G_i = K_i' X_i - offset. The keys K_i are X_i, or X_i standardised.

    Keys and G are stored with the sample on the middle axis, which makes each step one matrix product.
    Patches that are zero in every sample are left out.
    """

    temperature = 1.0

    def __init__(self, P: NDArray, correlation: bool = False, center: bool = False) -> None:
        n, p, d = P.shape
        self.shape = p, d
        self.used = np.any(np.any(P, axis=0), axis=1)
        self.keys = np.empty((d, n, self.used.sum()), P.dtype)
        self.G = np.empty((d, n, d), P.dtype)
        for rows in batches(n, p * d):
            values = P[rows][:, self.used]
            keys = standardise(values)[0] if correlation else values
            self.keys[:, rows] = keys.transpose(2, 0, 1)
            self.G[:, rows] = (self.keys[:, rows].transpose(1, 0, 2) @ values).transpose(1, 0, 2)
        self.offset = np.zeros((d, d))
        if center:
            self.shift(self.G.mean(axis=1, dtype=np.float64))

    def shift(self, offset: NDArray) -> None:
        self.G -= offset[:, None]
        self.offset = self.offset + offset

    def __call__(self, D: NDArray, W: NDArray) -> tuple[NDArray, Pullback]:
        d, n, p = self.keys.shape
        keys = self.keys.reshape(d * n, p)
        KD = (keys @ D[self.used].astype(keys.dtype)).reshape(d, n, d)
        WG = self._times_G(W)

        def pullback(weights: NDArray) -> tuple[NDArray, NDArray]:
            weights = weights.astype(keys.dtype)
            in_D = np.zeros((*weights.shape[:-1], *self.shape))
            if weights.ndim == 1:
                spread = np.repeat(weights, d)
                in_D[self.used] = ((WG.reshape(d, -1) * spread).reshape(d * n, d).T @ keys).T
                in_W = (KD.reshape(d, -1) * spread) @ self.G.reshape(d, -1).T
            else:
                in_D[:, self.used] = sum(
                    np.tensordot(weights[:, rows], Z, 1) for rows, Z in self._features(WG)
                )
                in_W = np.tensordot(weights, KD.transpose(1, 0, 2) @ self.G.transpose(1, 2, 0), 1)
            return in_D, in_W.astype(np.float64)

        products = np.einsum("ak,ak->k", KD.reshape(d, -1), WG.reshape(d, -1))
        return products.reshape(n, d).sum(axis=1, dtype=np.float64), pullback

    def _times_G(self, W: NDArray) -> NDArray:
        return (W.astype(self.G.dtype) @ self.G.reshape(len(W), -1)).reshape(self.G.shape)

    def _features(self, WG: NDArray) -> Iterator[tuple[slice, NDArray]]:
        d, n, p = self.keys.shape
        for rows in batches(n, p * d, max(2**19, 32 * p * d)):
            yield rows, self.keys[:, rows].transpose(1, 2, 0) @ WG[:, rows].transpose(1, 0, 2)

    def jacobians(self, D: NDArray, W: NDArray) -> tuple[NDArray, NDArray]:
        """Return the gradients of every h_i in D and in W."""
        return self.features_of_D(W), self.features_of_W(D)

    def features_of_D(self, W: NDArray) -> NDArray:
        """Return K_i W G_i, (n, p, d), whose inner product with D is h_i."""
        features = np.zeros((self.keys.shape[1], *self.shape), self.keys.dtype)
        for rows, Z in self._features(self._times_G(W)):
            features[rows, self.used] = Z
        return features

    def features_of_W(self, D: NDArray) -> NDArray:
        """Return K_i' D G_i', (n, d, d), whose inner product with W is h_i."""
        return (self.keys @ D[self.used].astype(self.keys.dtype)).transpose(1, 0, 2) @ self.G.transpose(
            1, 2, 0
        )


class Softmax:
    """h_i = |W| <softmax(X_i W X_i' / (|W| temperature)) X_i, D>, in batches of samples.

    This is the model where |W| = 1. Elsewhere it scales with W as the bilinear term does, so one solver
    serves both. The temperature defaults to the mean squared intensity, which takes the unit out of A_i.
    A patch that is zero in every sample scores zero against all others, which needs no product.
    """

    def __init__(self, P: NDArray, temperature: float | None = None) -> None:
        self.shape = P.shape[1:]
        self.used = np.any(np.any(P, axis=0), axis=1)
        self.P = np.compress(self.used, P, axis=1)
        self._uniform = P.mean(axis=1)
        self.offset = np.zeros((P.shape[2], P.shape[2]))
        self.temperature = temperature or float(np.einsum("ijk,ijk->i", P, P).sum(dtype=np.float64) / P.size)

    def __call__(self, D: NDArray, W: NDArray) -> tuple[NDArray, Pullback]:
        in_D, in_W = self.jacobians(D, W)

        def pullback(weights: NDArray) -> tuple[NDArray, NDArray]:
            weights = weights.astype(self.P.dtype)
            return np.tensordot(weights, in_D, 1).astype(np.float64), np.tensordot(weights, in_W, 1).astype(
                np.float64
            )

        return np.einsum("ijk,jk->ij", in_D, D.astype(in_D.dtype)).sum(axis=1, dtype=np.float64), pullback

    def jacobians(self, D: NDArray, W: NDArray) -> tuple[NDArray, NDArray]:
        """Return the gradients of every h_i in D and in W."""
        n, p, d = self.P.shape
        norm = float(np.linalg.norm(W))
        unit, coef = (W / norm).astype(self.P.dtype), D[self.used].astype(self.P.dtype)
        in_D, in_W = np.empty((n, *self.shape), self.P.dtype), np.empty((n, d, d), self.P.dtype)
        in_D[:, ~self.used] = norm * self._uniform[:, None]
        of_blanks = self._uniform @ D[~self.used].sum(axis=0)
        for rows in batches(n, p * p, 2**16):
            X = self.P[rows]
            A = softmax_rows(X @ (unit / self.temperature) @ X.mT, blanks=len(D) - p)
            attended = A @ X
            by_query = np.einsum("ijk,jk->ij", attended, coef)
            A *= coef @ X.mT - by_query[..., None]
            in_unit = X.mT @ (A @ X) / self.temperature
            radial = by_query.sum(axis=1) + of_blanks[rows] - np.tensordot(in_unit, unit, 2)
            in_D[rows, self.used], in_W[rows] = norm * attended, in_unit + np.multiply.outer(radial, unit)
        return in_D, in_W


HeteroTerm = Bilinear | Softmax


def make_term(P: NDArray, attention: str, center: bool) -> HeteroTerm:
    """Return the term on training patches, from which it learns its offset and temperature."""
    return Softmax(P) if attention == "softmax" else Bilinear(P, attention == "correlation", center)


def restore_term(P: NDArray, attention: str, offset: NDArray, temperature: float) -> HeteroTerm:
    """Return the term on new patches, given what was learned in training."""
    if attention == "softmax":
        return Softmax(P, temperature)
    term = Bilinear(P, attention == "correlation")
    term.shift(offset)
    return term
