"""Folds, fits and errors."""

import numpy as np
import pandas as pd

from air import evaluation
from air.evaluation import Familiarity, Intervals, Predictor, Recipe, TrainedModel
from air.files import read_json, read_tsv, write_json, write_tsv
from air.imaging import Preprocessing, Slab
from air.results import Results
from air.slices import read_space
from air.steps import Settings
from air.steps import _load as load


def folds(results: Results, settings: Settings) -> None:
    table = read_tsv(results.matched, numeric=("outcome",))
    table = table[~table["id"].isin(read_tsv(results.rejected)["id"])]
    if settings["validation"] == "sites":
        table = load.cohort(results)
        fold = evaluation.folds_by_site(table, settings["sites"], settings["inner_folds"])
    else:
        fold = evaluation.folds_by_person(table, settings["folds"], settings["inner_folds"], settings["seed"])
    write_tsv(results.folds, table[["id", "person", "outcome"]].assign(fold=fold))


def fit(results: Results, settings: Settings, model: str, fold: str) -> None:
    recipe = Recipe.from_config(model, settings)
    study = load.study(results, recipe.uses_columns)
    train, test = (study, study) if fold == "all" else evaluation.split(study, study.fold == int(fold))
    del study  # a fold works on copies, so this frees the mapped file
    predictor = Predictor(recipe, load.outcome(results)[1]).fit(train)
    predicted = predictor.predict_samples(test) if len(test.X) else np.empty(0)
    evaluation.save_predictor(results.fit(model, fold), predictor, id=test.id, predicted=predicted)


def metrics(results: Results, settings: Settings) -> None:
    table = load.folds(results)[["id", "fold"]].merge(load.cohort(results), on="id", validate="one_to_one")
    _, limits = load.outcome(results)
    models = pd.concat([load.out_of_fold(results, model) for model in settings["models"]])
    without_images = evaluation.baseline_predictions(table, table["fold"].to_numpy(), limits)
    baselines = pd.concat([load.prediction_rows(table, *item) for item in without_images.items()])
    everything, seed = pd.concat([models, baselines]), settings["seed"]

    per_sample = {}
    for model in settings["models"]:
        predicted = load.sample_predictions(results, model, table)
        error = (np.clip(predicted, *limits) if limits else predicted) - table[["outcome"]].to_numpy()
        per_sample[model] = np.sqrt(np.mean(error**2)) if error.shape[1] > 1 else np.nan
    summary = evaluation.summarize_errors(everything, seed)

    write_tsv(results.predictions, models)
    write_tsv(results.baselines, baselines)
    write_tsv(results.metrics, summary.assign(rmse_slice=summary["model"].map(per_sample)))
    write_tsv(results.comparisons, evaluation.compare_models(everything, seed))
    write_tsv(
        results.subgroups, evaluation.errors_by_group(everything, evaluation.subgroups(table, limits), seed)
    )


def permutation(results: Results, settings: Settings, number: str) -> None:
    recipe = Recipe.from_config(settings["featured"], settings)
    within_site = recipe.harmonize or settings["validation"] == "sites"
    study = load.study(results, recipe.uses_columns or within_site)
    shuffled = evaluation.shuffle_people(
        study, np.random.default_rng([recipe.seed, int(number)]), within_site
    )
    predicted = evaluation.cross_predict(Predictor(recipe, load.outcome(results)[1]), shuffled, study.fold)
    write_json(results.permutation(number), {"rmse": np.sqrt(np.mean((predicted - study.y) ** 2))})


def permutations(results: Results, settings: Settings) -> None:
    numbers = range(settings["permutations"])
    rmse = [read_json(results.permutation(number))["rmse"] for number in numbers]
    write_tsv(results.permutations, pd.DataFrame({"permutation": numbers, "rmse": rmse}))


def save(results: Results, settings: Settings, model: str) -> None:
    study = load.study(results, with_columns=False)
    digests = load.qc(results).set_index("id")["digest"][study.id]
    trained = TrainedModel(
        predictor=evaluation.load_predictor(results.fit(model, "all")),
        preprocessing=Preprocessing.from_config(settings),
        slab=Slab.from_config(settings),
        grid=read_space(results.slices).grid,
        outcome=load.outcome(results)[0],
        training_mean=float(study.y.mean()),
        site_column=settings["site_column"],
        stamp=load.stamp(settings),
        intervals=Intervals.calibrate(load.out_of_fold(results, model)),
        familiarity=Familiarity.learn(study.X, list(digests)),
    )
    evaluation.save_model(results.model(model), trained)
