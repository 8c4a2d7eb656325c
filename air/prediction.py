"""``air predict``: a saved model applied to new scans."""

import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from air import maps
from air.cohort import read_table_by_id
from air.errors import InputError
from air.evaluation import COVARIATE, Study, TrainedModel, imputed, load_model, summarize_errors
from air.files import write_tsv
from air.imaging import cut, prepare_scan, scan_name
from air.progress import progress
from air.results import Results

COLUMNS = [
    "id",
    "predicted",
    "lower",
    "upper",
    "qc_score",
    "qc_passed",
    "in_training",
    "unlike_training",
    "flags",
    "path",
]
_MAP_FILES = ("scan.nii.gz", "D_i.nii.gz", "contribution.nii.gz", "contribution.png", "contribution.pdf")


@dataclass(frozen=True)
class Request:
    """The arguments of ``air predict``."""

    model: Path
    scans: list[Path]
    output: Path
    table: Path | None = None
    id_column: str | None = None
    outcome: str | None = None
    keep_failed: bool = False


def predict(request: Request) -> None:
    model = load_model(request.model)
    if Results(request.output).slices.exists():
        raise InputError(
            f"{request.output} holds a run, whose predictions.tsv would be lost. Choose another --output."
        )
    table = _table(request, model)
    (request.output / "validation.tsv").unlink(missing_ok=True)  # an earlier call's would pass for this one's
    rows = [
        {"id": table["id"][k], "path": str(request.scans[k])} | _score(request, model, k, table)
        for k in progress(range(len(table)), "Predicting")
    ]
    predictions = pd.DataFrame(rows, columns=COLUMNS)
    if table["outcome"].notna().any():
        predictions["observed"] = table["outcome"]
    write_tsv(request.output / "predictions.tsv", predictions)

    for row in predictions[predictions["flags"] != ""].to_dict("records"):
        print(f"{row['id']}: {row['flags']}", file=sys.stderr)
    scored = predictions["predicted"].notna().sum()
    if not scored:
        raise InputError("No scan could be scored. The reasons are above.")
    print(f"Scored {scored} of {len(predictions)} scans: {request.output / 'predictions.tsv'}")
    if request.table:
        _validate(predictions, model, request.output / "validation.tsv")


def _table(request: Request, model: TrainedModel) -> pd.DataFrame:
    """One row a scan, in their order, with what the model needs besides the image."""
    ids = [scan_name(path) for path in request.scans]
    if twice := [name for name, count in Counter(ids).items() if count > 1]:
        raise InputError(
            f"Several scans are named {twice[0]}, and the name is the id. Rename or link them apart."
        )
    predictor, table = model.predictor, pd.DataFrame({"id": ids})
    covariates = list(dict.fromkeys(term.column.removeprefix(COVARIATE) for term in predictor.terms))
    if request.table is None:
        if covariates:
            raise InputError(f"This model also needs {', '.join(covariates)}. Give them with --table.")
        return table.assign(outcome=np.nan, site="")

    site_is_covariate = (model.site_column or "").casefold() in map(str.casefold, covariates)
    found = read_table_by_id(
        request.table,
        ids,
        id_column=request.id_column,
        outcome=request.outcome or model.outcome,
        outcome_range=predictor.outcome_range,
        covariates=covariates,
        site_column=model.site_column if predictor.sites or site_is_covariate else None,
    )
    if absent := sorted(set(ids) - set(found["id"])):
        message = f"{request.table} has no row for {len(absent)} scans, such as {absent[0]}."
        if covariates:
            raise InputError(f"{message} This model needs their {', '.join(covariates)}: add the rows.")
        print(message, file=sys.stderr)
    table = table.merge(found, on="id", how="left", validate="one_to_one")
    return table.assign(site=table["site"].fillna("") if "site" in table else "")


