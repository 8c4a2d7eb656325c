"""From scans to one prediction each: site removal, covariates, an estimator, and the mean over slices."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from air.evaluation._covariates import CodedCovariate, design, learn_terms, slopes
from air.evaluation._recipe import Recipe
from air.evaluation._sites import SiteEffects
from air.evaluation._study import Study


@dataclass
class Predictor:
    """All that is learned from a training set. It is learned in `fit` and nowhere else."""

    recipe: Recipe
    outcome_range: tuple[float, float] | None = None
    estimator: Any = None
    terms: list[CodedCovariate] = field(default_factory=list)
    sites: SiteEffects | None = None
    image_slopes: NDArray[np.float32] | None = None  # on the covariates, with ``adjust: regress``
    average: NDArray[np.float32] | None = None  # the mean training scan, as the estimator saw it

    def fit(self, study: Study) -> "Predictor":
        """Whatever is removed from the images also enters the estimator as unpenalised terms.

        That removes it from the outcome, and does so anew in each inner fold. Otherwise a held-out person
        could be told from what the removal left in the others, and tuning would reward fitting noise.
        """
        self.terms = learn_terms(study.table) if self.recipe.uses_columns else []
        X, Z, unpenalised = study.X, design(self.terms, study.table), self.confounds(study.table)
        if self.recipe.harmonize:
            site = study.table["site"].to_numpy(str)
            self.sites = SiteEffects.learn(X, site, study.person, Z)
            X = self.sites.remove(X, site, Z)
            unpenalised = np.column_stack([unpenalised, self.sites.contrasts(site, unpenalised)])
        if self.recipe.adjust == "regress":
            # Z is centred, so the mean image stays: AIR's relations need the anatomy.
            self.image_slopes = slopes(Z, X).astype(np.float32)
            X = self._residual_images(X, Z)
        self.average = X.mean(axis=0, dtype=float).astype(np.float32)

        samples = self.samples(X)
        each = len(samples) // len(X)
        y, person = np.repeat(study.y, each), np.repeat(study.person, each)
        self.estimator = self.recipe.estimator().fit(samples, y, person, _for_samples(unpenalised, each))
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
        samples = self.samples(X)
        each = len(samples) // len(X)
        # The site contrasts are zero here: a site counts in a prediction only if it is a covariate.
        unpenalised = np.pad(self.confounds(table), ((0, 0), (0, len(self.sites.names) if self.sites else 0)))
        predicted = self.estimator.predict(samples, _for_samples(unpenalised, each))
        return np.asarray(predicted, float).reshape(len(X), each)

    def samples(self, X: NDArray) -> NDArray:
        return X.reshape(-1, *X.shape[2:]) if self.recipe.sample == "slice" else X

    def clip(self, predicted: NDArray) -> NDArray[np.float64]:
        return predicted if self.outcome_range is None else np.clip(predicted, *self.outcome_range)

    def _residual_images(self, X: NDArray, Z: NDArray) -> NDArray:
        if self.image_slopes is None:
            return X
        return X - np.tensordot(Z.astype(np.float32), self.image_slopes, axes=1)


def _for_samples(columns: NDArray, each: int) -> NDArray | None:
    return np.repeat(columns, each, axis=0) if columns.size else None
