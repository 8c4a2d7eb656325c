"""Numbers that are not measurements, and columns from which only a false result could come."""

import json
from math import nan

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.cohort.builders import bids, causes, noted, people, refused, t1, tsv, write

AGES = [61, 62, 64, 67, 70, 71, 75, 78, 80]
SCHOOLING = [8, 9, 12, 12, 13, 16, 16, 18, 20]
Z_SCORES = [-2.1, -1.3, -0.6, -0.2, 0.1, 0.4, 0.9, 1.5, 2.2]
SKEWED = [2, 3, 5, 8, 12, 20, 41, 130, 310]
CODES = [
    ("age", AGES, [-99, -99, -99]),
    ("age", AGES, [999]),
    ("age", AGES, [840, 0]),
    ("age", [19, 22, 25, 28, 31], [99]),
    *(("educ", SCHOOLING, [code]) for code in (-9, -4, -1, -7, 88, 99, 888, 9999, 99.9, -999)),
    ("educ", SCHOOLING, [77, 88, 99, -4]),
    ("z", Z_SCORES, [-9]),
    ("z", Z_SCORES, [-99, 99]),
    ("CDR", [0, 0, 0.5, 0.5, 1, 2, 3], [-1, 9]),
    ("ADAS", [0, 4, 9, 15, 22, 38, 55], [99, 99, 99, -1]),
    ("tau", SKEWED, [9999]),
    ("hippocampus", [4100, 5900, 7000, 7800, 9600], [999]),
    ("change", [-3, 0, 1, 4, 6], [-99]),
    ("change", [-2, -1, 0, 0, 1, 2], [-9, -9, -9]),
    ("decline", [0, 0, 1, 1, 0, 1], [-9]),
    ("GDS", [0, 0, 1, 1, 2, 3, 5, 11], [-7, -8, -9]),
    ("ABETA", [210, 480, 650, 900, 1300, 1700], [-1, -2, -3]),
    ("educ", SCHOOLING, [-1000, -32768]),
    ("age_at_mri", AGES, [0, 840, -10]),
]
REAL = [
    ("age", [88, 89, 90, 91, 92, 99]),
    ("age", [*AGES, 99]),
    ("age", [19, 22, 25, 28, 31, 77]),
    ("tau", [*SKEWED, 888]),
    ("z", [*Z_SCORES, -1, -4]),
    ("change", [-9, -4, -3, -2, -1, 0, 0, 1, 2, 5]),
    ("MMSE_chg", [-9, -1, 0, 0, 1, 1, 2]),
    ("MMSE_change", [-7, 0, 0, 1, 2, 3]),
    ("dMMSE", [-4, -1, 0, 0, 1, 2]),
    ("memory", [-6, -5, -3, -2, -2, -1, 0, 0, 0]),
    ("CGIC", [-3, -2, 0, 0, 1]),
    ("zMem", [-1, 0.2, 0.4, 0.9, 1.5]),
    ("age_gap", [-12.5, -4, -1, 0, 3, 8.5]),
    ("gain", [-4, -1, 3, 5, 6, 8, 11]),
    ("CDR", [0, 0, 0, 0, 0.5, 0.5, 3]),
    ("percent", [40, 55, 63, 77, 88, 95, 99]),
    ("eTIV", [999, 1147, 1344, 1454, 1588, 1737]),
]


@pytest.mark.parametrize(("name", "real", "codes"), CODES)
def test_a_code_is_missing_in_a_covariate_and_in_the_outcome(name, real, codes):
    cohort = people({name: real + codes}, covariates=[name])
    assert_array_equal(cohort.scans[f"covariate_{name}"], real + [nan] * len(codes))
    (told,) = cohort.assumptions
    assert told.startswith(f"In {name}, ")
    assert all(f"{code:g}" in told for code in codes)

    cohort = people({name: real + codes}, outcome=name)
    assert list(cohort.scans["outcome"]) == real
    assert list(causes(cohort, "score").values()) == ["missing score"] * len(codes)
    assert "was taken as missing" in cohort.assumptions[0]


@pytest.mark.parametrize(("name", "values"), REAL)
def test_a_real_value_stays(name, values):
    assert list(people({name: values}, covariates=[name]).scans[f"covariate_{name}"]) == values
    assert list(people({name: values}, outcome=name).scans["outcome"]) == values


