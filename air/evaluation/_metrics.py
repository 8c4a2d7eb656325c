"""Errors of out-of-fold predictions, with intervals from resampling people.

Functions take a long table with ``id``, ``person``, ``model``, ``observed`` and ``predicted``.
"""

import re
from itertools import combinations

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from air.evaluation._outcome import MIN_GROUP, Outcome

RESAMPLES = 2000
_DATE = re.compile(r"\d{1,4}[-/.]\w{1,3}[-/.]\d{1,4}|(?:19|20)\d\d[01]\d[0-3]\d")


class _Bootstrap:
    """The same resamples of people for every quantity, so that differences are paired."""

    def __init__(self, person: pd.Series, seed: int) -> None:
        _, self.person = np.unique(person.to_numpy(str), return_inverse=True)
        n = self.person.max() + 1
        draws = np.random.default_rng(seed).integers(n, size=(RESAMPLES, n))
        self.counts = np.array([np.bincount(draw, minlength=n) for draw in draws], dtype=float)

    def mean(self, values: NDArray) -> NDArray[np.float64]:
        """The mean over scans, in each resample."""
        return (self.counts @ np.bincount(self.person, values)) / (self.counts @ np.bincount(self.person))


def summarize_errors(predictions: pd.DataFrame, seed: int) -> pd.DataFrame:
    """One row a model."""
    observed, predicted, person = _wide(predictions)
    bootstrap = _Bootstrap(person, seed)
    rows = []
    for model, values in predicted.items():
        error = values - observed
        # The training mean differs between folds only by who was left out, so its correlation means nothing.
        varies = model != "mean" and np.ptp(values) > 0 and np.ptp(observed) > 0
        rows.append(
            {
                "model": model,
                "n": len(error),
                "rmse": _rms(error),
                "mae": np.abs(error).mean(),
                "r": np.corrcoef(observed, values)[0, 1] if varies else np.nan,
                "r2": 1 - np.mean(error**2) / observed.var() if np.ptp(observed) > 0 else np.nan,
                "bias": error.mean(),
                "people": person.nunique(),
                **_interval("rmse", np.sqrt(bootstrap.mean(error**2))),
                **_interval("mae", bootstrap.mean(np.abs(error))),
            }
        )
    return pd.DataFrame(rows)


def compare_models(predictions: pd.DataFrame, seed: int) -> pd.DataFrame:
    """The RMSE of each model minus that of each other, in both orders. Negative favours ``model``."""
    observed, predicted, person = _wide(predictions)
    bootstrap = _Bootstrap(person, seed)
    rmse = {model: _rms(values - observed) for model, values in predicted.items()}
    draws = {model: np.sqrt(bootstrap.mean((values - observed) ** 2)) for model, values in predicted.items()}
    return pd.DataFrame(
        {
            "model": a,
            "reference": b,
            "difference": rmse[a] - rmse[b],
            **_interval("difference", draws[a] - draws[b]),
        }
        for pair in combinations(predicted, 2)
        for a, b in (pair, pair[::-1])
    )


def errors_by_group(predictions: pd.DataFrame, groups: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Errors in each level of each column of `groups`, which is categorical and indexed by scan id."""
    rows = []
    for factor in groups:
        level = groups[factor].reindex(predictions["id"]).to_numpy()
        for name in groups[factor].cat.categories:
            if predictions["person"][level == name].nunique() < MIN_GROUP:
                continue
            observed, predicted, person = _wide(predictions[level == name])
            bootstrap = _Bootstrap(person, seed)
            for model, values in predicted.items():
                error = values - observed
                rows.append(
                    {
                        "model": model,
                        "factor": factor,
                        "level": name,
                        "n": len(error),
                        "people": person.nunique(),
                    }
                    | {"rmse": _rms(error), "mae": np.abs(error).mean(), "bias": error.mean()}
                    | _interval("rmse", np.sqrt(bootstrap.mean(error**2)))
                    | _interval("bias", bootstrap.mean(error))
                )
    return pd.DataFrame(rows)


def subgroups(table: pd.DataFrame, outcome: Outcome) -> pd.DataFrame:
    """The groups of `errors_by_group`: the score band, and those of site, sex and diagnosis that are known."""
    groups = {"score": outcome.bands(table["outcome"].to_numpy(float))}
    for factor in ("site", "sex", "diagnosis"):
        if factor in table and table[factor].nunique() > 1:
            groups[factor] = pool_small(table[factor], table["person"])
    return pd.DataFrame(groups, index=table["id"])


def pool_small(labels: pd.Series, person: pd.Series) -> pd.Categorical:
    """`labels`, with blanks named, dates hidden, and the levels that too few people have merged into one."""
    if labels.str.contains(_DATE).any():  # such as scanner batches named by their day
        labels = labels.map(
            {name: f"group {k}" for k, name in enumerate(sorted(set(labels) - {""}), 1)} | {"": ""}
        )
    labels = labels.replace("", "not recorded")
    people = person.groupby(labels).nunique()
    kept = sorted(people.index[people >= MIN_GROUP])
    pooled = f"groups of under {MIN_GROUP}"
    return pd.Categorical(labels.where(labels.isin(kept), pooled), [*kept, pooled]).remove_unused_categories()


def _wide(predictions: pd.DataFrame) -> tuple[NDArray, dict[str, NDArray], pd.Series]:
    scans = predictions.drop_duplicates("id").set_index("id")
    predicted = {
        str(model): rows.set_index("id")["predicted"].loc[scans.index].to_numpy(float)
        for model, rows in predictions.groupby("model", sort=False)
    }
    return scans["observed"].to_numpy(float), predicted, scans["person"]


def _rms(error: NDArray) -> float:
    return float(np.sqrt(np.mean(error**2)))


def _interval(name: str, draws: NDArray) -> dict[str, float]:
    low, high = np.quantile(draws, [0.025, 0.975])
    return {f"{name}_low": low, f"{name}_high": high}
