from pathlib import Path

import pytest

from tests.cohort.builders import (
    SCALED,
    adni,
    adni_scan,
    causes,
    column,
    dangling,
    noted,
    outcomes,
    refused,
    touch,
    write,
)

P, Q = "999_S_9001", "998_S_0042"
ONE_SCORE = f"PTID,EXAMDATE,MMSE\n{P},2007-03-05,28\n"
ADNIMERGE = (
    "RID,PTID,VISCODE,SITE,EXAMDATE,EXAMDATE_bl,DX_bl,DX,AGE,PTGENDER,ABETA,MMSE,MMSE_bl\n"
    f"9001,{P},m12,999,2008-03-10,2007-03-10,LMCI,Dementia,70.0,Male,>1700,22,28\n"
    f"9001,{P},bl,999,2007-03-10,2007-03-10,LMCI,MCI,70.0,Male,741.5,28,28\n"
    f"9001,{P},m03,999,2007-06-10,2007-03-10,LMCI,,70.0,Male,,,28\n"
    f"42,{Q},bl,998,2009-01-01,2009-01-01,CN,CN,81.5,Female,,30,30\n"
)
COLLECTION = (
    '"Image Data ID","Subject","Group","Sex","Age","Visit","Modality","Description","Type","Acq Date"\n'
    f'"I1","{P}","MCI","M","70","sc","MRI","MPR-R; GradWarp; N3; Scaled","Processed","3/05/2007"\n'
    f'"2","{P}","MCI","M","70","sc","MRI","MPR; ; N3; Scaled","Processed","3/05/2007"\n'
    f'"I3","{P}","MCI","M","70","bl","PET","Brain","Original","3/06/2007"\n'
)


def chosen(cohort):
    return [int(id_.rpartition("_I")[2]) for id_ in cohort.scans["id"]]


def test_a_download_with_adnimerge():
    path = adni_scan(P, "2007-03-05", 1, folder="S1")
    adni_scan(P, "2008-03-09", 2)
    adni_scan(Q, "2009-01-11", 3)
    cohort = adni(ADNIMERGE)
    assert cohort.scans.iloc[1].to_dict() == {
        "id": f"{P}_I1",
        "person": P,
        "path": path,
        "outcome": 28,
        "score_row": "ADNIMERGE.csv, row 3",
        "site": "999",
        "sex": "male",
        "age": 69.99,
        "diagnosis": "MCI",
        "scan_date": "2007-03-05",
        "description": SCALED,
        "gap_days": 5,
        "choice": "the only scan",
        "score_date": "2007-03-10",
        "visit": "bl",
    }
    assert causes(cohort) == {f"{P}_I2": "later visit"}
    assert causes(cohort, "score") == {2: "later visit", 4: "missing score"}


def test_all_visits_keep_one_person_and_the_age_at_each_scan():
    adni_scan(P, "2007-03-10", 1)
    adni_scan(P, "2008-03-09", 2)
    scans = adni(ADNIMERGE, visits="all", covariates=["AGE"]).scans
    assert list(scans["person"]) == [P, P]
    assert list(scans["outcome"]) == [28, 22]
    assert list(scans["diagnosis"]) == ["MCI", "Dementia"]
    assert list(scans["age"]) == list(scans["covariate_AGE"]) == [70, 71]
    r_export = ADNIMERGE.replace("_bl", ".bl")
    assert list(adni(r_export, visits="all", outcome="AGE").scans["outcome"]) == [70, 71]


def test_a_baseline_column_is_not_given_to_a_later_scan():
    adni_scan(P, "2008-03-09", 1)
    adni_scan(Q, "2009-01-11", 2)
    cohort = adni(ADNIMERGE, outcome="MMSE_bl")
    assert (outcomes(cohort), causes(cohort)) == ({f"{Q}_I2": 30}, {f"{P}_I1": "no score near in time"})


def test_the_mmse_table_is_joined_by_rid_and_visdate():
    """ID numbers the records, MMDATE is a test item, USERDATE is data entry, and an RID can exceed 9999."""
    adni_scan("997_S_10042", "2024-01-20", 1, "Accelerated_Sagittal_MPRAGE__MSV21_")
    adni_scan(Q, "2011-05-20", 2)
    cohort = adni(
        "Phase,ID,RID,SITEID,VISCODE,VISCODE2,USERDATE,VISDATE,MMDATE,MMSCORE\n"
        "ADNI4,42,10042,7,4_sc,sc,2025-01-01,2024-01-02,1,25\n"
        "ADNI2,10042,42,8,v01,sc,2012-01-01,2011-05-01,0,29\n"
        "ADNI2,3,42,8,v03,bl,2011-05-20,2011-05-20,-1,-1\n"
        "ADNI2,4,42,8,v06,m12,2011-05-20,-4,1,20\n"
        "ADNI1,5,77,8,f,f,2006-01-01,2006-01-01,1,18\n"
    )
    assert outcomes(cohort) == {"997_S_10042_I1": 25, f"{Q}_I2": 29}
    assert list(cohort.scans["visit"]) == ["sc", "sc"]
    assert causes(cohort, "score") == {4: "missing score", 5: "no date", 6: "no scan"}


