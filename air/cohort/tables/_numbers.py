"""Reading numbers, and the many ways of writing that there is none."""

import math
import re
from collections.abc import Iterable

from air.cohort.tables._table import Table
from air.errors import InputError

MISSING_CODES = (-1.0, -4.0)  # ADNI's and AIBL's: confirmed missing, not collected
_MISSING = {"", "na", "n/a", "n.a.", "missing", "unknown", ".", "-", "--", "?", "\N{EN DASH}", "\N{EM DASH}"}
_MISSING |= {"#n/a", "<na>", "nan", "nat", "null", "#null!", "\\n"}  # as programs write it
_ASCII = {0x2212: "-"} | {wide: chr(wide - 0xFEE0) for wide in range(0xFF0B, 0xFF1A)}  # minus; full width
_PLAIN = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", re.IGNORECASE)
_SPACED = re.compile(r"[+-]?\d{1,3}([ '\u2019\u202f\u2009]\d{3})+([.,]\d+)?")
_GROUPED = {
    ".": re.compile(r"[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?"),
    ",": re.compile(r"[+-]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?"),
}


def is_missing(cell: str) -> bool:
    return cell.lower() in _MISSING


def is_missing_or_code(cell: str) -> bool:
    """For columns of words or dates, where -1 and -4 cannot be values."""
    return is_missing(cell) or cell in ("-1", "-4", "-1.0", "-4.0")


def read_numbers(table: Table, column: str) -> list[float | None]:
    """Each cell as a number: NaN if it is missing, None if it is other text."""
    cells = table.cells(column)
    readings = {cell: _readings(cell) for cell in dict.fromkeys(cells)}
    doubtful = [cell for cell, ways in readings.items() if len(set(ways.values())) > 1]
    mark = _decimal_mark(table, column, doubtful, _marks(readings.values())) if doubtful else "."
    values = {
        cell: math.nan if is_missing(cell) or cell.lower() == "none" else ways.get(mark, _any(ways))
        for cell, ways in readings.items()
    }
    return [values[cell] for cell in cells]


def _any(ways: dict[str, float]) -> float | None:
    return next(iter(ways.values()), None)


def _readings(cell: str) -> dict[str, float]:
    """The value of a cell under each decimal mark with which it is a number."""
    cell = cell.translate(_ASCII)
    if _SPACED.fullmatch(cell):
        cell = re.sub(r"[^-+.,\d]", "", cell)
    ways = {}
    for mark, thousands in (".,", ",."):
        text = cell.replace(thousands, "") if _GROUPED[mark].fullmatch(cell) else cell
        if thousands not in text and _PLAIN.fullmatch(text := text.replace(mark, ".")):
            ways[mark] = float(text)
    return {mark: value for mark, value in ways.items() if math.isfinite(value)}


def _marks(readings: Iterable[dict[str, float]]) -> set[str]:
    """The decimal marks that cells with only one reading prove to be in use."""
    return {mark for ways in readings if len(ways) == 1 for mark in ways}


def _decimal_mark(table: Table, column: str, doubtful: list[str], proven: set[str]) -> str:
    """Settle whether 1,234 and 1.234 are about one or about a thousand."""
    if not table.delimiter and not any("," in cell for cell in doubtful):
        return "."  # a workbook stores numbers, not their spelling
    if not proven:
        sample = {cell.strip() for row in table.rows[:200] for cell in row}
        proven = _marks(_readings(cell) for cell in sample)
    if len(proven) == 1:
        return proven.pop()
    with_comma = [cell for cell in doubtful if "," in cell]
    if not with_comma and (not proven or table.delimiter == ","):
        return "."
    cell = (with_comma or doubtful)[0]
    ways = _readings(cell)
    raise InputError(
        f"{table.where(table.cells(column).index(cell), column)}: '{cell}' could be {ways['.']:g} or "
        f"{ways[',']:g}. Save the table with decimal points and no thousands separators."
    )
