"""From a file's bytes to columns of text, numbers and dates. Nothing here knows of scans."""

from air.cohort.tables._codes import SMALL_NEGATIVES, find_codes, looks_like_code
from air.cohort.tables._dates import iso, ordinal, read_days
from air.cohort.tables._numbers import fold, is_missing, is_missing_or_code, label_key, read_numbers
from air.cohort.tables._sheets import name_key
from air.cohort.tables._table import Table, missing_column, read_table, read_units, stack

__all__ = [
    "SMALL_NEGATIVES",
    "Table",
    "find_codes",
    "fold",
    "is_missing",
    "is_missing_or_code",
    "iso",
    "label_key",
    "looks_like_code",
    "missing_column",
    "name_key",
    "ordinal",
    "read_days",
    "read_numbers",
    "read_table",
    "read_units",
    "stack",
]
