"""From a file's bytes to columns of text, numbers and dates. Nothing here knows of scans."""

from air.cohort.tables._dates import iso, ordinal, read_days
from air.cohort.tables._numbers import MISSING_CODES, is_missing, is_missing_or_code, read_numbers
from air.cohort.tables._sheets import name_key
from air.cohort.tables._table import Table, missing_column, read_table, stack

__all__ = [
    "MISSING_CODES",
    "Table",
    "is_missing",
    "is_missing_or_code",
    "iso",
    "missing_column",
    "name_key",
    "ordinal",
    "read_days",
    "read_numbers",
    "read_table",
    "stack",
]
