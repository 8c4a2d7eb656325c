"""Choosing the penalties by cross-validation, with as few fits as possible.

The search starts with the homogeneous model, which costs one factorisation a candidate. It then walks
lambda2 from strong to weak, each fit starting from its neighbour's. The heterogeneous term is kept only if
its gain stands out from the differences between people.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from air.models._options import Penalties
from air.models._search import CLEAR, SLIGHT, Point, Search
from air.models._training import Solution, TrainingSet

_LAMBDA1 = Point(lambda1=1)
_LAMBDA2 = Point(lambda2=1)
# This step keeps the weight of the spatial prior, and lowers that of the squared norm.
_STRENGTH = Point(-1, -1, 1)
# A change of this share in the squared error, or 1% in its root, does not matter.
_HARMLESS = 0.02
# A lambda2 so strong that the heterogeneous term is drawn but changes no prediction.
_FALLBACK = 7.0


class Choice(NamedTuple):
    """The penalties, one fold's fit to start the final one from, and every fold's held-out predictions."""

    penalties: Penalties
    start: Solution
    held_out: NDArray
    individualized: bool


def tune(training: TrainingSet, groups: NDArray | None, fold: NDArray, every_fold: bool) -> Choice:
    """Without `every_fold`, a large cohort may finish on fewer folds, and `held_out` is then NaN in the others."""
    search, terms = Search(training, groups, fold, may_narrow=not every_fold), training.options.terms
    homo = Point(-2, np.inf, 1)
    if terms != "hetero":
        spatial = [_STRENGTH] if training.options.spatial else []
        homo = search.refine(search.settle(homo, [_LAMBDA1, *spatial]), _LAMBDA1)
    best = homo if terms == "homo" else _individualize(search, training, homo)
    final = homo._replace(lambda2=_FALLBACK) if best == homo and terms != "homo" else best
    trial = search.trials[best]
    return Choice(search.penalties(final), trial.fits[0], trial.held_out, best != homo)


def _individualize(search: Search, training: TrainingSet, homo: Point) -> Point:
    """Return the best point that has earned a heterogeneous term, or else `homo`."""
    alone = training.options.terms == "hetero"
    search.scale_lambda2(homo)
    search.error(homo)
    best = _walk(search, homo)
    gain, standard_error = search.gain(best, homo)
    if alone:
        best = search.descend(best, _LAMBDA2, 2 * SLIGHT, ways=[1])
    elif not _earned(search, best, homo) and -gain < standard_error < CLEAR * search.error(homo):
        # A fainter term has a smaller standard error.
        search.error(homo._replace(lambda2=0), best)
    far = _jump(search, training, homo)
    if far is not None and search.error(far) < min(search.error(best), search.error(homo)):
        best = min(best, _weaken(search, training, far), key=search.error)
    elif search.error(best) < (1 - CLEAR) * search.error(homo) and _earned(search, best, homo):
        best = _weaken(search, training, best)
    # Without C there is only the mean to fall back on, and then any gain will do.
    earned = [point for point in search.trials if alone or _earned(search, point, homo)]
    return min([homo, *earned], key=search.error)


def _earned(search: Search, point: Point, homo: Point) -> bool:
    """Whether the gain clears its standard error, and two of them would leave no loss that matters."""
    gain, standard_error = search.gain(point, homo)
    return gain > max(standard_error, 2 * standard_error - _HARMLESS * search.error(homo))


def _walk(search: Search, homo: Point) -> Point:
    """Return the best point on a path from strong to weak, short of the first step that gains too little.

    It goes on through a flat stretch at first, since an interaction may show only at weak penalties.
    """
    path, point = [homo], homo._replace(lambda2=-1)
    while point.in_range():
        search.error(point, path[-1])
        search.narrow(point, homo)
        before, error = search.error(path[-1]), search.error(point)
        path.append(point)
        gain, standard_error = search.gain(point, homo)
        flat = point.lambda2 > -3 and max(-gain, standard_error) < _HARMLESS * search.error(homo)
        if not (flat or error < (1 - _HARMLESS) * before):
            break
        point = point.moved(_LAMBDA2, -1)
    return min(path[1:-1] or path[1:], key=search.error)


def _jump(search: Search, training: TrainingSet, homo: Point) -> Point | None:
    """Try the penalties at which an uncentred term first sees more than brightness, if they lie further on.

    In anatomy one direction dominates every G_i, and through it the term only repeats the linear one. The
    features along the others are smaller by the ratio of the eigenvalues, and lambda2 by its square. Fits
    at strong penalties take hundreds of iterations to get there, so this one starts afresh, from a W that
    gives every direction a part.
    """
    if training.dominant_gram is None:
        return None
    axes, sizes, _ = np.linalg.svd(training.dominant_gram)
    lambda2 = round(2 * np.log10(max(sizes[1] / sizes[0], 1e-3))) - 3
    point = homo._replace(lambda2=lambda2).moved(_LAMBDA1, -1 if training.options.terms == "both" else 0)
    if point not in search.trials:
        search.restart(point, axes * (sizes / sizes[0]) ** 0.25 @ axes.T)
    return point


def _weaken(search: Search, training: TrainingSet, point: Point) -> Point:
    """Revisit the penalties. What the term explains was noise to the homogeneous model, so they only fall."""
    steps = [_LAMBDA1, _LAMBDA2] if training.options.terms == "both" else [_LAMBDA2]
    if training.options.spatial:
        return search.settle(point, [*steps, _STRENGTH], 2 * SLIGHT)
    return search.settle(point, steps, CLEAR, ways=[-1])
