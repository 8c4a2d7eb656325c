"""The join, and the account of every scan and score."""

import sys

import pandas as pd

from air.cohort import Cohort, CohortSpec, match_cohort
from air.errors import InputError
from air.files import read_json, read_tsv, write_json, write_tsv
from air.results import MATCH_COLUMNS, Results
from air.steps import Settings
from air.synthetic import SyntheticSpec, cohort_config


def match(results: Results, settings: Settings) -> None:
    cohort = _join(results, settings)
    write_tsv(results.matched, cohort.scans[MATCH_COLUMNS])
    write_json(results.outcome, {"name": cohort.outcome, "range": cohort.outcome_range})


def account(results: Results, settings: Settings) -> None:
    cohort, rejected = _join(results, settings), read_tsv(results.rejected)
    if list(cohort.scans["id"]) != list(read_tsv(results.matched)["id"]):
        raise InputError("The scans or the score table changed while AIR was running. Run it again.")
    used = cohort.scans[~cohort.scans["id"].isin(rejected["id"])]
    # A rejected scan takes its score with it, so its row names that score.
    rejected = rejected.assign(kind="scan").merge(cohort.scans[["id", "score_row"]], on="id")
    write_tsv(results.cohort, used)
    write_tsv(results.excluded, pd.concat([cohort.excluded, rejected]))
    write_json(
        results.description,
        {"numeric": list(used.select_dtypes("number")), "notes": cohort.notes, "tables": cohort.tables},
    )

    print(f"Using {len(used)} scans of {used['person'].nunique()} people.", file=sys.stderr)
    if left_out := len(cohort.excluded) + len(rejected):
        print(f"{results.excluded} says why {left_out} scans and scores are left out.", file=sys.stderr)
    for note in (*cohort.notes, *read_json(results.image_notes)):
        print(f"Note: {note}", file=sys.stderr)


def _join(results: Results, settings: Settings) -> Cohort:
    keys = settings["cohort"]
    if keys["layout"] == "synthetic":
        keys = keys | cohort_config(SyntheticSpec(), results.synthetic)
    return match_cohort(CohortSpec.from_config(keys))