def test_a_code_that_may_be_real_is_kept_and_told():
    cohort = people({"shift": [0, 0, 1, 1, 2, 3, -1]}, outcome="shift")
    assert cohort.scans["outcome"].min() == -1
    assert cohort.assumptions == ["In shift, -1 may be a code for missing, but was taken as real."]


@pytest.mark.parametrize(
    ("values", "doubtful"),
    [
        ([0, 0, 1, 1, 2, 3, 5, 11, -1, -3], "-3, -1"),
        ([1, 2, 3, 4, 5, 8, 9], "8, 9"),
        ([*SCHOOLING, -818, -121, 1000], "-818, -121, 1000"),
    ],
)
def test_no_value_that_may_be_a_code_is_kept_in_silence(values, doubtful):
    cohort = people({"x": values}, covariates=["x"])
    assert list(cohort.scans["covariate_x"]) == values
    assert cohort.assumptions == [f"In x, {doubtful} may be a code for missing, but was taken as real."]


def test_several_codes_outside_the_outcomes_range_are_missing():
    cohort = people({"MMSE": [28, 27, 24, 20, 88, 95, 96, 97]})
    assert list(cohort.scans["outcome"]) == [28, 27, 24, 20]
    assert set(causes(cohort, "score").values()) == {"missing score"}


def test_cohort_missing_names_other_codes_or_says_that_there_are_none():
    table = {"educ": [*SCHOOLING, "0,0", 99], "hand": ["L", "R"] * 5 + ["Refused"]}
    scans = people(table, covariates=["educ", "hand"], missing={"EDUC": [0], "hand": "refused"}).scans
    assert_array_equal(scans["covariate_educ"], [*SCHOOLING, nan, nan])
    assert set(scans["covariate_hand"]) == {"L", "R", ""}
    assert people(table, covariates=["educ"], missing={"educ": []}).scans["covariate_educ"].max() == 99
    assert len(people(table, outcome="educ", missing={"educ": [12]}).scans) == 8
    with refused("no column 'edu'", "cohort.missing", "Did you mean educ"):
        people(table, missing={"edu": [0]})


def test_a_code_among_words_is_missing():
    cohort = people({"hand": ["left", "right", -9, 999]}, covariates=["hand"])
    assert list(cohort.scans["covariate_hand"]) == ["left", "right", "", ""]


def test_a_capped_age_as_the_outcome():
    cohort = people({"age": [*AGES, "89+", ">89", "90 +"]}, outcome="age")
    assert list(cohort.scans["outcome"]) == [*AGES, 89, 89, 90]
    assert "such as 89+, were taken to be that bound (3 rows)" in cohort.assumptions[0]


@pytest.mark.parametrize("table", ["participants", "sessions"])
def test_a_sidecars_units_are_honoured(table):
    for subject, months in (("01", 18), ("02", 150)):
        t1(f"sub-{subject}_ses-1_T1w")
        if table == "sessions":
            tsv(f"bids/sub-{subject}/sub-{subject}_sessions.tsv", "session_id age", f"ses-1 {months}")
    tsv("bids/participants.tsv", "participant_id age", "sub-01 18", "sub-02 150")
    sidecar = write(f"bids/{table}.json", json.dumps({"age": {"Units": "month"}, "Version": 1}))
    cohort = bids(outcome="age")
    assert (list(cohort.scans["outcome"]), cohort.units) == ([18, 150], "months")
    assert_allclose(cohort.scans["age"], [1.5, 12.5])
    assert sidecar in cohort.tables
    write(sidecar, "{")
    assert bids(outcome="age").units is None
    assert noted(bids(outcome="age"), f"{table}.json cannot be read")


SCORES = [28, 17, 30, 22, 25, 29, 12, 26, 19, 27, 24, 21]


