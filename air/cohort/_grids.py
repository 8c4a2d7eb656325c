"""From the bytes of a CSV, TSV or xlsx file to a header and rows of text."""

from __future__ import annotations

import codecs
import csv
import datetime
import io
import re
import unicodedata
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

from air.cohort._words import some
from air.errors import InputError

_HEADER_WITHIN = 50  # rows
_DELIMITERS = "\t,;|"
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f\u2060\u00ad"))
_SEPARATORS = re.compile(r"[\s_.\-]+")
_EXCEL_TEXT = re.compile(r'="(.*)"|\'(\d.*)')


@dataclass(frozen=True)
class Grid:
    """Every row of a file or sheet, as a spreadsheet would number them, and which one is the header."""

    rows: list[list[str]]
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


def read_grid(path: Path, landmarks: Sequence[str], sheet: str | None) -> Grid:
    """Read a table whose header is the fullest of the early rows that hold one of the `landmarks`."""
    try:
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"The table {path} cannot be read: {_why_unreadable(path, error)}") from None
    keys = {name_key(name) for name in landmarks}
    if content.startswith(b"PK\x03\x04"):
        return _read_workbook(path, content, keys, sheet)
    if sheet:
        raise InputError(f"cohort.sheet is set, but {path} is not an xlsx workbook. Remove the setting.")
    return _read_text(path, _decode(path, content), keys)


def _why_unreadable(path: Path, error: OSError) -> str:
    if not isinstance(error, FileNotFoundError):
        return f"{error.strerror}."
    if path.is_symlink():
        return "it is a link to a file that is not there. In a DataLad dataset, run datalad get."
    return f"there is no such file. Paths are relative to the working directory, {Path.cwd()}."


def _decode(path: Path, content: bytes) -> str:
    encodings = [name for mark, name in _BYTE_ORDER_MARKS if content.startswith(mark)][:1]
    if not encodings and b"\0" in content[:2]:
        encodings = ["utf-16-be" if content[0] == 0 else "utf-16-le"]
    for encoding in encodings or ["utf-8-sig", "cp1252", "latin-1"]:
        try:
            text = content.decode(encoding)
        except UnicodeDecodeError:
            continue
        if "\0" not in text:
            return text.rstrip("\x1a")  # the end-of-file mark of DOS programs
    raise InputError(
        f"{path} is not a CSV, TSV or xlsx table. If it is an old .xls workbook, is compressed or has a "
        "password, save it again as xlsx or CSV."
    )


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


def _read_text(path: Path, text: str, keys: set[str]) -> Grid:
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
    return Grid(_split(path, lines, delimiter), headers[delimiter][2], delimiter)


def _split(path: Path, lines: list[str], delimiter: str) -> list[list[str]]:
    # Strict, because a quote left open would otherwise swallow the rows below it.
    space_after_quote = re.compile(rf'" +(?=[{re.escape(delimiter)}\r\n]|$)')
    tidy = (space_after_quote.sub('"', line) if '" ' in line else line for line in lines)
    rows: list[list[str]] = []
    try:
        rows.extend(csv.reader(tidy, delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        raise InputError(
            f"{path}, row {len(rows) + 1}: a quote is not closed where its cell ends. Close it or remove it."
        ) from None
    return rows


def _read_workbook(path: Path, content: bytes, keys: set[str], sheet: str | None) -> Grid:
    sheets = _sheets(path, content)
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
    return Grid(sheets[names[0]], headers[names[0]][2])


def _sheets(path: Path, content: bytes) -> dict[str, list[list[str]]]:
    import openpyxl

    sheets = {}
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about styles and extensions, which do not matter here
            for sheet in openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True):
                sheet.reset_dimensions()  # some programs state a size that is too small
                sheets[sheet.title] = [[_cell_text(cell) for cell in row] for row in sheet.iter_rows()]
    except Exception as error:  # a damaged workbook fails in the zip, the XML or anywhere after
        raise InputError(f"{path} cannot be read as xlsx ({error}). Save it again as xlsx or CSV.") from None
    return sheets or {"": []}


def _cell_text(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, datetime.datetime):
        return value.date().isoformat()
    if type(value) in (int, float) and float(value).is_integer():
        shown = cell.number_format or ""  # the format 000 shows 7 as 007
        return str(int(value)).zfill(len(shown) if set(shown) == {"0"} else 0)
    return str(value)
