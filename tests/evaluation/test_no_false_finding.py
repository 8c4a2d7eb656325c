"""Cohorts in which the images know something, but nothing that would be a finding."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

from air.errors import InputError
from air.evaluation import (
    Analysis,
    Baseline,
    Folding,
    Outcome,
    Predictor,
    Recipe,
    Study,
    assess_folds,
    assess_test,
    check_test_columns,
    judge,
    split,
)
from air.maps import significant, voxel_test

N = 150
SCORE = Outcome("score", None)


def cohort(rng, outcome, shown, **columns):
    """Images in which each voxel of the first row shows one of the values in `shown`."""
    X = 1 + 0.1 * rng.normal(size=(N, 1, 4, 4))
    X[:, 0, 0, : len(shown)] += np.transpose(shown)
    ids = [f"p{k}" for k in range(N)]
    return Study(
        X.astype(np.float32), pd.DataFrame({"id": ids, "person": ids, "outcome": outcome, **columns})
    )


def analyse(study, **options):
    recipe, fold = Recipe("homo", **options), Folding(5, 3, 0).assign(study.table)
    predicted = np.empty((1, N, 1))
    for k in range(5):
        train, test = split(study, fold == k)
        predicted[0, fold == k] = Predictor(recipe).fit(train).predict_samples(test)
    adjusted = recipe.adjust != "none"
    found = assess_folds(study.table, [fold], {"homo": predicted}, SCORE, Analysis(adjusted=adjusted))
    verdict = judge("homo", found.metrics, found.comparisons, adjusted, np.empty(0), found.checks)
    voxels = significant(voxel_test(Predictor(recipe).fit(study), study, np.ones((1, 4, 4), bool)))
    return verdict, np.flatnonzero(voxels[0, 0, :2]).tolist(), found


@pytest.mark.parametrize("harmonize", [False, True])
@pytest.mark.parametrize("effect", [0, 1])
def test_skill_must_hold_within_sites(effect, harmonize):
    rng, site = np.random.default_rng(0), np.arange(N) % 3
    atrophy = rng.normal(size=N)
    outcome = 2 * site + effect * atrophy + 0.5 * rng.normal(size=N)
    verdict, voxels, _ = analyse(
        cohort(rng, outcome, [site, atrophy], site=site.astype(str)), harmonize=harmonize
    )
    assert (verdict.skilled, verdict.within_sites, voxels) == (bool(effect), True, [1] * effect)
    if not effect and not harmonize:
        assert verdict.failed == "sites"


def test_a_covariates_slope_that_sites_distort_is_not_an_imaging_effect():
    rng, site = np.random.default_rng(0), np.arange(N) % 3
    age = site + rng.normal(size=N)
    study = cohort(
        rng, 4 * site - age + 0.5 * rng.normal(size=N), [site], site=site.astype(str), covariate_age=age
    )
    verdict, voxels, _ = analyse(study, adjust="include")
    assert (verdict.skilled, verdict.failed, voxels) == (False, "sites", [])


@pytest.mark.parametrize("blank", ["at random", "the older half"])
def test_blank_covariates_do_not_pass_for_an_imaging_effect(blank):
    rng = np.random.default_rng(0)
    age = rng.normal(size=N)
    missing = np.arange(N) % 2 == 0 if blank == "at random" else age > np.median(age)
    study = cohort(rng, age + 0.3 * rng.normal(size=N), [age], covariate_age=np.where(missing, np.nan, age))
    verdict, voxels, found = analyse(study, adjust="include")
    errors = found.metrics.set_index("model")["rmse"]
    assert errors["homo"] < 0.6 * errors["covariates"]  # on everyone, the images stand in for the blanks
    assert (verdict.skilled, verdict.failed, verdict.people, voxels) == (False, "covariates", N // 2, [])


def test_the_volumes_baseline_is_ridge_on_the_volumes_beside_unpenalised_columns():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(80, 31))).add_prefix("volume_").assign(person=range(80))
    table["outcome"] = 5 * table["volume_0"] + table.iloc[:, 1:31].mean(axis=1) * 4 + rng.normal(size=80)
    train, test, regions = table[:60], table[60:], tuple(table.columns[1:31])
    predicted = Baseline(("volume_0",), regions).predict(train, test, SCORE, 3, 0)

    columns = table.iloc[:, :31]
    Z = (
        (columns - columns[:60].mean()) / columns[:60].std(ddof=0) * ([1e5] + [1] * 30)
    )  # which lifts one penalty
    ridges = [
        Ridge(60 * alpha).fit(Z[:60], train["outcome"]).predict(Z[60:]) for alpha in np.logspace(-1, 0.5, 4)
    ]
    assert min(np.abs(predicted - ridge).max() for ridge in ridges) < 1e-4


def test_sites_that_are_left_blank_do_not_pass_for_one():
    rng, site = np.random.default_rng(0), np.arange(N) % 4
    named = np.array(["a", "b", "", ""])[site]
    verdict, voxels, _ = analyse(cohort(rng, 2 * site + 0.5 * rng.normal(size=N), [site], site=named))
    assert (verdict.failed, voxels) == ("sites", [])


def people(outcome, prefix="p", **columns):
    ids = [f"{prefix}{k}" for k in range(len(outcome))]
    return pd.DataFrame({"id": ids, "person": ids, "outcome": outcome, **columns})


def failure(found, adjusted=False):
    return judge("homo", found.metrics, found.comparisons, adjusted, np.empty(0), found.checks).failed


def test_cases_from_one_site_and_controls_from_another_show_no_skill():
    case, diagnosis = np.arange(63) % 2, Outcome("dx", (0, 1), cases=("1",), controls=("0",))
    table = people(case.astype(float), site=case.astype(str))
    fold = Folding(5, 3, 0, diagnosis=True).assign(table)
    predicted = {"homo": 0.01 + 0.98 * case[None, :, None]}
    assert failure(assess_folds(table, [fold], predicted, diagnosis, Analysis())) == "sites"


@pytest.mark.parametrize(
    ("size", "effect", "failed"), [(40, 1, None), (40, 0, "mean"), (1, 1, "mean"), (4, 1, "mean")]
)
def test_a_test_set_needs_ten_people_and_more_than_a_lucky_shift(size, effect, failed):
    rng = np.random.default_rng(0)
    train, test = people(rng.normal(size=50)), people(2 + rng.normal(size=size), "t")
    predicted = 2 + effect * (test[["outcome"]].to_numpy() - 2) + 0.01 * rng.normal(size=(size, 1))
    assert failure(assess_test(train, test, {"homo": predicted}, SCORE, Analysis())) == failed


def test_categories_that_a_test_set_spells_otherwise_do_not_pass_for_an_imaging_effect():
    rng, group = np.random.default_rng(0), np.arange(60) % 3
    train, test = (
        people(3 * group + rng.normal(size=60), prefix, covariate_group=np.array(names)[group])
        for prefix, names in (("p", ["a", "b", "c"]), ("t", ["x", "b", "z"]))
    )
    found = assess_test(train, test, {"homo": 3.0 * group[:, None]}, SCORE, Analysis(adjusted=True))
    assert failure(found, adjusted=True) == "covariates"
    check_test_columns(train, test, adjusted=True)
    for values, message in (
        (group.astype(str), "only categories"),
        (np.nan, "is blank"),
        (group, "held text"),
    ):
        with pytest.raises(InputError, match=message):
            check_test_columns(train, test.assign(covariate_group=values), adjusted=True)
