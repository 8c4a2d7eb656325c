"""Rows, columns and scans that belong to another visit, or are another kind of scan."""

import pytest

from tests.cohort.builders import adni, adni_scan, bids, causes, files, outcomes, refused, t1, tsv, write


def test_another_instruments_date_is_no_other_visit():
    table = (
        "record_id,redcap_repeat_instrument,redcap_repeat_instance,consent_date,patient,age,mmse_date,mmse\n"
        "a,,,2020-01-01,p1,70,,\na,cog,1,,,,2020-02-01,28\nb,,,2020-01-05,p2,71,,\nb,cog,1,,,,2020-02-03,22\n"
    )
    scans = files(table, "ab", id_column="record_id", person_column="patient").scans
    assert scans[["person", "age", "outcome"]].to_numpy().tolist() == [["p1", 70, 28], ["p2", 71, 22]]


@pytest.mark.parametrize("name", ["Repeat Instance", "time", "Month", "NACCVNUM", "VISITYR"])
def test_a_scan_takes_no_score_from_another_time(name):
    table = f"ID,{name},MMSE\na,1,\na,2,25\nb,1,22\n"
    with refused("different visits", name, "cohort.select"):
        files(table, "ab")
    assert outcomes(files(table, "ab", select={name: [1]})) == {"b": 22}


def wide(first, second):
    t1("sub-01_ses-01_T1w")
    t1("sub-01_ses-02_T1w")
    return {"table": write("wide.csv", f"participant_id,{first},{second}\nsub-01,28,25\n"), "outcome": second}


@pytest.mark.parametrize("names", [("MMSE", "MMSE_2"), ("MMSE (visit 1)", "MMSE (visit 2)")])
def test_a_later_visits_column_goes_to_its_session(names):
    assert outcomes(bids(**wide(*names))) == {"sub-01_ses-02_T1w": 25}


@pytest.mark.parametrize("names", [("MMSE_pre", "MMSE_post"), ("MMSE_12m", "MMSE_24m")])
def test_a_later_visits_column_does_not_go_to_the_first_session(names):
    with refused(names[1], "cohort.entities"):
        bids(**wide(*names))


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        ("Sag_T1_C-Spine", "not a T1"),
        ("T1_map", "not a T1"),
        ("Axial_T1_SE", "repeat scan"),
        ("MPRAGE_POST_GAD", "repeat scan"),
        ("MPRAGE_CS4", "repeat scan"),
        ("Spatially_Normalized__Masked_and_N3_corrected_T1_image", "repeat scan"),
    ],
)
def test_the_protocols_t1_wins_over_a_lower_number(other, cause):
    adni_scan("999_S_9001", "2007-03-05", 1, other)
    adni_scan("999_S_9001", "2007-03-05", 2, "Accelerated_Sagittal_MPRAGE")
    cohort = adni("PTID,EXAMDATE,MMSE\n999_S_9001,2007-03-05,28\n")
    assert (outcomes(cohort), causes(cohort)) == ({"999_S_9001_I2": 28}, {"999_S_9001_I1": cause})


@pytest.mark.parametrize("acq", ["headneck", "BrainCord", "bodycoil"])
def test_a_head_is_used_whatever_else_its_name_says(acq):
    t1(f"sub-01_acq-{acq}_run-01_T1w")
    tsv("bids/participants.tsv", "participant_id MMSE", "sub-01 28")
    assert list(bids(entities={"run": "1"}).scans["outcome"]) == [28]
