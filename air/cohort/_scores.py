"""Reading the outcome from a table, row by row."""

import math
import re
from collections.abc import Sequence

from air.cohort._records import Match, Score, Scores, Why
from air.cohort._words import count, some
from air.cohort.tables import MISSING_CODES, Table, is_missing_or_code, name_key, read_numbers
from air.errors import InputError

MMSE_COLUMNS = ("MMSE", "MMSCORE", "MMS")
_MMSE_KEYS = {name_key(name) + suffix for name in MMSE_COLUMNS for suffix in ("", "bl")}
_CODES = {*MISSING_CODES, -9, -99, -999, 99, 999, 9999}  # missing, where the range rules them out
_MAX_UNUSABLE = 0.1  # more than this share is a wrong column or range, not a few typing errors

OutcomeRange = str | Sequence[float] | None


def outcome_names(outcome: str) -> tuple[str, ...]:
    return MMSE_COLUMNS if outcome == "auto" else (outcome,)


def is_mmse(name: str) -> bool:
    """Whether a column's name is one of those under which studies keep the MMSE."""
    return name_key(name) in _MMSE_KEYS


def is_baseline(column: str) -> bool:
    """Whether a column such as MMSE_bl holds the first visit's value, whichever row it is in."""
    return bool(re.search(r"[_. ](bl|baseline)$", column, re.IGNORECASE))


def read_scores(table: Table, ids: Sequence[str], outcome: str, outcome_range: OutcomeRange) -> Scores:
    """The scores of a cohort, after checking that the column as a whole makes sense."""
    scores = score_rows(table, ids, outcome, outcome_range)
    _check_values(scores)
    return scores


def score_rows(table: Table, ids: Sequence[str], outcome: str, outcome_range: OutcomeRange) -> Scores:
    """One score for each row of the table, under the given id. A row that cannot be used says why."""
    column = _outcome_column(table, outcome)
    if not table.rows:
        raise InputError(f"{table.name} has a header but no rows. Set cohort.table to the table of scores.")
    limits = _limits(column, outcome_range)
    rows = []
    cells = zip(ids, table.cells(column), read_numbers(table, column), strict=True)
    for index, (id_, cell, value) in enumerate(cells):
        place = table.places[index]
        problem = _problem(place, column, cell, value, limits) if id_ else Why("no id", f"{place} has no id.")
        rows.append(Score(id_, index, place, math.nan if problem or value is None else value, problem))
    return Scores(table, column, limits, rows)


def _outcome_column(table: Table, outcome: str) -> str:
    if outcome != "auto":
        return table.require(outcome, "cohort.outcome")
    found = [column for name in MMSE_COLUMNS if (column := table.find(name))]
    if len(found) > 1:
        raise InputError(f"{table.name} has the columns {some(found)}. Name one in cohort.outcome.")
    if not found:
        raise InputError(
            f"{table.name} has no column MMSE, MMSCORE or MMS. Name the column to predict in "
            f"cohort.outcome. The columns are: {table.listing()}."
        )
    return found[0]


def _limits(column: str, outcome_range: OutcomeRange) -> tuple[float, float] | None:
    if outcome_range is None:
        return None
    if outcome_range == "auto":
        return (0.0, 30.0) if is_mmse(column) else None
    if isinstance(outcome_range, str) or len(outcome_range) != 2 or outcome_range[0] >= outcome_range[1]:
        raise InputError(f"cohort.outcome_range is {outcome_range}. Set it to [low, high], auto or null.")
    return float(outcome_range[0]), float(outcome_range[1])


def _problem(
    place: str, column: str, cell: str, value: float | None, limits: tuple[float, float] | None
) -> Why | None:
    if value is None:
        return Why("score is not a number", f"{place}, column {column} is '{cell}', which is not a number.")
    if math.isnan(value):
        return Why("missing score", f"{place} has no {column}.")
    if limits is None or limits[0] <= value <= limits[1]:
        return None
    if value in _CODES:
        return Why("missing score", f"{place} has no {column}: {cell} is a code for missing.")
    return Why(
        "score out of range", f"{place}, column {column} is {cell}, outside {limits[0]:g} to {limits[1]:g}."
    )


def _check_values(scores: Scores) -> None:
    table, column = scores.table, scores.outcome
    values = [score.value for score in scores.rows if not score.problem]
    odd = [why for s in scores.rows if (why := s.problem) and why.cause not in ("missing score", "no id")]
    if odd and (not values or len(odd) > max(2, _MAX_UNUSABLE * (len(odd) + len(values)))):
        raise InputError(
            f"{len(odd)} of the {len(odd) + len(values)} values of {column} cannot be used. {odd[0].reason} "
            "Correct or empty those cells, or change cohort.outcome or cohort.outcome_range."
        )
    if not values:
        raise InputError(f"No row of {table.name} has both an id and a {column}. Check cohort.outcome.")
    if odd:
        table.notes.append(f"{count(len(odd), 'score')} could not be used. {odd[0].reason}")
    negative = {value for value in values if value < 0}
    if scores.range is None and negative and negative <= _CODES:
        table.notes.append(
            f"The only negative values of {column} are {some(f'{v:g}' for v in sorted(negative))}, and they "
            "were taken as real. If they stand for missing, set cohort.outcome_range."
        )


def check_agreement(scores: Scores, match: Match, others: Sequence[str | None]) -> None:
    """Stop if rows with an equal claim to one scan differ in the outcome or in the `others` columns."""
    first, table = match.score, scores.table
    for rival in match.claims[1:]:
        differing = [scores.outcome] if abs(rival.value - first.value) > 0 else []
        for column in filter(None, map(table.find, filter(None, others))):
            pair = {table.cells(column)[score.index].casefold() for score in (first, rival)}
            if len(pair) > 1 and not all(map(is_missing_or_code, pair)):
                differing.append(column)
        if differing:
            cells = table.cells(differing[0])
            raise InputError(
                f"Two rows fit the scan {match.scan.id} and they disagree: "
                f"{table.where(first.index, differing[0])} is '{cells[first.index]}', but "
                f"{rival.place} has '{cells[rival.index]}'. Keep one of the rows, or leave the scan out."
            )
