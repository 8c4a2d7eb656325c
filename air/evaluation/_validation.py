"""Outer folds, and the predictions that are made across them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from air.errors import InputError
from air.evaluation._covariates import predict_from_covariates
from air.evaluation._predictor import Predictor
from air.evaluation._study import COVARIATE, Study, covariate_columns
from air.models import assign_folds


@dataclass(frozen=True)
class Folding:
    """How people are dealt into outer folds: at random or, if `sites` are listed, a site to a fold."""

    folds: int
    inner_folds: int
    seed: int
    sites: tuple[str, ...] = ()

    def assign(self, table: pd.DataFrame) -> NDArray[np.intp]:
        if self.sites:
            return folds_by_site(table, list(self.sites), self.inner_folds)
        return folds_by_person(table, self.folds, self.inner_folds, self.seed)


def check_size(n_people: int, folds: int, inner_folds: int) -> None:
    """Each outer fold must hold two people, and leave two for each inner fold."""
    needed = 2 * folds
    while needed - -(-needed // folds) < 2 * inner_folds:
        needed += 1
    if n_people < needed:
        raise InputError(
            f"{n_people} people have a usable scan and a score, but {folds} folds with {inner_folds} inner "
            f"folds need at least {needed}. Lower `folds` or `inner_folds`, or see why people are missing with "
            "`air check`."
        )


def check_outcome(table: pd.DataFrame) -> None:
    if table["outcome"].nunique() < 2:
        raise InputError(
            f"Everyone's outcome is {table['outcome'].iloc[0]:g}, so there is nothing to predict. Check "
            "`cohort.outcome`."
        )


def check_covariates(table: pd.DataFrame) -> None:
    for column in covariate_columns(table):
        if table[column].replace("", np.nan).isna().all():
            name = column.removeprefix(COVARIATE)
            raise InputError(
                f"No scan has a value for the covariate {name}. Take it out of `cohort.covariates`."
            )


def folds_by_person(table: pd.DataFrame, folds: int, inner_folds: int, seed: int) -> NDArray[np.intp]:
    check_size(table["person"].nunique(), folds, inner_folds)
    check_outcome(table)
    return assign_folds(table["outcome"].to_numpy(float), table["person"].to_numpy(str), folds, seed)


def folds_by_site(table: pd.DataFrame, sites: list[str], inner_folds: int) -> NDArray[np.intp]:
    """Fold k holds the k-th of `sites`. It is empty if that site has lost all its scans to QC."""
    check_outcome(table)
    way_out = "Correct the site column, list those scans under `cohort.exclude`, or use `validation: people`."
    if len(unnamed := table["id"][table["site"] == ""]):
        raise InputError(f"{len(unnamed)} scans have no site, such as {unnamed.iloc[0]}. {way_out}")
    sites_of = table.groupby("person")["site"].nunique()
    if len(travellers := sites_of.index[sites_of > 1]):
        raise InputError(
            f"{len(travellers)} people were scanned at several sites, such as {travellers[0]}, so holding out a "
            f"site would leave them in the training set. {way_out}"
        )
    people = table.groupby("site")["person"].nunique()
    if people.sum() - people.max() < 2 * inner_folds:
        raise InputError(
            f"Without site {people.idxmax()}, {people.sum() - people.max()} people are left to train on, and "
            f"{inner_folds} inner folds need {2 * inner_folds}. Use `validation: people`."
        )
    return np.array([sites.index(site) for site in table["site"]])


def split(study: Study, held_out: NDArray[np.bool_]) -> tuple[Study, Study]:
    """The training and the test part, which share no person."""
    train, test = study[~held_out], study[held_out]
    if shared := sorted(set(train.person) & set(test.person)):
        raise ValueError(f"These people are on both sides of a split: {', '.join(shared)}")
    return train, test


def cross_predict(blank: Predictor, study: Study, fold: NDArray) -> NDArray[np.float64]:
    """Out-of-fold predictions of models like `blank`."""
    predicted = np.empty(len(fold))
    for k in np.unique(fold):
        train, test = split(study, fold == k)
        predicted[fold == k] = Predictor(blank.recipe, blank.outcome_range).fit(train).predict(test)
    return predicted


def error_by_chance(blank: Predictor, study: Study, number: int, within_site: bool) -> float:
    """The cross-validated RMSE after the `number`-th shuffle of the scans."""
    shuffled = shuffle_people(study, np.random.default_rng([blank.recipe.seed, number]), within_site)
    return float(np.sqrt(np.mean((cross_predict(blank, shuffled, study.fold) - study.y) ** 2)))


def baseline_predictions(table: pd.DataFrame, fold: NDArray) -> dict[str, NDArray[np.float64]]:
    """Out-of-fold predictions that use no image: the training mean, and the covariates if there are any."""
    mean, linear = np.empty((2, len(table)))
    for k in np.unique(fold):
        train, test = table[fold != k], table[fold == k]
        mean[fold == k] = train["outcome"].mean()
        linear[fold == k] = predict_from_covariates(train, test)
    return {"mean": mean, "covariates": linear} if covariate_columns(table) else {"mean": mean}


def shuffle_people(study: Study, rng: np.random.Generator, within_site: bool) -> Study:
    """Give each person another's scans. Scores, covariates and folds stay together, and so do a person's scans.

    People trade only with those who have as many scans and, if `within_site`, at the same sites.
    """
    table = study.table
    peers: dict[tuple[str, ...], list[NDArray]] = {}
    for rows in table.groupby("person").indices.values():
        kind = tuple(table["site"].iloc[rows]) if within_site else ("",) * len(rows)
        peers.setdefault(kind, []).append(rows)
    # One person of each group keeps their own scans, on average.
    if (kept := sum(map(len, peers)) / len(table)) > 0.25:
        raise InputError(
            f"A permutation would leave {kept:.0%} of the scans with their owners, as too few people share a site and "
            "a number of scans. Use one scan a person (`cohort.visits: first`), or set `permutations: 0`."
        )
    source = np.arange(len(table))
    for people in peers.values():
        source[np.array(people)] = rng.permutation(np.array(people))
    return Study(study.X[source], table)
