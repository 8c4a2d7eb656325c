"""Choosing the penalties by cross-validation, with as few fits as possible.

The search starts with the homogeneous model, which costs one factorisation a candidate. It then walks
lambda2 from strong to weak, each fit starting from its neighbour's. Only if the heterogeneous term has
earned its place are the other settings revisited. All steps are powers of ten times a scale measured on
the data, so the units of X and y do not matter.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from air.models._folds import pooled_mse
from air.models._options import Options, Penalties
from air.models._patches import to_patches
from air.models._solve import solve
from air.models._terms import Bilinear, HeteroTerm, restore_term
from air.models._training import Solution, TrainingSet, linear_term

# Held-out error settles long before the objective does, so candidates are fitted loosely.
_TOL = 5e-3
_TV_TOL = 2e-3
_MAX_ITER = 30
# Changes in the held-out squared error, as shares of it: worth another step, beyond doubt, and past recovery.
_SLIGHT = 0.005
_CLEAR = 0.04
_GIVE_UP = 0.2


class Point(NamedTuple):
    """The base-10 logarithms of the penalties over their scales, or a step in them."""

    lambda1: float = 0.0
    lambda2: float = 0.0
    strength: float = 0.0

    def moved(self, step: "Point", length: float) -> "Point":
        return Point(*(here + length * change for here, change in zip(self, step, strict=True)))

    def in_range(self) -> bool:
        return (
            -9 <= self.lambda1 <= 3
            and (-10 <= self.lambda2 <= _FALLBACK or self.lambda2 == np.inf)
            and -2 <= self.strength <= 3
        )


_LAMBDA1 = Point(lambda1=1)
_LAMBDA2 = Point(lambda2=1)
# This step keeps the weight of the spatial prior, and lowers that of the squared norm.
_STRENGTH = Point(-1, -1, 1)
# A lambda2 so strong that the heterogeneous term is drawn but changes no prediction.
_FALLBACK = 3.0


def tune(
    X: NDArray, y: NDArray, covariates: NDArray, groups: NDArray | None, fold: NDArray, options: Options
) -> tuple[Penalties, Solution]:
    """Return the best penalties, and one fold's fit at them to start the final fit from."""
    search = _Search([_Fold(X, y, covariates, options, fold == k) for k in np.unique(fold)], y, groups)
    spatial = [_STRENGTH] if options.spatial else []
    shared = [_LAMBDA1] if options.terms != "hetero" else []
    best = Point(-2, np.inf, 1)
    if shared:
        best = search.refine(search.settle(best, shared + spatial), _LAMBDA1)
    if options.terms != "homo":
        homo, best = best, search.walk_lambda2(best)
        if search.error(best) < (1 - _CLEAR) * search.error(homo) and shared + spatial:
            best = search.settle(best, [*shared, _LAMBDA2, *spatial], gain=2 * _SLIGHT)
        elif search.error(best) >= search.error(homo):
            return search.penalties(homo._replace(lambda2=_FALLBACK)), search.fits[homo][0]
    return search.penalties(best), search.fits[best][0]


class _Fold:
    def __init__(self, X: NDArray, y: NDArray, covariates: NDArray, options: Options, held: NDArray) -> None:
        self.training = TrainingSet(X[~held], y[~held], covariates[~held], options)
        self.held, self._X, self._covariates = held, X[held], covariates[held]

    @cached_property
    def _term(self) -> HeteroTerm:
        trained = self.training.term
        P = to_patches(self._X, self.training.patch)
        return restore_term(P, self.training.options.attention, trained.offset, trained.temperature)

    def predict(self, fit: Solution) -> NDArray:
        h = self._term(fit.D, fit.W)[0] if fit.D.any() else 0
        return fit.intercept + self._covariates @ fit.covariate_coef + linear_term(self._X, fit.C) + h


