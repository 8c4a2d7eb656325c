"""When one model may be said to beat another."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from air.models import MODELS

ALPHA = 0.05


@dataclass(frozen=True)
class Difference:
    """A model's RMSE minus a reference's, with its 95% interval."""

    value: float
    low: float
    high: float

    @classmethod
    def between(cls, comparisons: pd.DataFrame, model: str, reference: str) -> "Difference":
        row = comparisons.set_index(["model", "reference"]).loc[model, reference]
        return cls(*(float(row[name]) for name in ("difference", "difference_low", "difference_high")))

    @property
    def better(self) -> bool:
        return self.high < 0

    @property
    def worse(self) -> bool:
        return self.low > 0


@dataclass(frozen=True)
class Verdict:
    """Whether the images carry information about the outcome, beyond the `reference` that uses none."""

    skilled: bool
    reference: str
    p_value: float | None
    by_chance: bool  # whether the permutation test, if any, was failed
    individualized: str | None  # the model that is set against homo, if both ran
    individualizing_helped: bool


def judge(
    model: str, metrics: pd.DataFrame, comparisons: pd.DataFrame, adjusted: bool, chance: NDArray
) -> Verdict:
    """A model must beat the mean, the covariates if it is `adjusted` for them, and the RMSEs in `chance`."""
    references = ["mean", "covariates"] if adjusted else ["mean"]

    def beats(winner: str, *others: str) -> bool:
        return all(Difference.between(comparisons, winner, other).better for other in others)

    p_value, by_chance = None, False
    if len(chance):
        rmse = metrics.set_index("model")["rmse"][model]
        p_value = float((1 + np.sum(chance <= rmse)) / (1 + len(chance)))
        # With too few permutations to reach ALPHA, beating all of them is the most that can be asked.
        by_chance = p_value > max(ALPHA, 1 / (1 + len(chance)))
    ran = [name for name in (model, "air_centered", *MODELS) if name in set(metrics["model"])]
    individualized = next((name for name in ran if MODELS[name].individualized and "homo" in ran), None)
    helped = individualized is not None and beats(individualized, "homo", *references) and not by_chance
    skilled = beats(model, *references) and not by_chance
    return Verdict(skilled, references[-1], p_value, by_chance, individualized, helped)