@pytest.mark.parametrize(
    ("name", "values", "message"),
    [
        ("Age", [f"{age}.5 y" for age in SCORES], "row 2, column Age is '28.5 y'"),
        ("weight", [f"{50 + score // 2}kg" for score in SCORES], "row 2, column weight is '64kg'"),
        ("total", SCORES, "total is a copy of the outcome, MMSE"),
        ("errors", [round((30 - score) / 0.3, 1) for score in SCORES], "errors is a copy of the outcome"),
        ("code", [f"X{score}q" for score in SCORES], "code is text with 12 different values among 12 people"),
        ("RID", [7 * at % 13 for at in range(12)], "RID is an id"),
        ("scan_id", [7 * at % 13 for at in range(12)], "scan_id is an id"),
    ],
)
@pytest.mark.parametrize("setting", ["covariates", "columns"])
def test_a_column_that_is_no_covariate_is_refused(name, values, message, setting):
    with refused(message):
        people({"MMSE": SCORES, name: values}, **{setting: [name]})


def test_a_close_correlate_and_a_few_labels_with_units_are_covariates():
    moca = np.add(SCORES, [1, -1, 0] * 4)
    scans = people(
        {"MMSE": SCORES, "MoCA": moca, "field": ["1.5T", "3T"] * 6}, covariates=["MoCA", "field"]
    ).scans
    assert list(scans["covariate_MoCA"]) == list(moca)
    assert set(scans["covariate_field"]) == {"1.5T", "3T"}


def test_a_covariate_that_is_the_diagnosis_in_other_words_is_refused():
    table = {"CDR": [0, 0.5, 1, 0] * 3, "group": ["well", "ill", "ill", "well"] * 3}
    with refused("group is a copy of the outcome, CDR"):
        people(table, outcome="CDR", cases=[0.5, 1], controls=[0], covariates=["group"])


def test_an_empty_site_column_is_refused():
    with refused("clinic (cohort.site_column) is empty for every scan"):
        people({"clinic": ["", "n/a", ""]}, site_column="clinic")


def test_an_outcome_with_one_case_is_refused():
    with refused("Only one person, P011, differs", "dementia"):
        people({"dementia": [0] * 11 + [1]}, outcome="dementia")


@pytest.mark.parametrize("other", ["1", "1.0", "0001"])
def test_one_person_spelled_in_two_ways_is_refused(other):
    with refused("column patient has both", "'001'", f"'{other}'"):
        people({"patient": ["001", other, "002"]}, person_column="patient")


def test_people_whose_names_only_share_digits_are_apart():
    assert people({"patient": ["1-11", "11-1", "10", "1"]}, person_column="patient").scans["person"].is_unique


@pytest.mark.parametrize(
    ("name", "labels", "code"),
    [
        ("site", ["1", "2", "3"], "-9"),
        ("site", ["1", "2", "99"], "-99.0"),
        ("site", ["1", "2", "3"], "999"),
        ("APOE", ["3/3", "3/4", "4/4"], "-9"),
        ("amyloid", ["+", "-", "+"], "99"),
        ("sex", ["male", "female", "male"], "9"),
    ],
)
def test_a_code_among_labels_is_missing_and_told(name, labels, code):
    table = {name: [*labels, *labels, code]}
    cohort = people(table, covariates=[name])
    assert list(cohort.scans[f"covariate_{name}"]) == [*labels, *labels, ""]
    assert f"In {name}, {float(code):g} was taken as missing (1 scan)." in cohort.assumptions
    assert people(table, covariates=[name], missing={name: []}).scans[f"covariate_{name}"].iloc[-1] == code


def test_a_label_that_a_selection_names_is_no_code():
    assert list(people({"arm": [-1, 1, -1, 1]}, select={"arm": [-1]}).scans["id"]) == ["P000", "P002"]


def test_one_number_is_one_label():
    scans = people({"site": ["1", "1.0", "2,0", "3"], "PTGENDER": ["1.0", "2.0", "2", "1"]}).scans
    assert list(scans["site"]) == ["1", "1", "2,0", "3"]
    assert list(scans["sex"]) == ["male", "female", "female", "male"]


def test_decades_of_age_are_categories():
    assert list(people({"age": ["60s", "70s"]}, covariates=["age"]).scans["covariate_age"]) == ["60s", "70s"]


def test_a_code_names_no_person():
    with refused("row 3, column patient names no person"):
        people({"patient": [3, -9, -9]}, person_column="patient")


def test_a_range_written_as_two_values_is_pointed_out():
    table, advice = {"Age": list(range(60, 72))}, "{Age: {min: LOW, max: HIGH}}"
    assert noted(people(table, select={"Age": [60, 70]}), advice)
    with refused(">=65", advice):
        people(table, select={"Age": ">=65"})
