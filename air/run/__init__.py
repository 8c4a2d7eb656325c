"""A run on disk: where its files are, what they were made from, the plan before it starts, and its reader."""

from air.run._ownership import lookalikes, result_files
from air.run._paths import MATCH_COLUMNS, Results
from air.run._plan import Part, Plan, check_people, preflight, shuffles_within_site
from air.run._reader import Run, TestSet, load_run
from air.run._records import Records
from air.run._safety import lock, overwritten
from air.run._tables import Tables
from air.run._work import Work

__all__ = [
    "MATCH_COLUMNS",
    "Part",
    "Plan",
    "Records",
    "Results",
    "Run",
    "Tables",
    "TestSet",
    "Work",
    "check_people",
    "load_run",
    "lock",
    "lookalikes",
    "overwritten",
    "preflight",
    "result_files",
    "shuffles_within_site",
]
