"""The cohort once its images have been looked at."""

from dataclasses import replace

import pandas as pd

from air.cohort._cohort import Cohort
from air.cohort._words import count, some


def after_imaging(cohort: Cohort, kept: pd.DataFrame, rejected: pd.DataFrame) -> Cohort:
    """`kept` has the ``id`` of each usable scan, and the ``person`` whose brain it shows. `rejected` has the others."""
    scans = cohort.scans[cohort.scans["id"].isin(kept["id"])]
    # A rejected scan takes its score with it, so its row names that score.
    rejected = rejected.assign(kind="scan").merge(cohort.scans[["id", "score_row"]], on="id")
    cohort = replace(cohort, scans=scans, excluded=pd.concat([cohort.excluded, rejected]))

    person = scans["id"].map(kept.set_index("id")["person"])
    joined = [sorted(set(names)) for _, names in scans["person"].groupby(person) if names.nunique() > 1]
    if not joined:
        return cohort
    said = (
        f"By their images, {count(sum(map(len, joined)), 'id')} belong to "
        f"{count(len(joined), 'person', 'people')} with several scans. Each counts as one person, in one fold."
    )
    note = f"{said} They are: {some([' = '.join(names) for names in joined])}. cohort.tsv has both names."
    return replace(
        cohort,
        scans=scans.assign(person=person, person_as_filed=scans["person"]),
        notes=[*cohort.notes, note],
        assumptions=[*cohort.assumptions, said],
    )
