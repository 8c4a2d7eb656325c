"""In every layout, each scan and each score row is used or left out, exactly once, and no join is wrong.

A score is the number of its row, so a match shows which row it came from.
"""

import contextlib
import tempfile
from datetime import date, timedelta
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from tests.cohort.builders import adni, adni_scan, bids, files, t1, tsv, write

PEOPLE = st.integers(1, 4)
VISITS = st.sampled_from(["first", "all"])
RANGE = {"outcome_range": [0, 100]}


def visits(when, kinds):
    """Scans as (person, when, kind, excluded), and scores as (person, when) -> (valid, written twice).

    Person 0 always has a scan and a score, so that there is a cohort.
    """
    scans = st.lists(
        st.tuples(PEOPLE, when, kinds, st.sampled_from([False] * 4 + [True])),
        max_size=14,
        unique_by=lambda scan: scan[:3],
    )
    scores = st.dictionaries(
        st.tuples(PEOPLE, when), st.tuples(st.sampled_from([True, True, False]), st.booleans()), max_size=12
    )
    return st.tuples(scans, scores)


def table_rows(scores):
    """(person, when, score or a missing code) for each row. A row written twice has the same score."""
    rows = [(0, 0, 0)]
    for number, ((person, when), (valid, twice)) in enumerate(scores.items(), start=1):
        rows += [(person, when, number if valid else -4)] * (1 + twice)
    return rows


@contextlib.contextmanager
def empty_folder():
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        yield


def check_accounts(cohort, paths, places):
    scans, scores = (cohort.excluded[cohort.excluded["kind"] == kind] for kind in ("scan", "score"))
    assert sorted([*cohort.scans["path"], *scans["path"]]) == sorted(paths)
    assert sorted([*cohort.scans["score_row"], *scores["score_row"]]) == sorted(places)
    assert len({*cohort.scans["id"], *scans["id"]}) == len(paths)
    assert cohort.scans["id"].is_monotonic_increasing
    assert all(cohort.excluded["reason"])
    assert not any(
        character.isdigit() for cause in set(cohort.excluded["cause"]) - {"not a T1"} for character in cause
    )


def places(name, rows):
    return [f"{name}, row {number}" for number in range(2, len(rows) + 2)]


@given(visits(st.integers(0, 2), st.just("")))
def test_files(drawn):
    scans, rows = [(0, 0, "", False), *drawn[0]], table_rows(drawn[1])
    ids = {f"P{person}_v{when}": excluded for person, when, _, excluded in scans}
    table = "ID,MMSE\n" + "".join(f"P{person}_v{when},{score}\n" for person, when, score in rows)
    with empty_folder():
        cohort = files(table, ids, person_pattern=r"P\d", exclude=[id_ for id_ in ids if ids[id_]], **RANGE)
    check_accounts(cohort, [f"scans/{id_}.nii.gz" for id_ in ids], places("scores.csv", rows))
    valid = {f"P{person}_v{when}": score for person, when, score in rows if score >= 0}
    expected = {id_: valid[id_] for id_ in ids if id_ in valid and not ids[id_]}
    assert dict(zip(cohort.scans["id"], cohort.scans["outcome"], strict=True)) == expected


@given(
    visits(
        st.sampled_from([0, 10, 20, 100, 180, 400]), st.sampled_from(["MPRAGE", "MPRAGE_REPEAT", "Localizer"])
    ),
    VISITS,
)
def test_adni(drawn, which):
    scans, rows = [(0, 0, "MPRAGE", False), *drawn[0]], table_rows(drawn[1])
    start = date(2007, 1, 1)
    table = "RID,VISDATE,MMSE\n" + "".join(f"{9000 + p},{start + timedelta(day)},{s}\n" for p, day, s in rows)
    by_id = {f"999_S_900{scan[0]}_I{image}": scan for image, scan in enumerate(scans)}
    with empty_folder():
        paths = [
            adni_scan(f"999_S_900{person}", start + timedelta(day), image, kind)
            for image, (person, day, kind, _) in enumerate(scans)
        ]
        cohort = adni(table, visits=which, exclude=[id_ for id_, scan in by_id.items() if scan[3]], **RANGE)
    check_accounts(cohort, paths, places("ADNIMERGE.csv", rows))

    nearest = {}
    for id_, (person, day, kind, excluded) in by_id.items():
        near = [(abs(d - day), d, s) for p, d, s in rows if p == person and s >= 0 and abs(d - day) <= 90]
        if near and not excluded and kind != "Localizer":
            nearest[id_] = min(near)[2]
    assert list(cohort.scans["outcome"]) == [nearest[id_] for id_ in cohort.scans["id"]]
    assert set(cohort.scans["person"]) == {id_[:10] for id_ in nearest}
    if which == "all":
        assert set(cohort.scans["outcome"]) == set(nearest.values())
    else:
        assert cohort.scans["person"].is_unique


@given(visits(st.integers(0, 2), st.sampled_from(["run-1", "run-2", "part-phase"])), VISITS, st.booleans())
def test_bids(drawn, which, in_sessions_files):
    scans, rows = [(0, 0, "run-1", False), *drawn[0]], table_rows(drawn[1])
    by_id = {f"sub-{scan[0]}_ses-{scan[1]}_{scan[2]}_T1w": scan for scan in scans}
    tables = {}
    for person, when, score in rows:
        name = f"sub-{person}/sub-{person}_sessions.tsv" if in_sessions_files else "phenotype/mmse.tsv"
        tables.setdefault(name, []).append(f"sub-{person} ses-{when} {score}")
    with empty_folder():
        paths = [t1(id_) for id_ in by_id]
        write("bids/participants.tsv", "participant_id\tsex\nsub-0\tF\n")
        for name, lines in tables.items():
            tsv(f"bids/{name}", "participant_id session_id MMSE", *lines)
        cohort = bids(visits=which, exclude=[id_ for id_, scan in by_id.items() if scan[3]], **RANGE)
    check_accounts(
        cohort, paths, [p for name, lines in tables.items() for p in places(Path(name).name, lines)]
    )

    valid = {(person, when): score for person, when, score in rows if score >= 0}
    expected = {}
    for id_, (person, when, kind, excluded) in sorted(by_id.items()):
        if (person, when) in valid and not excluded and kind != "part-phase":
            expected.setdefault((person, when) if which == "all" else person, (id_, valid[person, when]))
    assert list(zip(cohort.scans["id"], cohort.scans["outcome"], strict=True)) == list(expected.values())
