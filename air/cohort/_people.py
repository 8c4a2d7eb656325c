"""Who each scan belongs to. Taking one person for two would put them on both sides of a fold."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from air.cohort._numbers import is_missing
from air.cohort._records import Ledger, Match, Scan, grouped
from air.cohort._spec import CohortSpec
from air.cohort._table import Table
from air.errors import InputError

PTID = r"(?<!\d)\d{3}_S_\d{4,}"
_KNOWN_PEOPLE = (r"OAS\d_?\d+", PTID, r"sub-[A-Za-z0-9+]+(?=[_/]|$)")
_VISIT_WORDS = (
    r"(?:mri?|ses|sess|session|visit|v|tp|timepoint|time|t|scan|run|rep|wave|fu|m|month|y|year|d|day)[-_]?\d+"
    r"|bl|baseline|follow[-_]?up\d*|fu|pre|post|test|retest|rescan|repeat"
)
_VISIT_SUFFIXES = (
    rf"(?i)^(.+?)(?:[-_. ](?:{_VISIT_WORDS})(?:[-_. ].*)?)?$",
    r"^(.+?)(?:[-_. ](?:\d{4}-?\d\d-?\d\d|\d\d?|[A-Za-z]))?$",
    r"^(.*\d)[A-Za-z]?$",
)
_PERSON_WORDS = ("person", "subject", "subj", "participant", "patient")
_PERSON_COLUMNS = ("PTID", "RID", "OASISID", *_PERSON_WORDS, *(f"{word}_id" for word in _PERSON_WORDS))


def person_in(id_: str, pattern: str) -> str:
    """The part of an id that the pattern's first group, or else the whole pattern, matches."""
    found = re.search(pattern, id_)
    if found and (person := found[1 if found.re.groups else 0]):
        return person
    raise InputError(
        f"cohort.person_pattern '{pattern}' finds no person in the id '{id_}'. "
        "Widen the pattern, or leave the scan out with cohort.exclude."
    )


def assign_people(matches: Sequence[Match], table: Table, spec: CohortSpec) -> None:
    """Apply person_column or person_pattern to the people that the scans' names gave."""
    if spec.person_column:
        column = table.require(spec.person_column, "cohort.person_column")
        for match in matches:
            match.scan.person = _person_from_table(match, table, column)
    elif spec.person_pattern:
        for match in matches:
            match.scan.person = person_in(match.scan.person, spec.person_pattern)


def _person_from_table(match: Match, table: Table, column: str) -> str:
    cells = table.cells(column)
    person = cells[match.score.index]
    if person != "NA" and is_missing(person):
        raise InputError(
            f"{table.where(match.score.index, column)} names no person for the scan {match.scan.id}. "
            "Fill it in, or leave the scan out with cohort.exclude."
        )
    for rival in match.claims:
        if cells[rival.index] != person:
            raise InputError(
                f"The scan {match.scan.id} is given to two people: {table.where(match.score.index, column)} "
                f"is '{person}', but {rival.place} has '{cells[rival.index]}'. Correct one of the rows."
            )
    return person


def check_for_repeats(matches: Sequence[Match], table: Table, spec: CohortSpec, ledger: Ledger) -> None:
    """Stop if scans that count as different people look like one, unless the user has said who is who."""
    for scans, evidence, setting in _suspects(matches, table):
        first = scans[0]
        if other := next((scan for scan in scans if scan.person != first.person), None):
            doubt = f"The scans {first.id} and {other.id} count as two people but look like one: {evidence}."
            if spec.person_pattern or spec.person_column:
                ledger.notes.append(f"{doubt} If they are one person, set {setting}.")
                return
            raise InputError(
                f"{doubt} A person on both sides of a fold inflates the results. "
                f"Under cohort, set {setting}. "
                "If every scan is of a different person, set person_pattern: '.+'."
            )


def _suspects(matches: Sequence[Match], table: Table) -> Iterator[tuple[list[Scan], str, str]]:
    """Groups of scans that may be one person, each with the evidence and the setting that says so."""
    for column in filter(None, map(table.find, _PERSON_COLUMNS)):
        cells = table.cells(column)
        for value, group in grouped(matches, lambda match: cells[match.score.index]).items():  # noqa: B023
            if len(group) > 1 and not is_missing(value):
                yield (
                    [match.scan for match in group],
                    f"both have {column} {value}",
                    f"person_column: {column}",
                )
    scans = [match.scan for match in matches]
    for pattern in _KNOWN_PEOPLE:
        for value, twins in _sharing(pattern, scans, [scan.id for scan in scans]).items():
            yield twins, f"both ids hold {value}", f"person_pattern: '{pattern}'"
        in_paths = _sharing(pattern, scans, [scan.path for scan in scans])
        for value, twins in in_paths.items() if len(in_paths) > 1 else ():
            yield twins, f"both paths hold {value}", "person_column to a column that names the person"
    for pattern in _VISIT_SUFFIXES:
        groups = _sharing(pattern, scans, [scan.id for scan in scans])
        # A few stems with many scans each are sites or diagnoses (AD_01, AD_02, ...), not people.
        if groups and max(map(len, groups.values())) <= len(groups):
            for value, twins in groups.items():
                yield (
                    twins,
                    f"both ids start with {value}",
                    f"person_pattern: '{_suggestion(twins, pattern)}'",
                )


def _sharing(pattern: str, scans: Sequence[Scan], texts: Sequence[str]) -> dict[str, list[Scan]]:
    groups: dict[str, list[Scan]] = {}
    for scan, found in zip(scans, map(re.compile(pattern).search, texts), strict=True):
        if found:
            groups.setdefault(found[found.re.groups], []).append(scan)
    return groups


def _suggestion(twins: Sequence[Scan], pattern: str) -> str:
    """A short pattern in the shape of this person's name, such as ^P\\d+."""
    return "^" + re.sub(r"\d+", r"\\d+", re.escape(person_in(twins[0].id, pattern)))
