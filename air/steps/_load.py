"""Reading back what earlier steps wrote."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from air.errors import InputError
from air.evaluation import Predictor, Study, coefficients_of, load_predictor
from air.files import read_json, read_tsv
from air.imaging import Grid
from air.maps import read_map, significant
from air.report._words import Outcome
from air.results import Results
from air.slices import read_scans, read_space
from air.steps import Settings

if TYPE_CHECKING:
    from air.report._brain import Backdrop

_PREDICTION_NUMBERS = ("fold", "observed", "predicted")


def outcome(results: Results) -> tuple[str, tuple[float, float] | None]:
    """The outcome's name and range."""
    stored = read_json(results.outcome)
    return stored["name"], stored["range"] and tuple(stored["range"])


def described_outcome(results: Results, settings: Settings) -> Outcome:
    return Outcome(*outcome(results), float(folds(results)["outcome"].std()), settings["units"])


def cohort(results: Results) -> pd.DataFrame:
    return read_tsv(results.cohort, numeric=tuple(read_json(results.description)["numeric"]))


def folds(results: Results) -> pd.DataFrame:
    """``id``, ``person``, ``outcome`` and ``fold`` of each scan in the slices."""
    return read_tsv(results.folds, numeric=("outcome", "fold")).astype({"fold": int})


def study(results: Results, with_columns: bool) -> Study:
    """The slices and their rows: those of `folds`, and if asked the cohort's covariates and sites."""
    X, ids = read_scans(results.slices)
    table = folds(results)
    if with_columns:
        table = table[["id", "fold"]].merge(cohort(results), on="id", how="left", validate="one_to_one")
    if list(ids) != list(table["id"]):
        raise InputError(
            f"{results.slices} and {results.folds} list different scans. Delete both and run again."
        )
    return Study(X, table)


def refit(results: Results, model: str) -> tuple[Predictor, Study]:
    """The model that was fitted on everyone, and everyone."""
    predictor = load_predictor(results.fit(model, "all"))
    return predictor, study(results, predictor.recipe.uses_columns)


def sample_predictions(results: Results, model: str, table: pd.DataFrame) -> NDArray[np.float64]:
    """A model's unclipped out-of-fold predictions, (scans of `table`, samples a scan)."""
    by_id: dict[str, NDArray] = {}
    for fold in table["fold"].unique():
        with np.load(results.fit(model, fold)) as fit:
            by_id.update(zip(fit["id"], fit["predicted"], strict=True))
    return np.array([by_id[name] for name in table["id"]])


def out_of_fold(results: Results, model: str) -> pd.DataFrame:
    """One model's rows of ``predictions.tsv``, straight from its fits."""
    table, (_, limits) = folds(results), outcome(results)
    predicted = sample_predictions(results, model, table).mean(axis=1)
    return prediction_rows(table, model, np.clip(predicted, *limits) if limits else predicted)


def prediction_rows(table: pd.DataFrame, model: str, predicted: NDArray) -> pd.DataFrame:
    return table[["id", "person"]].assign(
        model=model, fold=table["fold"], observed=table["outcome"], predicted=predicted
    )


def predictions(results: Results) -> pd.DataFrame:
    return read_tsv(results.predictions, numeric=_PREDICTION_NUMBERS)


def metrics(results: Results) -> pd.DataFrame:
    return numbers(results.metrics, ("model",))


def comparisons(results: Results) -> pd.DataFrame:
    return numbers(results.comparisons, ("model", "reference"))


def subgroups(results: Results) -> pd.DataFrame:
    return numbers(results.subgroups, ("model", "factor", "level"))


def numbers(path: Path, text: tuple[str, ...]) -> pd.DataFrame:
    """A table in which every column but those in `text` is numeric."""
    return read_tsv(path, numeric=tuple(name for name in read_tsv(path) if name not in text))


def qc(results: Results) -> pd.DataFrame:
    table = read_tsv(results.qc, numeric=("score",))
    return table.assign(passed=table["passed"] == "True", forced=table["forced"] == "True")


def model_maps(results: Results, model: str, grid: Grid) -> dict[str, NDArray]:
    return {name: read_map(results.map(model, name), grid) for name in ("pattern", *coefficients_of(model))}


def highlighted(results: Results, grid: Grid) -> NDArray[np.bool_]:
    return significant(read_map(results.association, grid)) & read_json(results.findings)["skilled"]


def backdrop(results: Results, settings: Settings) -> "Backdrop":
    """The anatomy on which the cohort's maps are drawn."""
    from air.report._brain import Backdrop

    space = read_space(results.slices)
    return Backdrop(space.grid, space.anatomy if settings["cohort"]["space"] == "aligned" else None)


def stamp(settings: Settings, note: str = "") -> str:
    """What every figure says about its data."""
    synthetic = "Data are synthetic, not real people." if settings["cohort"]["layout"] == "synthetic" else ""
    return " ".join(filter(None, [note, synthetic, settings["credit"]]))
