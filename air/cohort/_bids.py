"""``layout: bids``: raw data or a derivative, with scores by session, by date or by person."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence

from air.cohort._adni_collection import parse_ptid
from air.cohort._bids_scans import PREFERENCES, find_scans, session_key, session_order
from air.cohort._bids_tables import (
    DATE_COLUMNS,
    ID_COLUMNS,
    SESSION_COLUMNS,
    Dataset,
    date_from_scans_files,
    date_from_sessions,
    link_rows,
    open_dataset,
    score_table,
    subject_of,
)
from air.cohort._dates import read_days
from air.cohort._ids import check_overlap, near_misses, note_near_misses, usable_scans
from air.cohort._numbers import is_missing, read_numbers
from air.cohort._paths import existing_folder
from air.cohort._people import assign_people, person_in
from air.cohort._records import Ledger, Match, Scan, Score, Scores, grouped
from air.cohort._scores import is_baseline, read_scores
from air.cohort._spec import CohortSpec
from air.cohort._table import Table
from air.cohort._visits import choose, first_visits, one_scan_per_score, pair_by_day
from air.cohort._words import count, some
from air.errors import InputError


def match_bids(spec: CohortSpec, ledger: Ledger) -> tuple[list[Match], Scores]:
    images = existing_folder(spec.images, "cohort.images")
    found = find_scans(images, spec, ledger)
    scans = usable_scans(found, spec.exclude, ledger)
    dataset = open_dataset(images, spec, ledger)
    table = score_table(dataset, spec, ledger)
    link_rows(found, dataset, table, ledger)
    date_from_sessions(found, dataset.sessions, spec.date_order)
    for own in grouped(found, lambda scan: scan.person).values():
        if len({scan.session for scan in own}) > 1:  # their order matters
            date_from_scans_files(own, dataset.root, spec.date_order, ledger)
    scores = _read_scores(table, spec, scans, found, ledger)

    matches = _pair(scans, found, scores, dataset, spec, ledger)
    assign_people(matches, table, spec, ledger)
    if spec.visits == "first":
        order = session_order([match.scan for match in matches])
        matches = first_visits(matches, order.__getitem__, ledger)
    ledger.drop_other_scores(scores, matches, _no_scan)
    return matches, scores


def _no_scan(score: Score) -> str:
    return f"No scan of {score.id} goes with {f'ses-{score.session}' if score.session else 'this row'}."


def _read_scores(
    table: Table, spec: CohortSpec, scans: Sequence[Scan], found: Sequence[Scan], ledger: Ledger
) -> Scores:
    """The scores, each with the subject that it is about."""
    column = table.find(*ID_COLUMNS) if not spec.id_column else None
    column = column or table.require(spec.id_column or ID_COLUMNS[0], "cohort.id_column")
    scores = read_scores(table, table.cells(column), spec.outcome, spec.outcome_range)
    subjects = {scan.person for scan in found}
    for score in scores.rows:
        score.person = subject_of(score.id)
        if parse_ptid(score.id) and (plain := "sub-" + score.id.replace("_", "")) in subjects:
            score.person = plain
    if spec.person_pattern and subjects.isdisjoint(score.person for score in scores.rows):
        _through_pattern(scores, scans, spec.person_pattern)
    listed = {score.person for score in scores.rows}
    way_out = "Correct the table, or set cohort.person_pattern to the part of a subject's name that it has."
    labels = [{name.removeprefix("sub-") for name in names} for names in (subjects, listed)]
    check_overlap(labels[0], labels[1], f"{table.name}, column {column}", way_out, "subject")
    note_near_misses(near_misses(subjects, listed), ledger)
    return scores


def _through_pattern(scores: Scores, scans: Sequence[Scan], pattern: str) -> None:
    """Join a table that has only the part of each subject's name that person_pattern picks out."""
    subjects = grouped(sorted({scan.person for scan in scans}), lambda subject: person_in(subject, pattern))
    for score in scores.rows:
        first, *others = subjects.get(score.id, [score.person])
        if others:
            raise InputError(
                f"{score.place}: '{score.id}' fits {first} and {others[0]}. Write the whole name."
            )
        score.person = first


