"""A finished run, as the page needs it."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from air.evaluation import COVARIATE, Difference, covariate_columns
from air.report._words import Outcome


@dataclass(frozen=True)
class Run:
    """The tables are those of the same names under ``output``."""

    config: dict[str, Any]
    outcome: Outcome
    cohort: pd.DataFrame
    excluded: pd.DataFrame
    qc: pd.DataFrame
    predictions: pd.DataFrame
    metrics: pd.DataFrame
    comparisons: pd.DataFrame
    subgroups: pd.DataFrame
    regions: pd.DataFrame
    findings: dict[str, Any]
    notes: list[str]  # on the join; they may name people
    image_notes: list[str]
    versions: dict[str, str]

    @property
    def featured(self) -> str:
        return self.config["featured"]

    @property
    def synthetic(self) -> bool:
        return self.config["cohort"]["layout"] == "synthetic"

    @property
    def adjusted(self) -> bool:
        return self.config["adjust"] != "none"

    @property
    def covariates(self) -> list[str]:
        return [name.removeprefix(COVARIATE) for name in covariate_columns(self.cohort)]

    @property
    def individualized(self) -> str | None:
        """The AIR variant to set against homo: the featured model if it is one."""
        models = self.config["models"]
        return next(
            (m for m in (self.featured, "air_centered", "air") if m in models and m.startswith("air")), None
        )

    def errors(self, model: str) -> pd.Series:
        return self.metrics.set_index("model").loc[model]

    def difference(self, model: str, reference: str) -> Difference:
        return Difference.between(self.comparisons, model, reference)

    def groups(self, factor: str) -> pd.DataFrame:
        """The featured model's errors in each level of `factor`."""
        return self.subgroups[
            (self.subgroups["model"] == self.featured) & (self.subgroups["factor"] == factor)
        ]
