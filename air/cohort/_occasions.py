"""Columns that say when a row is from. A join that cannot use them must not mix up the rows they tell apart."""

import re
from collections.abc import Sequence

from air.cohort._records import Scan, Score
from air.cohort.tables import Table, is_missing_or_code, name_key
from air.errors import InputError

_VISIT = re.compile(
    r"(ses|session|visit|timepoint|tp|wave|(redcap)?event)(id|no|nr|num|number|code|name|label)?"
)
_DATE = re.compile(r"(?!.*(birth|update|userdate|mmdate)).*date.*")


def visit_columns(table: Table) -> list[str]:
    """ADNI's codes come first, and of those VISCODE2, which counts months in every phase."""
    codes = filter(None, map(table.find, ("VISCODE2", "VISCODE")))
    return [*codes, *(column for column in table.header if _VISIT.fullmatch(name_key(column)))]


def date_columns(table: Table) -> list[str]:
    return [column for column in table.header if _DATE.fullmatch(name_key(column))]


def check_one_occasion(scan: Scan, rows: Sequence[Score], table: Table, way_out: str) -> None:
    """Stop if a row without a score may be the scan's own, so that it would get another visit's score."""
    scored = next(score for score in rows if not score.problem)
    for blank in (score for score in rows if score.problem):
        for column in (*visit_columns(table), *date_columns(table)):
            ours, theirs = (table.cells(column)[score.index] for score in (scored, blank))
            if ours.casefold() != theirs.casefold() and not is_missing_or_code(theirs):
                raise InputError(
                    f"Rows of different visits fit the scan {scan.id}, and not all have a score: "
                    f"{table.where(scored.index, column)} is '{ours}', but {blank.place} has '{theirs}'. "
                    f"{way_out}"
                )
