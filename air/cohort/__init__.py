"""Finding scans, reading score tables, joining the two, and saying what was left out and why."""

from air.cohort._cohort import Cohort, summarize
from air.cohort._imaged import after_imaging
from air.cohort._lookup import read_table_by_id
from air.cohort._match import match_cohort
from air.cohort._paths import images_among
from air.cohort._scores import is_mmse
from air.cohort._spec import CohortSpec
from air.cohort.layouts import id_part
from air.cohort.tables import read_table

__all__ = [
    "Cohort",
    "CohortSpec",
    "after_imaging",
    "id_part",
    "images_among",
    "is_mmse",
    "match_cohort",
    "read_table",
    "read_table_by_id",
    "summarize",
]