@pytest.mark.parametrize("rid", ["09001", "9001.0", '"9,001"', "9.001", "9.001E+03"])
def test_an_rid_that_a_spreadsheet_reformatted(rid):
    adni_scan(P, "2007-03-05", 1)
    adni_scan("999_S_9000", "2007-03-05", 2)
    cohort = adni(f"RID,EXAMDATE,MMSE\n{rid},2007-03-05,28\n9.00E+03,2007-03-05,20\n")
    assert (outcomes(cohort), causes(cohort, "score")) == ({f"{P}_I1": 28}, {3: "no id"})


def test_the_date_is_the_folder_and_not_the_stamp_in_the_name():
    adni_scan(P, "2007-03-05", 1, root="2009-11-11/ADNI")
    assert outcomes(adni(ONE_SCORE + f"{P},2009-11-11,15\n", images="2009-11-11")) == {f"{P}_I1": 28}


def test_the_gap_limit_is_inclusive():
    adni_scan(P, "2007-06-03", 1)
    adni_scan(P, "2006-12-04", 2)
    cohort = adni(ONE_SCORE)
    assert (column(cohort, "gap_days"), causes(cohort)) == (
        {f"{P}_I1": -90},
        {f"{P}_I2": "no score near in time"},
    )
    with refused("90 days away", "max_gap_days is 89"):
        adni(ONE_SCORE, max_gap_days=89)


def test_of_two_equally_near_scores_the_earlier_is_taken():
    adni_scan(P, "2007-03-10", 1)
    assert outcomes(adni(f"PTID,EXAMDATE,MMSE\n{P},2007-03-15,20\n{P},2007-03-05,28\n")) == {f"{P}_I1": 28}


def test_a_score_serves_one_visit():
    adni_scan(P, "2007-03-01", 1, "MP-RAGE_REPEAT")
    adni_scan(P, "2007-05-25", 2)
    assert causes(adni(ONE_SCORE, visits="all")) == {f"{P}_I2": "score taken by a nearer scan"}


@pytest.mark.parametrize(
    ("preferred", "other", "why"),
    [
        ("MPRAGE", "MPRAGE_Repeat", "is not a repeat"),
        ("MP-RAGE", "MPR-R__GradWarp__N3__Scaled", "is not a repeat"),
        (SCALED, SCALED + "_2", "stage"),
        ("MPR____N3__Scaled", "MPR__GradWarp__B1_Correction__N3", "stage"),
        ("MT1__GradWarp__N3m", "MPRAGE", "stage"),
        ("MPR__GradWarp__B1_Correction", "MPR__GradWarp", "stage"),
        ("Accelerated_Sagittal_MPRAGE", "Accelerated_Sagittal_MPRAGE_ND", "distortion"),
        ("Sag_IR-FSPGR", "Accelerated_Sag_IR-FSPGR", "not accelerated"),
        ("MPRAGE", "MPRAGE_GRAPPA2", "not accelerated"),
    ],
)
def test_the_choice_among_scans_of_one_visit_is_recorded(preferred, other, why):
    adni_scan(P, "2007-03-05", 1, other)
    adni_scan(P, "2007-03-05", 2, preferred)
    cohort = adni(ONE_SCORE)
    assert (chosen(cohort), causes(cohort)) == ([2], {f"{P}_I1": "repeat scan"})
    assert why in cohort.scans["choice"][0]
    assert why in cohort.excluded["reason"][0]


def test_among_equals_the_lowest_series_wins():
    adni_scan(P, "2007-03-05", 1, series=100)
    adni_scan(P, "2007-03-05", 2, series=99)
    assert chosen(adni(ONE_SCORE)) == [2]