def _pair(
    scans: Sequence[Scan],
    found: Sequence[Scan],
    scores: Scores,
    dataset: Dataset,
    spec: CohortSpec,
    ledger: Ledger,
) -> list[Match]:
    """One scan for each session that has a score, joined by the most exact thing that the table states."""
    table = scores.table
    if column := _session_column(table, scans):
        for score, cell in zip(scores.rows, table.cells(column), strict=True):
            score.session = "" if is_missing(cell) else session_key(cell)
        matches = _by_label(scans, scores, ledger, by_session=True)
        if loose := [match.scan.id for match in matches if match.score.session and not match.scan.session]:
            ledger.notes.append(f"Scans of no session were given their subject's only score: {some(loose)}.")
        return matches
    if _count_days(scans, scores) or _set_dates(scans, scores, dataset, spec, ledger):
        matches = pair_by_day(scans, scores.rows, scores.outcome, spec.max_gap_days, ledger)
        return one_scan_per_score(matches, PREFERENCES, ledger)
    if is_baseline(scores.outcome):
        scans = _baseline_only(scans, found, scores.outcome, ledger)
    matches = _by_label(scans, scores, ledger, by_session=False)
    if several := sum(len(group) > 1 for group in grouped(matches, lambda match: match.score).values()):
        given = "the first session" if spec.visits == "first" else "every session"
        ledger.notes.append(
            f"{table.name} does not say which session a score is from. For the "
            f"{count(several, 'person', 'people')} with several sessions, it was given to {given}."
        )
    return matches


def _session_column(table: Table, scans: Sequence[Scan]) -> str | None:
    sessions = {session_key(scan.session) for scan in scans} - {""}
    if column := table.find(*SESSION_COLUMNS):
        if sessions and all(scan.session for scan in scans):
            labels = set(map(session_key, table.cells(column)))
            check_overlap(
                sessions,
                labels,
                f"{table.name}, column {column}",
                "Use the labels of the ses-* folders.",
                "session",
            )
        return column
    column = table.find("visit", "visit_id")
    return column if column and sessions.intersection(map(session_key, table.cells(column))) else None


def _count_days(scans: Sequence[Scan], scores: Scores) -> bool:
    """OASIS-3 has no dates: sessions (ses-d0210) and scores (days_to_visit) count days from entry."""
    column = scores.table.find("days_to_visit")
    labels = [re.fullmatch(r"d(\d+)", scan.session) for scan in scans]
    if not column or not any(labels):
        return False
    for scan, label in zip(scans, labels, strict=True):
        scan.day = int(label[1]) if label else None
    for score, days in zip(scores.rows, read_numbers(scores.table, column), strict=True):
        score.day = None if days is None or math.isnan(days) else round(days)
    return True


def _set_dates(
    scans: Sequence[Scan], scores: Scores, dataset: Dataset, spec: CohortSpec, ledger: Ledger
) -> bool:
    """Date the scores, if both they and the scans have dates."""
    if not (column := scores.table.find(*DATE_COLUMNS)):
        return False
    date_from_scans_files(scans, dataset.root, spec.date_order, ledger)
    if all(scan.day is None for scan in scans):
        people = grouped((score for score in scores.rows if not score.problem), lambda score: score.person)
        if any(len(people.get(scan.person, ())) > 1 for scan in scans):
            raise InputError(
                f"{scores.table.name} has several dated scores for one person, but no scan has an acq_time "
                "in a sessions.tsv or scans.tsv file. Add a session_id column to the table."
            )
        return False
    for score, day in zip(scores.rows, read_days(scores.table, column, spec.date_order), strict=True):
        score.day = day
    return True


def _baseline_only(scans: Sequence[Scan], found: Sequence[Scan], outcome: str, ledger: Ledger) -> list[Scan]:
    """The scans of each person's first session, even if the user excluded all of those."""
    order = session_order(found)
    people = grouped(found, lambda scan: scan.person)
    first = {person: min(own, key=order.__getitem__).session for person, own in people.items()}
    for scan in scans:
        if scan.session != first[scan.person]:
            ledger.drop(scan, "no score", f"{outcome} is from the first session, ses-{first[scan.person]}.")
    return [scan for scan in scans if scan.session == first[scan.person]]


def _by_label(scans: Sequence[Scan], scores: Scores, ledger: Ledger, by_session: bool) -> list[Match]:
    """Join by subject and session. A scan of no session (fMRIPrep's average) fits any of its subject's."""
    rows = grouped(scores.rows, lambda score: score.person)
    matches = []
    for (person, session), visit in grouped(
        scans, lambda scan: (scan.person, session_key(scan.session))
    ).items():
        exact = by_session and session
        own = [score for score in rows.get(person, ()) if not exact or score.session == session]
        if claims := [score for score in own if not score.problem]:
            matches.append(choose([Match(scan, claims) for scan in visit], PREFERENCES, ledger))
            continue
        absent = f"There is no row for {person}{f', ses-{session}' if exact else ''} in {scores.table.name}."
        for scan in visit:
            ledger.drop(scan, "no score", next((s.problem.reason for s in own if s.problem), absent))
    return matches
