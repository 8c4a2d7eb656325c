"""The join, and the account of every scan and score."""

import sys

import pandas as pd

from air.cohort import CohortSpec, match_cohort
from air.errors import InputError
from air.files import write_json, write_tsv
from air.run import MATCH_COLUMNS, Run


def match(run: Run, spec: CohortSpec) -> None:
    cohort = match_cohort(spec)
    write_tsv(run.files.matched, cohort.scans[MATCH_COLUMNS])
    write_json(run.files.outcome, {"name": cohort.outcome, "range": cohort.outcome_range})


def account(run: Run, spec: CohortSpec) -> None:
    files, cohort, rejected = run.files, match_cohort(spec), run.work.table(run.files.rejected)
    if list(cohort.scans["id"]) != list(run.work.matched["id"]):
        raise InputError("The scans or the score table changed while AIR was running. Run it again.")
    used = cohort.scans[~cohort.scans["id"].isin(rejected["id"])]
    # A rejected scan takes its score with it, so its row names that score.
    rejected = rejected.assign(kind="scan").merge(cohort.scans[["id", "score_row"]], on="id")
    write_tsv(files.cohort, used)
    write_tsv(files.excluded, pd.concat([cohort.excluded, rejected]))
    write_json(
        files.description,
        {"numeric": list(used.select_dtypes("number")), "notes": cohort.notes, "tables": cohort.tables},
    )

    print(f"Using {len(used)} scans of {used['person'].nunique()} people.", file=sys.stderr)
    if left_out := len(cohort.excluded) + len(rejected):
        print(f"{files.excluded} says why {left_out} scans and scores are left out.", file=sys.stderr)
    for note in (*cohort.notes, *run.work.json(files.image_notes)):
        print(f"Note: {note}", file=sys.stderr)
