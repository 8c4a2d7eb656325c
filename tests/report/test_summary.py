"""The opening sentences follow the numbers."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from air import evaluation
from air.config import Settings, resolve
from air.evaluation import Outcome
from air.report._methods import shown_config
from air.report._summary import summary
from air.report._tables import cohort_table, regions_table
from air.run import Run


def run_with(air, homo, covariates=1.0, adjust="none", **columns):
    """A run in which each model's errors are the given multiple of the mean's."""
    rng = np.random.default_rng(0)
    ids, observed = [f"s{k}" for k in range(100)], rng.integers(15, 31, 100).astype(float)
    cohort = pd.DataFrame({"id": ids, "person": ids, "outcome": observed, "covariate_age": 70.0, **columns})
    errors = {"air_centered": air, "homo": homo, "covariates": covariates, "mean": 1.0}
    predictions = pd.concat(
        cohort.assign(
            model=model, observed=observed, predicted=observed + share * (observed.mean() - observed)
        )
        for model, share in errors.items()
    )
    metrics, comparisons = (
        evaluation.summarize_errors(predictions, 0),
        evaluation.compare_models(predictions, 0),
    )
    verdict = evaluation.judge("air_centered", metrics, comparisons, adjust != "none", np.empty(0))
    outcome = Outcome("MMSE", (0, 30), observed.std())
    run = Run(SimpleNamespace(files=None, space=SimpleNamespace(mask=np.ones(900, bool))))
    vars(run).update(
        settings=Settings.from_config(resolve({"models": ["air_centered", "homo"], "adjust": adjust})),
        outcome=outcome,
        cohort=cohort,
        predictions=predictions,
        metrics=metrics,
        comparisons=comparisons,
        subgroups=evaluation.errors_by_group(predictions, evaluation.subgroups(cohort, outcome), 0),
        regions=pd.DataFrame(
            {"region": ["Left Hippocampus", "Pole"], "highlighted": [verdict.skilled, False]}
        ),
        highlighted=np.full(12, verdict.skilled),
    )
    return run


@pytest.mark.parametrize(
    ("errors", "opening"),
    [
        ((0.5, 0.7), "Individualizing helped."),
        ((0.7, 0.7), "Individualizing did not help. The individualized model (AIR, centred) did not beat"),
        ((0.8, 0.7), "Individualizing did not help. The individualized model (AIR, centred) did worse"),
        ((1.1, 1.3), "Individualizing did not help, as the images"),
    ],
)
def test_individualizing_is_praised_only_when_it_wins(errors, opening):
    assert summary(run_with(*errors))["individualizing"].startswith(opening)


def test_with_skill_the_surviving_regions_are_named():
    said = summary(run_with(0.5, 0.7))
    assert said["accuracy"].startswith("MRI predicted MMSE better")
    assert said["where"].endswith("strongest in: Left Hippocampus.")
    assert "too high on average" in said["trust"]


def test_without_skill_nothing_is_found():
    run = run_with(1.01, 1.0)
    assert summary(run)["accuracy"].startswith("MRI did not clearly predict")
    assert summary(run)["where"].startswith("Nothing was found.")
    assert regions_table(run) is None


def test_an_adjusted_model_must_beat_the_covariates():
    said = summary(run_with(0.5, 0.5, covariates=0.5, adjust="include"))
    assert "no imaging effect was found beyond them" in said["accuracy"]
    assert said["where"].startswith("Nothing was found.")


def test_ids_and_dates_do_not_reach_the_page_through_columns_or_settings():
    run = run_with(0.5, 0.7, covariate_day="2020-01-02", covariate_code=[f"code{k}" for k in range(100)])
    assert (
        dict(cohort_table(run).rows).items()
        >= {"day": "group 1: 100", "code": "distinct values: 100"}.items()
    )
    private = {
        "layout": "adni",
        "images": "/secret",
        "table": "secret.csv",
        "exclude": ["secret1"],
        "bids_root": "secret",
    }
    config = resolve({"cohort": private, "output": "secret", "explain": ["secret2"]})
    assert "secret" not in shown_config(config)
    assert "secret2" in shown_config(config | {"show_ids": True})
