"""Choosing the penalties by cross-validation, one at a time, along warm-started paths."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from air.models._folds import pooled_mse
from air.models._options import Options, Penalties
from air.models._patches import to_patches
from air.models._problem import Problem, Solution, linear_term
from air.models._solve import solve
from air.models._terms import Term, restore_term

_TOL = 3e-3
_MAX_ITER = 40


class _Fold:
    def __init__(self, X: NDArray, y: NDArray, covariates: NDArray, options: Options, held: NDArray) -> None:
        self.problem = Problem(X[~held], y[~held], covariates[~held], options)
        self.held, self.X, self.covariates = held, X[held], covariates[held]

    @cached_property
    def term(self) -> Term:
        trained = self.problem.term
        P = to_patches(self.X, self.problem.patch)
        return restore_term(P, self.problem.options.attention, trained.offset, trained.temperature)

    def predict(self, fit: Solution) -> NDArray:
        h = self.term(fit.D, fit.W)[0] if fit.D.any() else 0
        return fit.intercept + self.covariates @ fit.covariate_coef + linear_term(self.X, fit.C) + h


class Search:
    def __init__(self, X, y, covariates, groups, fold, options) -> None:
        self.y, self.groups, self.options = y, groups, options
        self.folds = [_Fold(X, y, covariates, options, fold == k) for k in range(fold.max() + 1)]
        self.errors: dict[Penalties, float] = {}
        self.fits: dict[Penalties, list[Solution]] = {}

    @property
    def best(self) -> Penalties:
        return min(self.errors, key=self.errors.__getitem__)

    def error(self, penalties: Penalties, start: Penalties | None) -> float:
        if penalties not in self.errors:
            starts = self.fits[start] if start else [None] * len(self.folds)
            fits = [
                solve(f.problem, penalties, _TOL, _MAX_ITER, s)
                for f, s in zip(self.folds, starts, strict=True)
            ]
            predicted = np.empty(len(self.y))
            for fold, fit in zip(self.folds, fits, strict=True):
                predicted[fold.held] = fold.predict(fit)
            self.fits[penalties] = fits
            self.errors[penalties] = float(pooled_mse(self.y, predicted, self.groups))
        return self.errors[penalties]

    def walk(self, path: Iterable[Penalties], start: Penalties | None = None) -> None:
        lowest = np.inf
        for penalties in path:
            error = self.error(penalties, start)
            if error > 1.02 * lowest:
                break
            lowest, start = min(lowest, error), penalties

    def run(self) -> Penalties:
        problem = self.folds[0].problem
        first = Penalties(0.0, np.inf, 1.0 if self.options.spatial else 0.0)
        if self.options.terms != "hetero":
            unit = float(problem.X.var(axis=0).sum())
            self.walk(first._replace(lambda1=unit * 10.0**k) for k in np.arange(2, -7, -0.5))
            first = self.best
            if self.options.terms == "homo":
                return first
            self.errors.clear()
        probes = problem.ridge(first).probes(8).T
        unit = float(np.sum(problem.term(*problem.no_term())[1](probes)[0] ** 2)) / probes.size
        self.walk(first._replace(lambda2=unit * 10.0**k) for k in np.arange(2, -7, -1))
        return self.best
