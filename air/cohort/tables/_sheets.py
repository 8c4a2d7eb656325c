"""From the bytes of a text table or a workbook to a header and rows of text."""

import csv
import datetime
import io
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice
from pathlib import Path

from charset_normalizer import from_bytes
from python_calamine import CalamineError, CalamineWorkbook

from air.cohort._words import some
from air.errors import InputError

_HEADER_WITHIN = 50  # rows
_DELIMITERS = "\t,;|"
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252"]
_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f\u2060\u00ad"))
_SEPARATORS = re.compile(r"[\s_.\-]+")
_EXCEL_TEXT = re.compile(r'="(.*)"|\'(\d.*)')

Rows = list[list[str]]


class StoredNumber(str):
    """A cell that a workbook holds as a number, so that it has no spelling of its own."""


@dataclass(frozen=True)
class Sheet:
    """Every row of a file or sheet, as a spreadsheet would number them, and which one is the header."""

    rows: Rows
    header: int
    delimiter: str = ""  # none in a workbook


def clean(cell: str) -> str:
    """A cell without stray spaces, invisible marks, or the ="007" wrapping that protects zeros."""
    if not cell.isascii():
        cell = unicodedata.normalize("NFC", cell.translate(_INVISIBLE)).replace("\xa0", " ")
    cell = cell.strip()
    if cell.startswith(("=", "'")) and (wrapped := _EXCEL_TEXT.fullmatch(cell)):
        return wrapped[wrapped.lastindex or 0]
    return cell


@cache
def name_key(name: str) -> str:
    """What is left of a column's name when letter case and the style of its spaces do not count."""
    return _SEPARATORS.sub("", clean(name)).casefold()


def read_sheet(path: Path, landmarks: Sequence[str], sheet: str | None) -> Sheet:
    """Read a table whose header is the fullest of the early rows that hold one of the `landmarks`."""
    try:
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"The table {path} cannot be read: {_why_unreadable(path, error)}") from None
    keys = {name_key(name) for name in landmarks}
    if sheets := _worksheets(content):
        return _choose_sheet(path, sheets, keys, sheet)
    if sheet:
        raise InputError(f"cohort.sheet is set, but {path} is not a workbook. Remove the setting.")
    return _read_text(path, _decode(path, content), keys)


def _why_unreadable(path: Path, error: OSError) -> str:
    if not isinstance(error, FileNotFoundError):
        return f"{error.strerror}."
    if path.is_symlink():
        return "it is a link to a file that is not there. In a DataLad dataset, run datalad get."
    return f"there is no such file. Paths are relative to the working directory, {Path.cwd()}."


def _decode(path: Path, content: bytes) -> str:
    # Ids, units and codes are messier than the prose for which the default threshold is set.
    text = from_bytes(content, cp_isolation=_ENCODINGS, threshold=1).best()
    if text is None:
        raise InputError(
            f"{path} is not a CSV, TSV or Excel table. If it is damaged, is compressed or has a password, "
            "save it again as xlsx or CSV."
        )
    return str(text).rstrip("\x1a")  # the end-of-file mark of DOS programs


def _find_header(rows: Iterable[list[str]], keys: set[str]) -> tuple[bool, int, int]:
    """Whether the header holds a landmark, its number of names, and its index."""
    best = (False, 0, 0)
    for index, row in enumerate(islice(rows, _HEADER_WITHIN)):
        filled = [cell for cell in row if cell.strip()]
        named = len(filled) > 1 and any(name_key(cell) in keys for cell in filled)
        width = len(filled) + bool(filled and not row[0].strip())  # pandas and R leave an index unnamed
        if (named, width) > best[:2]:
            best = (named, width, index)
    return best


def _read_text(path: Path, text: str, keys: set[str]) -> Sheet:
    lines = io.StringIO(text, newline="").readlines()
    opening = "".join(lines[:_HEADER_WITHIN])
    try:
        headers = {
            mark: _find_header(csv.reader(lines, delimiter=mark, skipinitialspace=True), keys)
            for mark in [mark for mark in _DELIMITERS if mark in opening] or ","
        }
    except csv.Error:
        raise InputError(f"{path} is not a table, or one of its first rows has an open quote.") from None
    delimiter = max(headers, key=lambda mark: headers[mark][:2])
    return Sheet(_split(path, lines, delimiter), headers[delimiter][2], delimiter)


def _split(path: Path, lines: list[str], delimiter: str) -> Rows:
    # Strict, because a quote left open would otherwise swallow the rows below it.
    space_after_quote = re.compile(rf'" +(?=[{re.escape(delimiter)}\r\n]|$)')
    tidy = (space_after_quote.sub('"', line) if '" ' in line else line for line in lines)
    rows: Rows = []
    try:
        rows.extend(csv.reader(tidy, delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        raise InputError(
            f"{path}, row {len(rows) + 1}: a quote is not closed where its cell ends. Close it or remove it."
        ) from None
    return rows


def _choose_sheet(path: Path, sheets: dict[str, Rows], keys: set[str], sheet: str | None) -> Sheet:
    headers = {name: _find_header(rows, keys) for name, rows in sheets.items()}
    if sheet:
        names = [name for name in sheets if name == sheet] or [
            name for name in sheets if name_key(name) == name_key(sheet)
        ]
        if not names:
            raise InputError(
                f"{path} has no sheet '{sheet}'. Set cohort.sheet to one of: {some(sheets, 20)}."
            )
    else:
        names = [name for name in sheets if headers[name][0]] or [max(sheets, key=lambda n: headers[n][1])]
    if len(names) > 1:
        raise InputError(
            f"{path} has several sheets that could be the table: {some(names, 20)}. "
            "Name one in cohort.sheet, or save it as a file of its own."
        )
    return Sheet(sheets[names[0]], headers[names[0]][2])


def _worksheets(content: bytes) -> dict[str, Rows]:
    """Each sheet of a workbook. Any other file has none."""
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = {name: book.get_sheet_by_name(name).to_python(False) for name in book.sheet_names}
    except CalamineError:
        return {}
    return {name: [list(map(_cell_text, row)) for row in rows] for name, rows in sheets.items()}


def _cell_text(value: object) -> str:
    if isinstance(value, datetime.datetime):
        return value.date().isoformat()
    if isinstance(value, int | float) and not isinstance(value, bool):
        return StoredNumber(int(value) if float(value).is_integer() else value)
    return str(value)
