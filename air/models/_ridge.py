"""Ridge regression on a fixed design, factored once and solved for many targets."""

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import blas, lapack, solve_triangular

from air.models._patches import batches

# Below this reciprocal condition number, the rounding in a float32 Gram matrix shows in the solution.
_FLOAT32_RCOND = 1e-6


class Unpenalised:
    """The intercept and the covariates, which are projected out of everything else."""

    def __init__(self, covariates: NDArray, fit_intercept: bool) -> None:
        n = len(covariates)
        self._mean = covariates.mean(axis=0) * fit_intercept
        varies = np.ptp(covariates, axis=0) > 0 if fit_intercept else covariates.any(axis=0)
        centred = (covariates - self._mean) * varies
        scale = np.where(varies, np.linalg.norm(centred, axis=0), 1)
        left, values, right = np.linalg.svd(centred / scale, full_matrices=False)
        kept = values > 1e-6  # columns that are collinear in float32 count as collinear
        self._solver = (right[kept].T / values[kept] / scale[:, None]) @ left[:, kept].T
        self._fit_intercept = fit_intercept
        self.basis = np.column_stack([np.full((n, int(fit_intercept)), n**-0.5), left[:, kept]])

    def remove(self, target: NDArray) -> NDArray:
        return target - self.basis @ (self.basis.T @ target)

    def coefficients(self, target: NDArray) -> tuple[float, NDArray]:
        """Return the least-squares intercept and covariate coefficients."""
        mean = target.mean() * self._fit_intercept
        coef = self._solver @ (target - mean)
        return float(mean - self._mean @ coef), coef


class Design:
    """Features (n, m) less the unpenalised terms, and the smaller of their two Gram matrices."""

    def __init__(self, features: NDArray, unpenalised: Unpenalised) -> None:
        self.unpenalised = unpenalised
        self.used = np.any(features, axis=0)
        self.X = np.compress(self.used, features, axis=1)
        basis = unpenalised.basis.astype(self.X.dtype)
        loadings = basis.T @ self.X
        for rows in batches(*self.X.shape):
            self.X[rows] -= np.dot(basis[rows], loadings)
        self.dual = self.X.shape[0] < self.X.shape[1]
        self._set_gram()

    def use_float64(self) -> None:
        self.X = self.unpenalised.remove(self.X)
        self._set_gram()

    def _set_gram(self) -> None:
        self.gram = self.X @ self.X.T if self.dual else self.X.T @ self.X
        self.sum_of_squares = float(self.gram.trace(dtype=np.float64))
        if self.dual:
            # No target has a part along the basis, so this changes no solution, but it removes a singularity.
            basis = self.unpenalised.basis.astype(self.X.dtype)
            self.gram += np.dot(basis * (self.sum_of_squares / len(basis)), basis.T)

    def kernel(self) -> NDArray:
        """Return X X', as it acts on targets that are free of the unpenalised terms."""
        return (self.gram if self.dual else self.X @ self.X.T).astype(np.float64)

    def times(self, coef: NDArray) -> NDArray:
        return (self.X @ coef[self.used].astype(self.X.dtype)).astype(np.float64)

    def transpose_times(self, weights: NDArray) -> NDArray:
        result = np.zeros((len(self.used), *weights.shape[1:]))
        result[self.used] = self.X.T @ weights.astype(self.X.dtype)
        return result


class Ridge:
    """Minimises |t - X c|^2 / n + penalty |c|^2 over c and the unpenalised terms, for any target t."""

    def __init__(self, design: Design, penalty: float) -> None:
        self.design = design
        self.n = len(design.X)
        # The floor makes a singular system with no penalty return its solution of least norm.
        self.alpha = max(self.n * penalty, 1e-13 * design.sum_of_squares, np.finfo(float).tiny ** 0.25)
        if not self._factorise():
            design.use_float64()
            self._factorise()

    def _factorise(self) -> bool:
        """Take the Cholesky factor, and say whether the design's precision was enough for it."""
        system = self.design.gram.astype(np.float64).T
        system[np.diag_indices_from(system)] += self.alpha
        in_doubt = (
            self.design.X.dtype == np.float32 and self.alpha < _FLOAT32_RCOND * self.design.sum_of_squares
        )
        self._factor, failed = lapack.dpotrf(system, lower=True, overwrite_a=True, clean=False)
        if in_doubt and not failed:
            return lapack.dpocon(self._factor, self.design.sum_of_squares, uplo="L")[0] > _FLOAT32_RCOND / 10
        return not failed

    def _solve(self, right: NDArray) -> NDArray:
        if right.size == 0:
            return right
        if right.ndim == 2:
            return lapack.dpotrs(self._factor, right, lower=True)[0]
        return blas.dtrsv(self._factor, blas.dtrsv(self._factor, right, lower=True), lower=True, trans=1)

    def coef(self, target: NDArray) -> NDArray:
        target = self.design.unpenalised.remove(target)
        if self.design.dual:
            return self.design.transpose_times(self._solve(target))
        return self.solve_normal(self.design.transpose_times(target))

    def profile(self, target: NDArray) -> tuple[float, NDArray]:
        """Return the minimum, and the residual there: n / 2 times the minimum's gradient in the target."""
        target = self.design.unpenalised.remove(target)
        if self.design.dual:
            residual = self.alpha * self._solve(target)
            return float(target @ residual) / self.n, residual
        coef = self.coef(target)
        residual = self.design.unpenalised.remove(target - self.design.times(coef))
        return float(residual @ residual + self.alpha * coef @ coef) / self.n, residual

    def solve_normal(self, right: NDArray) -> NDArray:
        """Solve (X'X + alpha I) c = right."""
        if self.design.dual:
            return (right - self.design.transpose_times(self._solve(self.design.times(right)))) / self.alpha
        result = right / self.alpha
        result[self.design.used] = self._solve(right[self.design.used])
        return result

    def coef_adjoint(self, gradient: NDArray) -> NDArray:
        """Turn a gradient with respect to `coef(target)` into one with respect to the target."""
        if self.design.dual:
            return self._solve(self.design.times(gradient))
        return self.design.times(self.solve_normal(gradient))

    def inverse_residual_map(self) -> NDArray:
        """Return the n x n matrix that turns a residual back into its target."""
        return np.eye(self.n) + self.design.kernel() / self.alpha

    def probes(self, count: int) -> NDArray:
        """Return random vectors (n, count) whose covariance is the map from a target to its residual."""
        rng = np.random.default_rng(0)
        noise = rng.standard_normal((self.n, count))
        if self.design.dual:
            draws = self.alpha**0.5 * solve_triangular(
                self._factor, noise, lower=True, trans=1, check_finite=False
            )
        else:
            prior = self.alpha**0.5 * rng.standard_normal((len(self.design.used), count))
            draws = noise - self.design.times(self.solve_normal(self.design.transpose_times(noise) + prior))
        return self.design.unpenalised.remove(draws)