def _score(request: Request, model: TrainedModel, k: int, table: pd.DataFrame) -> dict[str, Any]:
    """Predict scan `k` and write its maps. A scan that cannot be scored gets only a reason."""
    folder = request.output / "maps" / table["id"][k]
    for name in _MAP_FILES:
        (folder / name).unlink(missing_ok=True)
    try:
        prepared = prepare_scan(request.scans[k], model.preprocessing)
        scan, grid = cut(prepared, model.slab)
    except InputError as error:
        return {"qc_passed": False, "flags": f"not scored: {error}"}
    if not grid.matches(model.grid):
        return {"qc_passed": False, "flags": "not scored: it is not on the grid of the training scans"}

    familiarity, predictor = model.familiarity, model.predictor
    row = {
        "qc_score": familiarity.likeness(scan) if np.isnan(prepared.score) else prepared.score,
        "qc_passed": prepared.passed,
        "in_training": familiarity.was_trained_on(prepared.digest),
        "unlike_training": familiarity.is_unlike(scan),
    }
    if not prepared.passed and not request.keep_failed:
        return row | {
            "flags": f"not scored: it failed QC. {prepared.problem} --keep-failed scores it anyway."
        }

    one = Study(scan[None], table.iloc[[k]])
    flags = {
        "failed QC": not prepared.passed,
        "was in the training set": row["in_training"],
        "is unlike the training scans": row["unlike_training"],
        "a covariate is missing or new, and took the training mean": imputed(
            predictor.terms, one.table
        ).any(),
        "site unknown to the model, so not corrected for": predictor.sites
        and table["site"][k] not in predictor.sites.names,
    }
    predicted = predictor.predict(one)
    lower, upper = model.intervals.around(predicted, predictor.outcome_range)
    _write_maps(folder, model, one, prepared.passed)
    raised = "; ".join(flag for flag, applies in flags.items() if applies)
    return row | {"predicted": predicted[0], "lower": lower[0], "upper": upper[0], "flags": raised}


def _write_maps(folder: Path, model: TrainedModel, one: Study, passed: bool) -> None:
    from air.report._brain import Backdrop
    from air.report._person_figures import contribution_figure
    from air.report.style import save_figure, use_style

    explanation = maps.explain(model.predictor, one)
    maps.write_map(folder / "scan.nii.gz", one.X[0], model.grid)
    maps.write_map(folder / "contribution.nii.gz", explanation.contribution, model.grid)
    if hasattr(model.predictor.estimator, "D_") and model.predictor.recipe.model != "homo":
        maps.write_map(folder / "D_i.nii.gz", maps.individual_deviation(model.predictor, one), model.grid)

    use_style()
    title = f"From {explanation.average:.3g} for the average brain to {explanation.predicted:.3g}"
    backdrop = Backdrop(model.grid, one.X[0])
    if model.preprocessing.space == "aligned" or not passed:  # it may hold a face
        backdrop = Backdrop(model.grid, model.familiarity.mean).without_surface()
    figure = contribution_figure(title, explanation.contribution, backdrop)
    save_figure(
        figure, folder / "contribution", f"For research use, not for diagnosis. {model.stamp}".strip()
    )


def _validate(predictions: pd.DataFrame, model: TrainedModel, path: Path) -> None:
    """Errors on the scans that have a score and were not trained on, beside those of the training mean."""
    if "observed" not in predictions:
        print(
            f"The table has no {model.outcome} for these scans, so there is no validation. "
            "--outcome names another column."
        )
        return
    known = predictions.dropna(subset=["predicted", "observed"])
    new = known[~known["in_training"].astype(bool)].assign(person=lambda rows: rows["id"])
    if len(new) < len(known):
        print(f"{len(known) - len(new)} training scans are left out of the validation.")
    if new.empty:
        return
    name = model.predictor.recipe.model
    both = pd.concat([new.assign(model=name), new.assign(model="mean", predicted=model.training_mean)])
    coverage = new["observed"].between(new["lower"], new["upper"]).mean()
    errors = summarize_errors(both, seed=0).drop(columns="people").assign(coverage=[coverage, np.nan])
    write_tsv(path, errors)
    own, mean = errors.itertuples()
    print(
        f"Validation on {len(new)} scans: RMSE {own.rmse:.3g} "
        f"(95% interval {own.rmse_low:.3g} to {own.rmse_high:.3g}), "
        f"against {mean.rmse:.3g} for the training mean. The 90% intervals hold {coverage:.0%} of the scores."
    )
