"""Finding scans, reading score tables, joining the two, and saying what was left out and why."""

from air.cohort._cohort import Cohort, summarize
from air.cohort._lookup import read_table_by_id
from air.cohort._match import match_cohort
from air.cohort._spec import CohortSpec

__all__ = ["Cohort", "CohortSpec", "match_cohort", "read_table_by_id", "summarize"]