def test_excluding_a_scan_lets_its_repeat_in_but_not_its_copy():
    adni_scan(P, "2007-03-05", 1, "MPRAGE")
    adni_scan(P, "2007-03-05", 1, "MPRAGE", extension=".nii.gz")
    adni_scan(P, "2007-03-05", 2, "MPRAGE_REPEAT")
    cohort = adni(ONE_SCORE, exclude=[f"{P}_I1"])
    assert chosen(cohort) == [2]
    assert causes(cohort) == {f"{P}_I1": "excluded by the user", f"{P}_I1_copy2": "duplicate file"}


@pytest.mark.parametrize(
    "description",
    [
        "3-plane_localizer",
        "B1-Calibration_Body",
        "Axial_PD_T2_FSE",
        "Sagittal_3D_FLAIR",
        "MPR__GradWarp__B1_Correction__Mask",
        "Coreg__Avg__Standardized_Image_and_Voxel_Size",
        "HighResHippocampus",
    ],
)
def test_what_is_not_a_t1_is_skipped(description):
    adni_scan(P, "2007-03-05", 1, description)
    adni_scan(P, "2007-03-05", 2, "MPRAGE_REPEAT")
    assert causes(adni(ONE_SCORE)) == {f"{P}_I1": "not a T1"}


def test_dicom_must_be_converted():
    folder = f"ADNI/{P}/MPRAGE/2007-03-05_10_20_30.0/I7"
    touch(*(f"{folder}/ADNI_{P}_MR_MPRAGE_br_raw_20070306081500456_{n}_S5_I7.dcm" for n in (1, 2)))
    with refused(folder, "dcm2niix"):
        adni(ONE_SCORE)
    adni_scan(P, "2007-03-05", 8, "MPRAGE_REPEAT")
    cohort = adni(ONE_SCORE)
    assert causes(cohort) == {f"{P}_I7": "DICOM"}
    assert noted(cohort, "dcm2niix")
    touch(f"{folder}/I7_MPRAGE_20070305102030_2.nii.gz", f"{folder}/I7_MPRAGE_20070305102030_2.json")
    assert chosen(adni(ONE_SCORE)) == [7]


def test_names_without_ids_take_them_from_the_folders():
    touch(f"ADNI/{P}/MPRAGE/2007-03-05_10_20_30.0/S55/t1.nii", f"ADNI/{P}/2008-03-05/t1.nii", "ADNI/mni.nii")
    cohort = adni(ADNIMERGE, visits="all")
    assert outcomes(cohort) == {f"{P}_S55": 28, f"{P}_2008-03-05_t1": 22}
    assert causes(cohort) == {"mni": "no id"}
    assert noted(cohort, "no description")


def test_a_file_in_another_persons_folder_is_not_used():
    adni_scan(P, "2007-03-05", 1)
    touch(f"ADNI/{P}/MPRAGE/2009-01-01_10_20_30.0/I2/ADNI_{Q}_MR_MPRAGE_br_raw_1_S2_I2.nii")
    adni_scan(P, "2008-03-05", 3, folder="I4")
    assert causes(adni(ADNIMERGE)) == {f"{Q}_I2": "conflicting names", f"{P}_I3": "conflicting names"}


def test_links_pairs_and_hidden_files():
    root = "my [new] ADNI"
    header = adni_scan(P, "2007-03-05", 1, extension=".hdr", root=root)
    adni_scan(P, "2007-03-05", 1, extension=".img", root=root)
    touch(Path(header).with_name("._x.nii"))
    dangling(f"elsewhere/MPRAGE/2009-01-01_10_20_30.0/I2/ADNI_{Q}_MR_MPRAGE_br_raw_1_S2_I2.nii")
    Path(root, Q).symlink_to("../elsewhere")
    Path(root, P, "loop").symlink_to("..")
    cohort = adni(ADNIMERGE, images=root)
    assert (chosen(cohort), causes(cohort)) == ([2, 1], {})
    assert cohort.scans["path"][1] == header


def flatten():
    touch(
        f"ADNI/ADNI_{P}_MR_MPR-R__GradWarp__N3__Scaled_Br_20080310093015123_S11_I1.nii",
        f"ADNI/brain_ADNI_{P}_MR_MPR____N3__Scaled_Br_20080310093015123_S12_I2_N4.nii.gz",
        "ADNI/I3.nii",
        f"ADNI/ADNI_{P}_MR_MPRAGE_br_raw_20080310093015123_1_S14_I4.nii",
    )


def test_a_flat_folder_is_dated_and_described_by_the_collection():
    flatten()
    table = "RID,VISDATE,MMSCORE\n9001,05/03/2007,28\n9001,03/05/2007,15\n"
    with refused("No scan has a date", "cohort.collection"):
        adni(table)
    cohort = adni(table, collection=write("c.csv", COLLECTION), date_order="day_first", covariates=["Age"])
    assert outcomes(cohort) == {f"{P}_I2": 28}
    assert causes(cohort) == {f"{P}_I1": "repeat scan", f"{P}_I3": "not a T1", f"{P}_I4": "no date"}
    assert cohort.scans.loc[0, ["sex", "diagnosis", "covariate_Age"]].tolist() == ["male", "MCI", 70]


