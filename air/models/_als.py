"""The published algorithm: a spectral start, then alternating least squares."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import count, islice

import numpy as np
from numpy.typing import NDArray

from air.models._options import Options, Penalties
from air.models._problem import Problem, Solution, linear_term
from air.models._ridge import Design, Ridge
from air.models._start import spectral_start
from air.models._terms import Bilinear


def solve_als(
    problem: Problem, penalties: Penalties, tol: float, max_iter: int, start: Solution | None = None
) -> Solution:
    """Sweep until the objective changes by less than `tol` of itself."""
    previous = np.inf
    for solution in islice(_sweeps(problem, penalties, start), max_iter + 1):
        if abs(previous - solution.objective) <= tol * solution.objective:
            return replace(solution, converged=True)
        previous = solution.objective
    return solution


def als_iterates(
    X: NDArray, y: NDArray, lambda1: float, lambda2: float, options: Options
) -> Iterator[tuple[NDArray, NDArray, NDArray, float]]:
    """Yield (C, D, W, intercept) after the start and after each sweep, for ever. C and D are images."""
    problem = Problem(X, y, np.empty((len(y), 0)), options)
    for solution in _sweeps(problem, Penalties(lambda1, lambda2)):
        yield solution.C, problem.as_image(solution.D), solution.W, solution.intercept


def _sweeps(problem: Problem, penalties: Penalties, start: Solution | None = None) -> Iterator[Solution]:
    term, remove = problem.term, problem.unpenalised.remove
    assert isinstance(term, Bilinear)
    W = start.W if start is not None and start.D.any() else spectral_start(term, remove(problem.y))
    for sweep in count():
        C, D = _ridge_step(problem, term.features_of_D(W), penalties)
        yield problem.solution(C, D, W, penalties, sweep, False)
        features = remove(term.features_of_W(D).reshape(len(problem.y), -1))
        step = np.linalg.lstsq(features, remove(problem.y - linear_term(problem.X, C)))[0]
        if step.any():
            W = step.reshape(W.shape) / np.linalg.norm(step)


def _ridge_step(problem: Problem, features_of_D: NDArray, penalties: Penalties) -> tuple[NDArray, NDArray]:
    """Fit C and D together. Dividing each block by the root of its penalty leaves a penalty of 1."""
    n = len(problem.y)
    blocks = [(features_of_D.reshape(n, -1), penalties.lambda2)]
    if problem.options.terms == "both":
        blocks.append((problem.X.reshape(n, -1), penalties.lambda1))
    # A penalty too small to tell from zero is raised to where its block cannot drown the other.
    roots = [
        np.sqrt(max(penalty, 1e-12 * np.linalg.norm(block.astype(float)) ** 2 / n)) or 1.0
        for block, penalty in blocks
    ]
    features = np.hstack([block / root for (block, _), root in zip(blocks, roots, strict=True)])
    coef = Ridge(Design(features, problem.unpenalised), 1.0).coef(problem.y).reshape(len(blocks), -1)
    C = coef[1] / roots[1] if len(blocks) == 2 else np.zeros(coef.shape[1])
    return C.reshape(problem.shape), coef[0].reshape(features_of_D.shape[1:]) / roots[0]
