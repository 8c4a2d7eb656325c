"""One training set, prepared once for fits at many penalties."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from air.models._options import Options, Penalties
from air.models._patches import from_patches, patch_shape, to_patches
from air.models._priors import Prior
from air.models._ridge import Design, Ridge, Unpenalised
from air.models._terms import HeteroTerm, Pullback, make_term


@dataclass(frozen=True)
class Solution:
    """A fitted model: C is shaped like a sample, D is (p, d) and W is (d, d) with norm 1."""

    C: NDArray
    D: NDArray
    W: NDArray
    intercept: float
    covariate_coef: NDArray
    objective: float
    n_iter: int
    converged: bool


class TrainingSet:
    def __init__(self, X: NDArray, y: NDArray, covariates: NDArray, options: Options) -> None:
        self.X, self.y, self.options = X, y, options
        self.shape = X.shape[1:]
        self.patch = patch_shape(self.shape, options.patch)
        self.unpenalised = Unpenalised(covariates, options.fit_intercept)
        self._design: tuple[Prior, Design] | None = None
        self._ridge: tuple[tuple[Prior, float], Ridge] | None = None
        self._evaluation: tuple[tuple[bytes, bytes], tuple[NDArray, Pullback]] | None = None

    @cached_property
    def term(self) -> HeteroTerm:
        return make_term(to_patches(self.X, self.patch), self.options.attention, self.options.center)

    def evaluate(self, D: NDArray, W: NDArray) -> tuple[NDArray, Pullback]:
        """Return the term at D and W. The last evaluation is kept, since it is often asked for again."""
        key = D.tobytes(), W.tobytes()
        if self._evaluation is None or self._evaluation[0] != key:
            self._evaluation = None
            self._evaluation = key, self.term(D, W)
        return self._evaluation[1]

    def has_term(self, penalties: Penalties) -> bool:
        return self.options.terms != "homo" and penalties.lambda2 < np.inf

    def prior(self, penalties: Penalties) -> Prior:
        return Prior(self.shape, self.options.spatial, penalties.spatial_strength)

    def ridge(self, penalties: Penalties) -> Ridge:
        """Return the regression that gives C, on images blurred by the prior. The last one is kept."""
        prior = self.prior(penalties)
        if self._design is None or self._design[0] != prior:
            self._design = self._ridge = None
            hetero = self.options.terms == "hetero"
            images = np.broadcast_to(np.float32(0), self.X.shape) if hetero else prior.blur(self.X)
            self._design = prior, Design(images.reshape(len(images), -1), self.unpenalised)
        if self._ridge is None or self._ridge[0] != (prior, penalties.lambda1):
            self._ridge = (prior, penalties.lambda1), Ridge(self._design[1], penalties.lambda1)
        return self._ridge[1]

    def as_image(self, matrices: NDArray) -> NDArray:
        return from_patches(matrices, self.shape, self.patch)

    def as_matrix(self, images: NDArray) -> NDArray:
        P = to_patches(images.reshape(-1, *self.shape), self.patch)
        return P.reshape(*images.shape[: -len(self.shape)], *P.shape[1:])

    def no_term(self) -> tuple[NDArray, NDArray]:
        """Return the D and W of a model without a heterogeneous term."""
        D = self.as_matrix(np.zeros(self.shape))
        return D, np.eye(D.shape[1]) / np.sqrt(D.shape[1])

    def solution(
        self, C: NDArray, D: NDArray, W: NDArray, penalties: Penalties, n_iter: int, converged: bool
    ) -> Solution:
        """Complete a solver's result: scale W, fix its sign, and fit the unpenalised terms."""
        scale = np.linalg.norm(W)
        if self.options.attention != "softmax":  # there, -W is another model
            scale *= np.sign(W.flat[np.abs(W).argmax()])
        prior = self.prior(penalties)
        remainder = self.y - linear_term(self.X, C)
        penalty = penalties.lambda1 * prior(C)[0]
        if D.any():
            remainder -= self.evaluate(D, W)[0]
            penalty += penalties.lambda2 * prior(self.as_image(D * scale))[0]
        objective = float(np.mean(self.unpenalised.remove(remainder) ** 2) + penalty)
        intercept, covariate_coef = self.unpenalised.coefficients(remainder)
        return Solution(C, D * scale, W / scale, intercept, covariate_coef, objective, n_iter, converged)


def in_working_precision(X: NDArray, options: Options, tol: float) -> NDArray:
    """Return X in the precision of the fit's matrix products. Sums and factors are float64 regardless.

    Float32 is twice as fast, and blurs the objective by about 1e-6 of itself. So float64 input is cast
    down only for a large iterative fit, and float32 is cast up for a tighter tolerance, or for
    intensities whose sixth powers would leave its range.
    """
    if tol < 1e-6 or not 1e-4 < max(X.max(), -X.min()) < 1e4:
        return X.astype(np.float64, copy=False)
    if X.size > 10**6 and options.solver == "lbfgs" and options.terms != "homo":
        return X.astype(np.float32, copy=False)
    return X


def linear_term(X: NDArray, C: NDArray) -> NDArray:
    """Return <X_i, C> without a float64 copy of X."""
    return (X.reshape(len(X), -1) @ C.ravel().astype(X.dtype)).astype(np.float64)
