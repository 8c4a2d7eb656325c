"""The AIR estimators."""

import warnings
from dataclasses import asdict, fields
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning

from air.models._als import solve_als
from air.models._fast import solve_fast
from air.models._fitted import FittedAIR
from air.models._folds import assign_folds
from air.models._inputs import check_groups, check_non_negative, check_training_data
from air.models._options import Options, Penalties, check_options
from air.models._patches import Patch, is_count
from air.models._problem import Problem, Solution, in_working_precision
from air.models._tuning import tune


class _AIR(FittedAIR):
    tol: float
    max_iter: int

    def _options(self, sample_shape: tuple[int, ...]) -> Options:
        options = Options(**{field.name: getattr(self, field.name) for field in fields(Options)})
        model = asdict(options)
        if model.pop("fit_intercept") not in (False, True):
            raise ValueError(f"fit_intercept must be True or False, not {options.fit_intercept!r}.")
        check_options(sample_shape=sample_shape, **model)
        check_non_negative(tol=self.tol)
        if not is_count(self.max_iter):
            raise ValueError(f"max_iter must be a whole number of at least 1, not {self.max_iter!r}.")
        return options

    def _fit(self, problem: Problem, penalties: Penalties, start: Solution | None = None) -> Self:
        has_term = problem.has_term(penalties)
        if problem.options.solver == "als" and has_term:
            solution = solve_als(problem, penalties, self.tol, self.max_iter)
        else:
            solution = solve_fast(problem, penalties, self.tol, self.max_iter, start)
        if not solution.converged:
            warnings.warn(
                f"The {problem.options.solver} solver did not converge in {solution.n_iter} iterations: raise "
                "max_iter or tol, or use stronger penalties.",
                ConvergenceWarning,
                stacklevel=3,
            )
        self.C_, self.D_, self.W_ = solution.C, problem.as_image(solution.D), solution.W
        self.intercept_, self.covariate_coef_ = solution.intercept, solution.covariate_coef
        self.n_iter_, self.objective_ = solution.n_iter, solution.objective
        self.gram_mean_ = problem.term.offset if has_term else np.zeros_like(self.W_)
        self.temperature_ = problem.term.temperature if has_term else 1.0
        return self


class AIRRegressor(_AIR):
    """Attention boosted Individualized Regression."""

    def __init__(
        self,
        patch: Patch = 4,
        *,
        terms: str = "both",
        lambda1: float = 1e-3,
        lambda2: float = 1e-3,
        center: bool = False,
        attention: str = "linear",
        solver: str = "lbfgs",
        key_rank: int | None = None,
        value_rank: int | None = None,
        spatial: str | None = None,
        spatial_strength: float = 1.0,
        fit_intercept: bool = True,
        tol: float = 1e-5,
        max_iter: int = 2000,
    ) -> None:
        self.patch = patch
        self.terms = terms
        self.lambda1 = lambda1
        self.lambda2 = lambda2
        self.center = center
        self.attention = attention
        self.solver = solver
        self.key_rank = key_rank
        self.value_rank = value_rank
        self.spatial = spatial
        self.spatial_strength = spatial_strength
        self.fit_intercept = fit_intercept
        self.tol = tol
        self.max_iter = max_iter

    def fit(self, X: ArrayLike, y: ArrayLike, covariates: ArrayLike | None = None) -> Self:
        """Fit to samples X (n, height, width) or (n, a, b, c), outcomes y (n,) and covariates (n, q)."""
        samples, outcome, table = check_training_data(X, y, covariates)
        options = self._options(samples.shape[1:])
        penalties = Penalties(self.lambda1, self.lambda2, self.spatial_strength)
        check_non_negative(**penalties._asdict())
        samples = in_working_precision(samples, options, self.tol)
        return self._fit(Problem(samples, outcome, table, options), penalties)


class AIRRegressorCV(_AIR):
    """`AIRRegressor` with its penalties chosen by cross-validation."""

    def __init__(
        self,
        patch: Patch = 4,
        *,
        terms: str = "both",
        center: bool = False,
        attention: str = "linear",
        solver: str = "lbfgs",
        key_rank: int | None = None,
        value_rank: int | None = None,
        spatial: str | None = None,
        fit_intercept: bool = True,
        cv: int = 3,
        random_state: int = 0,
        tol: float = 1e-4,
        max_iter: int = 2000,
    ) -> None:
        self.patch = patch
        self.terms = terms
        self.center = center
        self.attention = attention
        self.solver = solver
        self.key_rank = key_rank
        self.value_rank = value_rank
        self.spatial = spatial
        self.fit_intercept = fit_intercept
        self.cv = cv
        self.random_state = random_state
        self.tol = tol
        self.max_iter = max_iter

    def fit(
        self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None, covariates: ArrayLike | None = None
    ) -> Self:
        """Tune, then fit to all of X. Samples that share a value of `groups` (n,) stay in one fold."""
        samples, outcome, table = check_training_data(X, y, covariates)
        options = self._options(samples.shape[1:])
        people = check_groups(groups, len(samples))
        if not is_count(self.cv):
            raise ValueError(f"cv must be the number of folds, not {self.cv!r}.")
        fold = assign_folds(outcome, people, self.cv, self.random_state)
        samples = in_working_precision(samples, options, self.tol)
        penalties, start = tune(samples, outcome, table, people, fold, options)
        self.lambda1_, self.lambda2_, self.spatial_strength_ = (
            float(value) if np.isfinite(value) else 0.0 for value in penalties
        )
        return self._fit(Problem(samples, outcome, table, options), penalties, start)
