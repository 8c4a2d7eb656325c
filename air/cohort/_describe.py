"""What else is known about each matched scan: site, sex, age, diagnosis and the covariates."""

import math
import re
import unicodedata
from collections.abc import Callable, Sequence
from typing import Any

from air.cohort._records import Ledger, Match
from air.cohort._spec import CohortSpec
from air.cohort._words import count, some
from air.cohort.tables import (
    MISSING_CODES,
    Table,
    is_missing_or_code,
    missing_column,
    name_key,
    read_days,
    read_numbers,
)
from air.errors import InputError

_SEX_COLUMNS = ("sex", "gender", "PTGENDER", "M/F")
_AGE_COLUMNS = ("age_at_scan", "age_at_visit", "age")
_DIAGNOSIS_COLUMNS = ("diagnosis", "DX", "group", "research_group")
_LABEL_KEYS = {"site", "siteid", "scanner", "center", "centre"}  # labels, even when written as numbers
_SEXES = {"f": "female", "female": "female", "woman": "female", "m": "male", "male": "male", "man": "male"}
_ADNI_SEXES = {"1": "male", "2": "female"}
_CAPPED_AGE = re.compile(r"(\d+)\+")
_OLDEST = 130
_DAYS_A_YEAR = 365.25


class Describer:
    """Looks up columns for every match. A column comes from the score table, or else the next that has it."""

    def __init__(self, matches: Sequence[Match], table: Table, spec: CohortSpec, ledger: Ledger) -> None:
        self.matches, self.table, self.spec, self.ledger = matches, table, spec, ledger
        self.rows = [match.scan.rows | {table: match.score.index} for match in matches]
        fullest_first = sorted(self.rows, key=len, reverse=True)
        self.tables = list(dict.fromkeys([table, *(source for rows in fullest_first for source in rows)]))

    def description(self) -> dict[str, list[Any]]:
        """Site, sex, age and diagnosis: those that are known for any scan."""
        described: dict[str, list[Any]] = {
            "site": self.site(),
            "sex": self._sex(),
            "age": self._age(),
            "diagnosis": self._gather(_DIAGNOSIS_COLUMNS, _labels, ""),
        }
        return {name: values for name, values in described.items() if any(map(_is_known, values))}

    def covariates(self) -> dict[str, list[Any]]:
        columns = {name: self._covariate(name) for name in self.spec.covariates}
        for name, values in columns.items():
            known = list(filter(_is_known, values))
            if len(known) < len(values):
                self.ledger.notes.append(
                    f"The covariate {name} is missing for {len(values) - len(known)} of {len(values)} scans."
                )
            if len(set(known)) == 1 < len(values):
                self.ledger.notes.append(
                    f"The covariate {name} is always {known[0]}, so it explains nothing."
                )
        return {f"covariate_{name}": values for name, values in columns.items()}

    def outcome(self, column: str) -> list[float]:
        given = [match.score.value for match in self.matches]
        values = self._at_scan(given) if name_key(column) == "age" else given
        for match, value in zip(self.matches, values, strict=True):
            if math.isnan(value) and not math.isnan(match.score.value):
                raise InputError(
                    f"AGE is the age at baseline. The age at the scan {match.scan.id} needs EXAMDATE and "
                    f"EXAMDATE_bl in {match.score.place}. Fill them in, or leave the scan out."
                )
        return values

    def _age(self) -> list[float]:
        source = self._source(_AGE_COLUMNS)
        if source is None:
            return []
        table, column = source
        used = [rows[table] for rows in self.rows if table in rows]
        ages = self._gather(_AGE_COLUMNS, _ages, math.nan)
        cells, numbers = table.cells(column), _capped_numbers(table, column)
        if odd := [index for index in used if numbers[index] is None or (numbers[index] or 0) >= _OLDEST]:
            self.ledger.notes.append(
                f"{count(len(odd), 'age')} could not be read as years: "
                f"{table.where(odd[0], column)} is '{cells[odd[0]]}'."
            )
        if len(set(used)) < len(used):
            self.ledger.notes.append(f"{table.name} gives one {column} for several scans of a person.")
        return self._at_scan(ages) if name_key(column) == "age" else ages

    def _at_scan(self, ages: list[float]) -> list[float]:
        """Ages at the scan. Only ADNIMERGE needs converting: it gives the age at baseline on every row."""
        baseline, visit = self.table.find("EXAMDATE_bl"), self.table.find("EXAMDATE")
        if not (baseline and visit and self.table.find("AGE")):
            return ages
        starts, visits = (read_days(self.table, column, self.spec.date_order) for column in (baseline, visit))
        result = []
        for match, age in zip(self.matches, ages, strict=True):
            start, day = starts[match.score.index], match.scan.day or visits[match.score.index]
            result.append(round(age + (day - start) / _DAYS_A_YEAR, 2) if start and day else math.nan)
        return result

    def _source(self, names: Sequence[str]) -> tuple[Table, str] | None:
        """The first table with such a column, passing over one in which it is empty."""
        found = [(table, column) for table in self.tables if (column := table.find(*names))]
        filled = (pair for pair in found if not all(map(is_missing_or_code, pair[0].cells(pair[1]))))
        return next(filled, found[0] if found else None)

    def _gather(
        self, names: Sequence[str], read: Callable[[Table, str], list[Any]], missing: Any
    ) -> list[Any]:
        if not (source := self._source(names)):
            return [missing] * len(self.rows)
        table, values = source[0], read(*source)
        return [values[rows[table]] if table in rows else missing for rows in self.rows]

    def _require(self, name: str, setting: str) -> tuple[Table, str]:
        if source := self._source([name]):
            return source
        raise missing_column(name, setting, self.tables)

    def site(self) -> list[str]:
        if self.spec.site_column:
            self._require(self.spec.site_column, "cohort.site_column")
            return self._gather([self.spec.site_column], _labels, "")
        if self.spec.layout == "adni":
            return [match.scan.person[:3] for match in self.matches]
        return self._gather(["site"], _labels, "")

    def _sex(self) -> list[str]:
        labels = self._gather(_SEX_COLUMNS, _sexes, "")
        if others := sorted(set(labels) - {"", "female", "male"}):
            self.ledger.notes.append(
                f"Sex is given as {some(others)} for some scans. The cohort's description counts only "
                "female and male, written as words or as F and M."
            )
        return ["" if label in others else label for label in labels]

    def _covariate(self, name: str) -> list[Any]:
        table, column = self._require(name, "cohort.covariates")
        key = name_key(name)
        labels = self._gather([name], _sexes if key in map(name_key, _SEX_COLUMNS) else _labels, "")
        if (
            key in _LABEL_KEYS
            or key == name_key(self.spec.site_column or "")
            or {"female", "male"} & set(labels)
        ):
            return labels
        is_age = key in map(name_key, _AGE_COLUMNS)
        read = _capped_numbers if is_age else read_numbers
        # The whole column says what kind it is, so the answer does not depend on which scans matched.
        everyone = [number for number in read(table, column) if _is_known(number)]
        if everyone.count(None) > len(everyone) / 2:
            return labels
        numbers = self._gather([name], read, math.nan)
        if None in numbers:
            index = self.rows[numbers.index(None)][table]
            raise InputError(
                f"{table.where(index, column)} is '{table.cells(column)[index]}', but the covariate is "
                "mostly numbers. Write a number there, or leave the cell empty."
            )
        numbers = self._without_codes(name, numbers, {number for number in everyone if number is not None})
        return self._at_scan(numbers) if key == "age" else numbers

    def _without_codes(self, name: str, numbers: list[float], values: set[float]) -> list[float]:
        """Blank -1 and -4, unless the column's `values` hold other negatives or are a -1/0/1 coding."""
        codes = set(numbers).intersection(MISSING_CODES)
        if not codes or any(value < 0 for value in values.difference(MISSING_CODES)):
            return numbers
        spelled = some(f"{code:g}" for code in sorted(codes))
        if values <= {-1, 0, 1} and self.spec.layout != "adni":
            self.ledger.notes.append(
                f"In the covariate {name}, {spelled} was taken as a value, not as missing."
            )
            return numbers
        scans = count(sum(number in codes for number in numbers), "scan")
        self.ledger.notes.append(f"In the covariate {name}, {spelled} was taken as missing ({scans}).")
        return [math.nan if number in codes else number for number in numbers]