def test_a_collection_that_lies_among_the_scans_is_found():
    flatten()
    write("ADNI/mine_3_05_2025.csv", COLLECTION)
    cohort = adni(ONE_SCORE)
    assert chosen(cohort) == [2]
    assert noted(cohort, "mine_3_05_2025.csv")
    assert cohort.tables == ["ADNI/mine_3_05_2025.csv", "ADNIMERGE.csv"]


@pytest.mark.parametrize(
    "listing",
    [
        "image_id,subject_id,image_date,image_description\n"
        f"1,{P},2007-03-05,MPRAGE Repeat\n2,{P},2007-03-15,MPRAGE\n",
        "SubjectID,MagStrength,Sequence,ScanDate,SeriesID,ImageUID\n"
        f"{P},2.89,MPR; N3; Scaled,2007-03-05,1,1\n{P},1.494,MPR; N3,2007-03-15,2,2\n",
    ],
    ids=["All_Images", "MPRAGEMETA prefers 1.5 T"],
)
def test_other_lists_of_images(listing):
    touch("ADNI/1.nii", "ADNI/2.nii")
    assert chosen(adni(ONE_SCORE, collection=write("list.csv", listing))) == [2]


def test_a_collection_that_contradicts_the_names_or_itself():
    flatten()
    other = COLLECTION.replace(f'"2","{P}"', f'"2","{Q}"')
    assert causes(adni(ONE_SCORE, collection=write("c.csv", other)))[f"{P}_I2"] == "conflicting names"
    with refused("c.csv, row 5", "row 3"):
        adni(ONE_SCORE, collection=write("c.csv", COLLECTION + other.splitlines()[2]))


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (ONE_SCORE + f"{P},2007-03-05,20\n", ["row 2, column MMSE", "row 3"]),
        (f"RID,PTID,EXAMDATE,MMSE\n42,{P},2007-03-05,28\n", ["row 2, column RID", "two people"]),
        (f"PTID,VISCODE,USERDATE,MMSE\n{P},bl,2007-03-05,28\n", ["VISDATE or EXAMDATE"]),
        ("ID,EXAMDATE,MMSE\n9001,2007-03-05,28\n", ["no column 'PTID'"]),
        (ONE_SCORE.replace(P, Q), [P, Q]),
        (COLLECTION, ["is the collection CSV", "cohort.collection"]),
    ],
    ids=lambda value: value[0] if isinstance(value, list) else "",
)
def test_tables_that_cannot_be_joined(table, message):
    adni_scan(P, "2007-03-05", 1)
    with refused("ADNIMERGE.csv", *message):
        adni(table)


def test_an_rid_that_fits_two_ptids_is_refused():
    adni_scan("001_S_0042", "2007-03-05", 1)
    adni_scan(Q, "2007-03-05", 2)
    with refused("RID 42", "001_S_0042", Q):
        adni("RID,EXAMDATE,MMSE\n42,2007-03-05,28\n")


def test_a_folder_with_no_scans():
    with refused("must be a folder"):
        adni(ONE_SCORE)
    touch("ADNI/download.zip")
    with refused("unzipped"):
        adni(ONE_SCORE)


def test_files_made_from_a_scan_do_not_replace_it():
    real = Path(adni_scan(P, "2007-03-05", 1))
    touch(real.with_name("brain_mask.nii.gz"), real.parent / "mri" / "wT1.nii")
    cohort = adni(ONE_SCORE)
    assert list(cohort.scans["path"]) == [str(real)]
    assert sorted(causes(cohort).values()) == ["duplicate file", "not a T1"]


def test_the_acquisition_is_preferred_to_the_scanners_reslicing_of_it():
    adni_scan(P, "2007-03-05", 1, "MPRAGE_MPR_Cor")
    adni_scan(P, "2007-03-05", 2, "MPRAGE")
    assert list(adni(ONE_SCORE).scans["id"]) == [f"{P}_I2"]


def test_a_collection_in_the_tree_describes_the_scans():
    adni_scan(P, "2007-03-05", 1)
    write("ADNI/collection.csv", COLLECTION)
    assert adni(ONE_SCORE).scans.loc[0, ["age", "sex"]].tolist() == [70, "male"]
