"""The base of every estimator here."""

from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin


class Regressor(RegressorMixin, BaseEstimator):
    """A scikit-learn regressor whose `predict` also takes covariates."""

    def score(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        covariates: ArrayLike | None = None,
    ) -> float:
        """Return R^2. `covariates` (n, q) is needed if the fit had them."""
        from sklearn.metrics import r2_score

        return r2_score(y, self.predict(X, covariates), sample_weight=sample_weight)
