"""Figures."""

import numpy as np

from air import maps
from air.errors import InputError
from air.evaluation import Study, coefficients_of, load_predictor
from air.files import read_tsv, write_json
from air.imaging import Preprocessing
from air.report import _error_figures, _map_figures, _person_figures
from air.report._brain import Backdrop
from air.report.qc import contact_sheets
from air.report.style import save_figure, use_style
from air.results import Results
from air.slices import read_space
from air.steps import Settings
from air.steps import _load as load

use_style()


def qc_sheets(results: Results, settings: Settings) -> None:
    paths = dict(read_tsv(results.matched).set_index("id")["path"])
    labels, stamp = _labels(results, settings), load.stamp(settings)
    contact_sheets(
        load.qc(results),
        paths,
        Preprocessing.from_config(settings),
        results.cache,
        labels,
        results.qc_sheets,
        stamp,
    )


def overview(results: Results, settings: Settings) -> None:
    outcome, backdrop, featured = (
        load.described_outcome(results, settings),
        load.backdrop(results, settings),
        settings["featured"],
    )
    predictions, metrics = load.predictions(results), load.metrics(results)
    pattern = maps.read_map(results.map(featured, "pattern"), backdrop.grid)
    figures = {
        "cohort": _error_figures.cohort_figure(load.folds(results)["outcome"], load.qc(results), outcome),
        "predicted_observed": _error_figures.predicted_observed_figure(predictions, metrics, outcome),
        "ablation": _error_figures.ablation_figure(metrics, load.comparisons(results), outcome),
        "error_by_score": _error_figures.error_by_score_figure(load.subgroups(results), featured, outcome),
        "findings": _map_figures.findings_figure(pattern, load.highlighted(results, backdrop.grid), backdrop),
    }
    linear = [model for model in settings["models"] if "C" in coefficients_of(model)]
    if len(linear) > 1:
        weights = {model: maps.read_map(results.map(model, "C"), backdrop.grid) for model in linear}
        figures["coefficients"] = _map_figures.coefficients_figure(weights, backdrop)
    for name, figure in figures.items():
        save_figure(figure, results.figure(name), load.stamp(settings))


def model_figures(results: Results, settings: Settings) -> None:
    model, backdrop = settings["model"], load.backdrop(results, settings)
    drawn, stamp = (
        load.model_maps(results, model, backdrop.grid),
        load.stamp(settings, "Untested: these maps include noise."),
    )
    save_figure(_map_figures.maps_figure(model, drawn, backdrop), results.figure(f"{model}_maps"), stamp)
    if "W" in drawn:
        predictor, study = load.refit(results, model)
        figure = _map_figures.attention_figure(
            model, predictor.estimator, predictor.adjusted(study), drawn["W"], backdrop
        )
        save_figure(figure, results.figure(f"{model}_W"), stamp)


def people(results: Results, settings: Settings) -> None:
    featured, stamp, labels = settings["featured"], load.stamp(settings), _labels(results, settings)
    grid, any_fit = read_space(results.slices).grid, load_predictor(results.fit(featured, 0))
    study = load.study(results, any_fit.recipe.uses_columns)
    # Aligned scans may be whole heads. Their middle coronal slices lie well behind the face; others may not.
    behind_the_face = any_fit.recipe.sample != "volume" and grid.axis == "coronal" and grid.shape[1] <= 20
    faceless = settings["cohort"]["space"] != "aligned" or (
        behind_the_face and settings["slices"]["position"] is None
    )
    passed = (
        load.qc(results).set_index("id")["passed"][study.id].to_numpy()
    )  # else the mask may hold anything

    explained = []
    for number, row in enumerate(_chosen(study, settings["explain"], passed), start=1):
        one, own_anatomy = study[np.array([row])], settings["show_ids"] or (faceless and passed[row])
        label, predictor = labels[one.id[0]], load_predictor(results.fit(featured, one.fold[0]))
        backdrop = (
            Backdrop(grid, one.X[0]) if own_anatomy else load.backdrop(results, settings).without_surface()
        )
        explanation = maps.explain(predictor, one)
        figures = {
            "contribution": _person_figures.contribution_figure(label, explanation.contribution, backdrop)
        }
        if settings["published"]:
            published = load_predictor(results.fit("air", one.fold[0]))
            figures["relations"] = _person_figures.relations_figure(label, published, one, backdrop)
        for name, figure in figures.items():
            save_figure(figure, results.person_figures / f"{number}_{name}", stamp)
        explained.append(
            {
                "label": label,
                "observed": one.y[0],
                "predicted": predictor.clip(np.array(explanation.predicted)),
                "unclipped": explanation.predicted,
                "average": explanation.average,
                "own_anatomy": own_anatomy,
                "relations": None,
                **{name: f"people/{number}_{name}" for name in figures},
            }
        )
    write_json(results.explained, explained)


def _chosen(study: Study, ids: list[str], passed: np.ndarray) -> list[int]:
    """The rows with `ids`, or else those at the 5th, 50th and 95th percentile of the score that `passed` QC."""
    if missing := [name for name in ids if name not in study.id]:
        raise InputError(
            f"`explain` lists {missing[0]}, which is not in cohort.tsv. Choose a scan from there."
        )
    if ids:
        return [list(study.id).index(name) for name in ids]
    ranked = [row for row in np.argsort(study.y, kind="stable") if passed[row] or not passed.any()]
    return [int(ranked[round(share * (len(ranked) - 1))]) for share in (0.05, 0.5, 0.95)]


def _labels(results: Results, settings: Settings) -> dict[str, str]:
    key = read_tsv(results.pseudonyms)
    return dict(zip(key["id"], key["id" if settings["show_ids"] else "pseudonym"], strict=True))
