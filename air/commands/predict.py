"""``air predict``: a saved model applied to new scans."""

import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

from air import maps, report
from air.errors import InputError
from air.evaluation import Study, TrainedModel, load_model, summarize_errors, tabulate
from air.files import write_tsv
from air.progress import progress
from air.run import Results, overwritten

# All that the command writes under --output.
_WRITTEN = (
    "predictions.tsv", "validation.tsv", "maps/*/scan.nii.gz", "maps/*/D_i.nii.gz", "maps/*/contribution.nii.gz",
    "maps/*/contribution.png", "maps/*/contribution.pdf",
)  # fmt: skip


def predict(
    model: Path,
    scans: list[Path],
    output: Path,
    table: Path | None,
    id_column: str | None,
    outcome: str | None,
    keep_failed: bool,
) -> None:
    trained = load_model(model)
    if Results(output).slices.exists():
        raise InputError(
            f"{output} holds a run, whose predictions.tsv would be lost. Choose another --output."
        )
    if lost := overwritten(filter(None, [model, table, *scans]), _written(output)):
        raise InputError(f"{lost[0]} is an input, and would be overwritten. Choose another --output.")
    known = trained.describe(scans, table, id_column, outcome)

    # Nothing of an earlier call is touched until all of this one is written.
    output.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=output) as partial:
        folder, rows = Path(partial), []
        for k in progress(range(len(known)), "Predicting"):
            scored = trained.score(known.iloc[[k]], keep_failed)
            rows.append(scored.row)
            if scored.row["flags"]:
                print(f"{known['id'][k]}: {scored.row['flags']}", file=sys.stderr)
            if scored.study:
                _write_maps(folder / "maps" / known["id"][k], trained, scored.study, scored.row["qc_passed"])
        predictions = tabulate(rows, known)
        if not (count := predictions["predicted"].notna().sum()):
            raise InputError("No scan could be scored. The reasons are above.")
        write_tsv(folder / "predictions.tsv", predictions)
        validation = _validate(predictions, trained, folder / "validation.tsv") if table else []
        _replace(output, folder)
    print(f"Scored {count} of {len(predictions)} scans: {output / 'predictions.tsv'}", *validation, sep="\n")


def _written(folder: Path) -> list[Path]:
    return [path for pattern in _WRITTEN for path in folder.glob(pattern)]


def _replace(output: Path, new: Path) -> None:
    earlier = _written(output)
    for path in earlier:
        path.unlink()
    for path in _written(new):
        target = output / path.relative_to(new)
        target.parent.mkdir(parents=True, exist_ok=True)
        path.replace(target)
    for folder in {path.parent for path in earlier}:
        with suppress(OSError):  # it is in use, or holds files of the user's
            folder.rmdir()


def _write_maps(folder: Path, model: TrainedModel, one: Study, passed: bool) -> None:
    explanation = maps.explain(model.predictor, one)
    maps.write_map(folder / "scan.nii.gz", one.X[0], model.grid)
    maps.write_map(folder / "contribution.nii.gz", explanation.contribution, model.grid)
    if "D" in model.predictor.recipe.kind.coefficients:
        maps.write_map(folder / "D_i.nii.gz", maps.individual_deviation(model.predictor, one), model.grid)
    report.draw_scored(model, one, explanation, passed, folder / "contribution")


def _validate(predictions: pd.DataFrame, model: TrainedModel, path: Path) -> list[str]:
    """Write the errors on the scans that have a score and were not trained on. Returns what to say of them."""
    if "observed" not in predictions:
        return [
            f"The table has no {model.outcome.name} for these scans, so there is no validation. "
            "--outcome names another column."
        ]
    known = predictions.dropna(subset=["predicted", "observed"])
    new = known[~known["in_training"].astype(bool)].assign(person=lambda rows: rows["id"])
    said = [f"{len(known) - len(new)} training scans are left out of the validation."] * (
        len(new) < len(known)
    )
    if new.empty:
        return said
    name = model.predictor.recipe.model
    both = pd.concat([new.assign(model=name), new.assign(model="mean", predicted=model.training_mean)])
    coverage = new["observed"].between(new["lower"], new["upper"]).mean()
    errors = summarize_errors(both, seed=0).drop(columns="people").assign(coverage=[coverage, np.nan])
    write_tsv(path, errors)
    own, mean = errors.itertuples()
    return [
        *said,
        f"Validation on {len(new)} scans: RMSE {own.rmse:.3g} "
        f"(95% interval {own.rmse_low:.3g} to {own.rmse_high:.3g}), "
        f"against {mean.rmse:.3g} for the training mean. The 90% intervals hold {coverage:.0%} of the scores.",
    ]
