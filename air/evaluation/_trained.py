"""A model that was fitted on a whole cohort, and what it says of new scans."""

import warnings
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from air.cohort import read_table_by_id
from air.errors import InputError
from air.evaluation._covariates import imputed
from air.evaluation._familiarity import Familiarity
from air.evaluation._intervals import Intervals
from air.evaluation._outcome import Outcome
from air.evaluation._predictor import Predictor
from air.evaluation._study import COVARIATE, Study
from air.imaging import Grid, Preprocessing, Slab, cut, prepare_scan, scan_name

_COLUMNS = [
    "id", "predicted", "lower", "upper", "qc_score", "qc_passed", "in_training", "unlike_training", "flags", "path",
]  # fmt: skip


@dataclass(frozen=True)
class Scored:
    """A scan's row of the predictions and, if it has a prediction, the scan as the model took it."""

    row: dict[str, Any]
    study: Study | None = None


@dataclass(frozen=True)
class TrainedModel:
    """A predictor, with all that is needed to take a new scan to it and to judge the answer."""

    predictor: Predictor
    preprocessing: Preprocessing
    slab: Slab | None
    grid: Grid
    outcome: Outcome
    training_mean: float
    site_column: str | None
    footer: str  # what its figures must say about the training data
    intervals: Intervals
    familiarity: Familiarity

    def predict(
        self,
        scans: str | Path | Iterable[str | Path],
        table: str | Path | None = None,
        *,
        id_column: str | None = None,
        outcome: str | None = None,
        keep_failed: bool = False,
    ) -> pd.DataFrame:
        """The table that ``air predict`` writes for these files. The other arguments are its flags."""
        known = self.describe(scans, table, id_column, outcome)
        return tabulate([self.score(known.iloc[[k]], keep_failed).row for k in range(len(known))], known)

    def describe(
        self,
        scans: str | Path | Iterable[str | Path],
        table: str | Path | None,
        id_column: str | None,
        outcome: str | None,
    ) -> pd.DataFrame:
        """One row a scan, in their order, with what the model needs besides the image."""
        paths = [str(scans)] if isinstance(scans, str | Path) else [str(path) for path in scans]
        ids = [scan_name(path) for path in paths]
        if twice := [name for name, count in Counter(ids).items() if count > 1]:
            raise InputError(
                f"Several scans are named {twice[0]}, and the name is the id. Rename or link them apart."
            )
        predictor, known = self.predictor, pd.DataFrame({"id": ids, "path": paths})
        covariates = list(dict.fromkeys(term.column.removeprefix(COVARIATE) for term in predictor.terms))
        if table is None:
            if covariates:
                raise InputError(f"This model also needs {', '.join(covariates)}. Give them with --table.")
            return known.assign(outcome=np.nan, site="")

        site_is_covariate = (self.site_column or "").casefold() in map(str.casefold, covariates)
        found = read_table_by_id(
            table,
            ids,
            id_column=id_column,
            outcome=outcome or self.outcome.name,
            outcome_range=self.outcome.limits,
            covariates=covariates,
            site_column=self.site_column if predictor.sites or site_is_covariate else None,
        )
        if absent := sorted(set(ids) - set(found["id"])):
            message = f"{table} has no row for {len(absent)} scans, such as {absent[0]}."
            if covariates:
                raise InputError(f"{message} This model needs their {', '.join(covariates)}: add the rows.")
            warnings.warn(message, stacklevel=3)
        known = known.merge(found, on="id", how="left", validate="one_to_one")
        return known.assign(site=known["site"].fillna("") if "site" in known else "")

    def score(self, known: pd.DataFrame, keep_failed: bool) -> Scored:
        """Predict the scan in one row of `describe`. A scan that cannot be scored gets only a reason."""
        try:
            prepared = prepare_scan(known["path"].item(), self.preprocessing)
            scan, grid = cut(prepared, self.slab)
        except InputError as error:
            return Scored({"qc_passed": False, "flags": f"not scored: {error}"})
        if not grid.matches(self.grid):
            return Scored(
                {"qc_passed": False, "flags": "not scored: it is not on the grid of the training scans"}
            )

        familiarity, predictor = self.familiarity, self.predictor
        row = {
            "qc_score": familiarity.likeness(scan) if np.isnan(prepared.score) else prepared.score,
            "qc_passed": prepared.passed,
            "in_training": familiarity.was_trained_on(prepared.digest),
            "unlike_training": familiarity.is_unlike(scan),
        }
        if not prepared.passed and not keep_failed:
            reason = f"not scored: it failed QC. {prepared.problem} --keep-failed scores it anyway."
            return Scored(row | {"flags": reason})

        one = Study(scan[None], known)
        flags = {
            "failed QC": not prepared.passed,
            "was in the training set": row["in_training"],
            "is unlike the training scans": row["unlike_training"],
            "a covariate is missing or new, and took the training mean": imputed(
                predictor.terms, known
            ).any(),
            "site unknown to the model, so not corrected for": predictor.sites
            and known["site"].item() not in predictor.sites.names,
        }
        predicted = predictor.predict(one)
        lower, upper = self.intervals.around(predicted, self.outcome.limits)
        raised = "; ".join(flag for flag, applies in flags.items() if applies)
        return Scored(
            row | {"predicted": predicted[0], "lower": lower[0], "upper": upper[0], "flags": raised}, one
        )


def tabulate(rows: list[dict[str, Any]], known: pd.DataFrame) -> pd.DataFrame:
    """The rows of `TrainedModel.score` as one table, beside the outcomes that are `known`."""
    table = pd.DataFrame(rows, columns=_COLUMNS).assign(id=known["id"], path=known["path"])
    return table.assign(observed=known["outcome"]) if known["outcome"].notna().any() else table
