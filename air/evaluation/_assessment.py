"""From the models' out-of-fold predictions to the tables of a run."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from air.evaluation._metrics import compare_models, errors_by_group, subgroups, summarize_errors
from air.evaluation._outcome import Outcome
from air.evaluation._validation import baseline_predictions


class Assessment(NamedTuple):
    """Each table is written under its name."""

    predictions: pd.DataFrame
    baselines: pd.DataFrame
    metrics: pd.DataFrame
    comparisons: pd.DataFrame
    subgroups: pd.DataFrame


def assess(table: pd.DataFrame, predicted: dict[str, NDArray], outcome: Outcome, seed: int) -> Assessment:
    """`table` is the cohort with its folds. `predicted` is, by model, (scans, samples a scan) and unclipped."""
    models = pd.concat(prediction_rows(table, name, values, outcome) for name, values in predicted.items())
    without_images = baseline_predictions(table, table["fold"].to_numpy())
    baselines = pd.concat(prediction_rows(table, *item, outcome) for item in without_images.items())
    everything = pd.concat([models, baselines])
    of_slices = {
        name: np.sqrt(np.mean((outcome.clip(values) - table[["outcome"]].to_numpy()) ** 2))
        for name, values in predicted.items()
        if values.shape[1] > 1
    }
    metrics = summarize_errors(everything, seed)
    return Assessment(
        models,
        baselines,
        metrics.assign(rmse_slice=metrics["model"].map(of_slices)),
        compare_models(everything, seed),
        errors_by_group(everything, subgroups(table, outcome), seed),
    )


def prediction_rows(table: pd.DataFrame, model: str, predicted: NDArray, outcome: Outcome) -> pd.DataFrame:
    """A scan's prediction is the mean over its samples, inside the outcome's range."""
    of_scans = outcome.clip(predicted.reshape(len(table), -1).mean(axis=1))
    return table[["id", "person"]].assign(
        model=model, fold=table["fold"], observed=table["outcome"], predicted=of_scans
    )
