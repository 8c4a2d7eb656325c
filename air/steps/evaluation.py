"""Folds, fits and errors."""

import numpy as np
import pandas as pd

from air import evaluation
from air.evaluation import Familiarity, Folding, Intervals, Predictor, Recipe, TrainedModel
from air.files import write_json, write_tsv
from air.imaging import Preprocessing, Slab
from air.run import Run


def folds(run: Run, folding: Folding) -> None:
    table = run.work.cohort if folding.sites else run.work.matched
    table = table[~table["id"].isin(run.work.table(run.files.rejected)["id"])]
    write_tsv(run.files.folds, table[["id", "person", "outcome"]].assign(fold=folding.assign(table)))


def fit(run: Run, recipe: Recipe, model: str, fold: str) -> None:
    study = run.work.study(recipe.uses_columns)
    train, test = (study, study) if fold == "all" else evaluation.split(study, study.fold == int(fold))
    del study  # a fold works on copies
    predictor = Predictor(recipe, run.work.outcome.limits).fit(train)
    predicted = predictor.predict_samples(test) if len(test.X) else np.empty(0)
    evaluation.save_predictor(run.files.fit(model, fold), predictor, id=test.id, predicted=predicted)


def metrics(run: Run, models: list[str], seed: int) -> None:
    predicted = {model: run.work.sample_predictions(model) for model in models}
    assessment = evaluation.assess(run.work.cohort_in_folds, predicted, run.work.outcome, seed)
    for name, table in assessment._asdict().items():
        write_tsv(getattr(run.files, name), table)


def permutation(run: Run, recipe: Recipe, within_site: bool, number: int) -> None:
    blank, study = (
        Predictor(recipe, run.work.outcome.limits),
        run.work.study(recipe.uses_columns or within_site),
    )
    rmse = evaluation.error_by_chance(blank, study, number, within_site)
    write_json(run.files.permutation(number), {"rmse": rmse})


def permutations(run: Run, count: int) -> None:
    rmse = [run.work.json(run.files.permutation(number))["rmse"] for number in range(count)]
    write_tsv(run.files.permutations, pd.DataFrame({"permutation": range(count), "rmse": rmse}))


def save(
    run: Run,
    preprocessing: Preprocessing,
    slab: Slab | None,
    site_column: str | None,
    footer: str,
    model: str,
) -> None:
    study = run.work.study(with_columns=False)
    trained = TrainedModel(
        predictor=run.work.predictor(model),
        preprocessing=preprocessing,
        slab=slab,
        grid=run.work.space.grid,
        outcome=run.work.outcome,
        training_mean=float(study.y.mean()),
        site_column=site_column,
        footer=footer,
        intervals=Intervals.calibrate(run.work.out_of_fold(model)),
        familiarity=Familiarity.learn(study.X, list(run.qc.set_index("id")["digest"][study.id])),
    )
    evaluation.save_model(run.files.model(model), trained)