class _Search:
    """The held-out error as a function of a Point, and the ways of moving down it."""

    def __init__(self, folds: list[_Fold], y: NDArray, groups: NDArray | None) -> None:
        self._folds, self._y, self._groups = folds, y, groups
        self._first = folds[0].training
        self._scale1 = float(self._first.X.var(axis=0).sum()) or 1.0
        self._scale2 = 1.0
        self._errors: dict[Point, float] = {}
        self.fits: dict[Point, list[Solution]] = {}

    def penalties(self, point: Point) -> Penalties:
        options = self._first.options
        return Penalties(
            self._scale1 * 10.0**point.lambda1 if options.terms != "hetero" else 0.0,
            self._scale2 * 10.0**point.lambda2,
            10.0**point.strength if options.spatial else 0.0,
        )

    def error(self, point: Point, neighbour: Point | None = None) -> float:
        if point not in self._errors:
            tol = _TV_TOL if self._first.options.spatial == "tv" else _TOL
            predicted = np.empty(len(self._y))
            self.fits[point] = []
            for k, fold in enumerate(self._folds):
                start = None if neighbour is None else self.fits[neighbour][k]
                self.fits[point].append(solve(fold.training, self.penalties(point), tol, _MAX_ITER, start))
                predicted[fold.held] = fold.predict(self.fits[point][k])
            self._errors[point] = float(pooled_mse(self._y, predicted, self._groups))
        return self._errors[point]

    def descend(self, point: Point, step: Point, gain: float = _SLIGHT) -> Point:
        """Move along `step`, in whichever direction helps, for as long as each move gains enough."""
        origin = point
        for length in (-1, 1):
            while (trial := point.moved(step, length)).in_range():
                before, after = self.error(point), self.error(trial, point)
                point = trial if after < before else point
                if not after < (1 - gain) * before:
                    break
            if point != origin:
                break
        return point

    def settle(self, point: Point, steps: list[Point], gain: float = _SLIGHT) -> Point:
        """Descend along each step in turn, until a round brings no clear gain."""
        before = np.inf
        while self.error(point) < (1 - _CLEAR) * before:
            before = self.error(point)
            for step in steps:
                point = self.descend(point, step, gain)
        return point

    def refine(self, point: Point, step: Point) -> Point:
        """Try half a step toward the better neighbour."""
        toward = min((-1, 1), key=lambda length: self._errors.get(point.moved(step, length), np.inf))
        trial = point.moved(step, toward / 2)
        return trial if self.error(trial, point) < self.error(point) else point

    def walk_lambda2(self, homo: Point) -> Point:
        """Return the best point on a path from strong to weak.

        The scale is the variance that the features of D have left after the ridge fit. The path goes on
        through a flat stretch at first, since an interaction may show only at weak penalties.
        """
        training, penalties = self._first, self.penalties(homo)
        probes = training.ridge(penalties).probes(8).T
        sketch = training.as_image(training.term(*training.no_term())[1](probes)[0])
        self._scale2 = float(np.sum(training.prior(penalties).blur(sketch) ** 2)) / probes.size or 1.0
        best = previous = homo._replace(lambda2=-1)
        self.error(homo)
        self.error(best, homo)
        while (point := previous.moved(_LAMBDA2, -1)).in_range():
            lowest, error = self.error(best), self.error(point, previous)
            best, previous = point if error < lowest else best, point
            if error >= lowest * (1 + _CLEAR if point.lambda2 > -3 else 1 - 2 * _SLIGHT):
                break
        far = self._cross_plateau(previous, self.error(best))
        if self.error(far) < (1 - 2 * _SLIGHT) * min(self.error(best), self.error(homo)):
            return far
        return self.descend(best, _LAMBDA2) if best.lambda2 == -1 else best

    def _cross_plateau(self, point: Point, lowest: float) -> Point:
        """Walk on to the penalties at which an uncentred term first sees more than brightness.

        In anatomy one direction dominates every G_i, and through it the term only repeats the linear one.
        The features along the others are smaller by the ratio of the eigenvalues, and lambda2 by its square.
        """
        term = self._first.term
        if not isinstance(term, Bilinear) or self._first.options.center or term.shape[1] < 2:
            return point
        first, second = np.linalg.svd(term.G.mean(axis=1, dtype=np.float64), compute_uv=False)[:2]
        edge = 2 * np.log10(max(second / (first or 1), 1e-3)) - 2
        while point.lambda2 > edge and self.error(point) < (1 + _GIVE_UP) * lowest:
            point, previous = point.moved(_LAMBDA2, -1), point
            self.error(point, previous)
        return self.descend(point, _LAMBDA2, 2 * _SLIGHT) if self.error(point) < lowest else point
