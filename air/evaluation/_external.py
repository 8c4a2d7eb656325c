"""People who took no part in training: keeping them apart, and how well their intervals hold."""

import pandas as pd
from numpy.typing import NDArray

from air.errors import InputError
from air.evaluation._assessment import Analysis, Assessment, assess_test
from air.evaluation._covariates import blank_unseen, design, is_complete, learn_terms
from air.evaluation._metrics import summarize_errors
from air.evaluation._study import COLUMN, COVARIATE, Study, covariate_columns
from air.evaluation._trained import TrainedModel
from air.imaging import KnownBrains


def check_ids_apart(train: pd.DataFrame, test: pd.DataFrame) -> None:
    for column in ("path", "id", "person"):
        if shared := sorted(set(train[column]) & set(test[column])):
            raise InputError(
                f"{len(shared)} of the test set are in the training set too, by their {column}, such as {shared[0]}. "
                "Take them out of one of the two. If they are different people, give them different ids."
            )


def check_test_columns(train: pd.DataFrame, test: pd.DataFrame, adjusted: bool) -> None:
    """Raise `InputError` for covariates and baseline columns of the test set that the fits could not use."""
    design(learn_terms(train, [name for name in train if name.startswith((COVARIATE, COLUMN))]), test)
    usable = blank_unseen(train, test)
    for column in covariate_columns(train) if adjusted else ():
        if not is_complete(usable, [column]).any():
            raise InputError(
                f"The covariate {column.removeprefix(COVARIATE)} is blank, or has only categories that the training "
                "set lacks. Code it as it is there, or take it out of `cohort.covariates`."
            )


def check_brains_apart(
    train: pd.DataFrame, signatures: NDArray, test: pd.DataFrame, of_test: NDArray
) -> None:
    """The tables have ``id``, ``person`` and ``digest``, with a row for each signature."""
    known, copies = KnownBrains.learn(signatures, train["person"].to_numpy(str)), list(train["digest"])
    rows = [
        copies.index(digest) if digest in copies else known.match(signature)
        for digest, signature in zip(test["digest"], of_test, strict=True)
    ]
    pairs = [
        f"{name} and {train['id'].iloc[row]}"
        for name, row in zip(test["id"], rows, strict=True)
        if row is not None
    ]
    if pairs:
        raise InputError(
            f"{len(pairs)} test scans show the same brain as a training scan: {'; '.join(pairs)}. A person must be on "
            "one side only. List one scan of each pair under `cohort.exclude` or `test.cohort.exclude`."
        )


def score_test(
    models: dict[str, TrainedModel], train: pd.DataFrame, test: Study, analysis: Analysis
) -> Assessment:
    """Score the test set once with each model, beside baselines that are fitted on the rows of `train`."""
    sited = Study(test.X, test.table.assign(site=test.table.get("site", "")))
    predicted = {name: model.predictor.predict_samples(sited) for name, model in models.items()}
    found = assess_test(train, test.table, predicted, next(iter(models.values())).outcome, analysis)
    bounded = []
    for name, rows in found.predictions.groupby("model", sort=False):
        lower, upper = models[str(name)].interval(rows["predicted"].to_numpy())
        bounded.append(rows.assign(lower=lower, upper=upper))
    predictions = pd.concat(bounded, ignore_index=True)
    return found._replace(predictions=predictions, metrics=_with_coverage(found.metrics, predictions))


def validate(model: TrainedModel, predictions: pd.DataFrame) -> pd.DataFrame:
    """The metrics of a saved model's predictions, beside those of its training mean."""
    own = predictions.assign(model=model.predictor.recipe.model)
    both = pd.concat([own, own.assign(model="mean", predicted=model.training_mean)], ignore_index=True)
    return _with_coverage(summarize_errors(both, 0, model.outcome.metric), own)


def _with_coverage(metrics: pd.DataFrame, predictions: pd.DataFrame) -> pd.DataFrame:
    """`metrics` with the share of each model's scores that lie between its ``lower`` and ``upper``."""
    bounded = predictions.dropna(subset=["lower", "upper"])
    inside = bounded["observed"].between(bounded["lower"], bounded["upper"])
    return metrics.assign(coverage=metrics["model"].map(inside.groupby(bounded["model"]).mean()))
