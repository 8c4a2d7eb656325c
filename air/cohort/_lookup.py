"""Looking up new scans in a table, for a model that is already fitted."""

import math
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from air.cohort._describe import Describer
from air.cohort._ids import check_overlap
from air.cohort._records import Ledger, Match, Scan, Score, Scores, grouped
from air.cohort._scores import OutcomeRange, check_agreement, outcome_names, score_rows
from air.cohort._spec import CohortSpec
from air.cohort._words import some
from air.cohort.tables import Table, read_table
from air.errors import InputError


def read_table_by_id(
    table: str | Path,
    ids: Sequence[str],
    *,
    id_column: str | None = None,
    outcome: str = "auto",
    outcome_range: OutcomeRange = "auto",
    covariates: Sequence[str] = (),
    site_column: str | None = None,
) -> pd.DataFrame:
    """One row for each of `ids` that the table has, in their order, coded as in `Cohort.scans`.

    The columns are ``id``, ``outcome`` (NaN where it is missing, or if the table has no such column),
    ``covariate_<name>`` and, with `site_column`, ``site``. Without `id_column`, exactly one column must hold
    the ids. A score of theirs that is out of range or not a number is an error.
    """
    source = read_table(table, [id_column] if id_column else ["id", *outcome_names(outcome), *covariates])
    column = source.require(id_column, "the id column") if id_column else _column_of(source, ids)
    listed = source.ids(column, ids)
    check_overlap(ids, listed, f"{source.name}, column {column}", "An id is the file's name.")
    if source.find(*outcome_names(outcome)):
        scores = score_rows(source, listed, outcome, outcome_range)
    else:
        cells = enumerate(listed)
        scores = Scores(source, "", None, [Score(id_, at, source.places[at], math.nan) for at, id_ in cells])

    rows = grouped(scores.rows, lambda score: score.id)
    matches = [Match(Scan(id_, ""), _claims(rows[id_])) for id_ in dict.fromkeys(ids) if id_ in rows]
    for match in matches:
        check_agreement(scores, match, [*covariates, site_column])
    spec = CohortSpec(
        layout="files", images="{id}", table=str(table), covariates=covariates, site_column=site_column
    )
    describer = Describer(matches, source, spec, Ledger())
    columns = {"id": [match.scan.id for match in matches], "outcome": describer.outcome(scores.outcome)}
    site = {"site": describer.site()} if site_column else {}
    return pd.DataFrame(columns | site | describer.covariates())


def _column_of(table: Table, ids: Sequence[str]) -> str:
    columns = table.columns_holding(set(ids))
    if len({tuple(table.cells(column)) for column in columns}) == 1:
        return columns[0]
    if columns:
        raise InputError(
            f"Several columns of {table.name} hold scan ids: {some(columns)}. Name the id column."
        )
    raise InputError(
        f"No column of {table.name} holds the scans' ids, which are their file names without the extension: "
        f"{some(ids)}. Add one. The columns are: {table.listing()}."
    )


def _claims(rows: list[Score]) -> list[Score]:
    for score in rows:
        if score.problem and score.problem.cause != "missing score":
            raise InputError(f"{score.problem.reason} Correct the cell, or leave it empty.")
    return [score for score in rows if not score.problem] or rows