def _is_known(value: object) -> bool:
    return value != "" and not (isinstance(value, float) and math.isnan(value))


def _labels(table: Table, column: str) -> list[str]:
    """The cells as text. Those that differ only in letter case take the first one's spelling."""
    spelling: dict[str, str] = {}
    cells = table.cells(column)
    signs = ("-", "\N{EN DASH}") if "+" in cells else ()  # a dash then means negative, not missing
    return [
        "" if is_missing_or_code(cell) and cell not in signs else spelling.setdefault(cell.casefold(), cell)
        for cell in cells
    ]


def _sexes(table: Table, column: str) -> list[str]:
    words = _SEXES | _ADNI_SEXES if name_key(column) == "ptgender" else _SEXES
    return [
        words.get(unicodedata.normalize("NFKC", label).casefold().rstrip("."), label)
        for label in _labels(table, column)
    ]


def _capped_numbers(table: Table, column: str) -> list[float | None]:
    """Numbers, with the 89+ that hides the oldest ages read as 89."""
    return [
        float(capped[1]) if number is None and (capped := _CAPPED_AGE.fullmatch(cell)) else number
        for cell, number in zip(table.cells(column), read_numbers(table, column), strict=True)
    ]


def _ages(table: Table, column: str) -> list[float]:
    return [
        age if age is not None and 0 <= age < _OLDEST else math.nan for age in _capped_numbers(table, column)
    ]
