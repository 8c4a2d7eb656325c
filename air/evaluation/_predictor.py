"""From scans to one prediction each: site removal, covariates, an estimator, and the mean over slices."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from air.evaluation._covariates import Term, design, learn_terms, slopes
from air.evaluation._recipe import Recipe
from air.evaluation._sites import SiteEffects, outcome_offsets
from air.evaluation._study import Study


@dataclass
class Predictor:
    """All that is learned from a training set. It is learned in `fit` and nowhere else."""

    recipe: Recipe
    outcome_range: tuple[float, float] | None = None
    estimator: Any = None
    terms: list[Term] = field(default_factory=list)
    sites: SiteEffects | None = None
    # With ``adjust: regress``, the slopes of the images and of the outcome on the covariates.
    image_slopes: NDArray[np.float32] | None = None
    outcome_slopes: NDArray[np.float64] | None = None
    average: NDArray[np.float32] | None = None  # the mean training scan, as the estimator saw it

    def fit(self, study: Study) -> "Predictor":
        X, y, adjust = study.X, study.y, self.recipe.adjust
        self.terms = learn_terms(study.table) if self.recipe.uses_columns else []
        Z = design(self.terms, study.table)
        if self.recipe.harmonize:
            site = study.table["site"].to_numpy(str)
            self.sites = SiteEffects.learn(X, site, study.person, Z)
            X = self.sites.remove(X, site, Z)
            # The images no longer show how the sites' scores differ, and a model asked to explain that would
            # find it in their noise. So it leaves the training outcome too, unless the covariates carry it.
            offset, confounds = outcome_offsets(y, site, study.person, Z), self.confounds(study.table)
            y = y - offset + confounds @ slopes(confounds, offset)
        if adjust == "regress":
            # Z is centred, so the mean image stays: AIR's relations need the anatomy.
            self.image_slopes, self.outcome_slopes = slopes(Z, X).astype(np.float32), slopes(Z, y)
            X, y = self._residual_images(X, Z), y - Z @ self.outcome_slopes
        self.average = X.mean(axis=0, dtype=float).astype(np.float32)

        samples = self.samples(X)
        each = len(samples) // len(X)
        self.estimator = self.recipe.estimator().fit(
            samples,
            np.repeat(y, each),
            groups=np.repeat(study.person, each),
            covariates=self._included(Z, each),
        )
        return self

    def predict(self, study: Study) -> NDArray[np.float64]:
        """One prediction a scan, inside the outcome's range."""
        return self.clip(self.predict_samples(study).mean(axis=1))

    def predict_samples(self, study: Study) -> NDArray[np.float64]:
        """Unclipped predictions, (scans, samples a scan)."""
        return self.predict_adjusted(self.adjusted(study), study.table)

    def adjusted(self, study: Study) -> NDArray[np.float32]:
        """The scans as the estimator sees them."""
        X, Z = study.X, design(self.terms, study.table)
        if self.sites is not None:
            X = self.sites.remove(X, study.table["site"].to_numpy(str), Z)
        return self._residual_images(X, Z)

    def confounds(self, table: pd.DataFrame) -> NDArray[np.float64]:
        """The covariates that the analysis is adjusted for, coded as (rows, any number)."""
        return design([] if self.recipe.adjust == "none" else self.terms, table)

    def predict_adjusted(self, X: NDArray, table: pd.DataFrame) -> NDArray[np.float64]:
        Z, samples = design(self.terms, table), self.samples(X)
        each = len(samples) // len(X)
        predicted = self.estimator.predict(samples, covariates=self._included(Z, each))
        predicted = np.asarray(predicted, float).reshape(len(X), each)
        return predicted if self.outcome_slopes is None else predicted + (Z @ self.outcome_slopes)[:, None]

    def samples(self, X: NDArray) -> NDArray:
        return X.reshape(-1, *X.shape[2:]) if self.recipe.sample == "slice" else X

    def clip(self, predicted: NDArray) -> NDArray[np.float64]:
        return predicted if self.outcome_range is None else np.clip(predicted, *self.outcome_range)

    def _residual_images(self, X: NDArray, Z: NDArray) -> NDArray:
        if self.image_slopes is None:
            return X
        return X - np.tensordot(Z.astype(np.float32), self.image_slopes, axes=1)

    def _included(self, Z: NDArray, each: int) -> NDArray | None:
        return np.repeat(Z, each, axis=0) if self.recipe.adjust == "include" and self.terms else None
