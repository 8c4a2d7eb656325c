"""A user's own files, through the options that the default run does not take."""

import json
import re
import shutil

import nibabel as nib
import numpy as np
import pytest

import air
from air.cli import main
from air.files import read_tsv
from tests.report.drawn import BLUE, brains, coloured

OUTCOME = "<script>$\\bad$</script>"


@pytest.fixture(scope="module")
def project(make_project):
    project = make_project(
        marked={"outcome": OUTCOME, "covariates": ["age"], "site_column": "centre", "encoding": "cp1250"},
        models=["air_centered"],
        sample="slab",
        adjust="include",
        validation="sites",
        harmonize=True,
        permutations=1,
        units="<b>marks",
        explain=["ID004x"],
    )
    damaged = project.folder / "scans" / "ID000x.nii.gz"
    damaged.write_bytes(damaged.read_bytes()[:9000])
    (project.folder / "scans" / "ID001x.nii.gz").rename(project.folder / "scans" / "=1+1.nii.gz")
    project.run()
    return project


def test_everything_left_out_is_listed(project):
    excluded = project.table("excluded")
    assert set(zip(excluded["id"], excluded["kind"], strict=True)) == {
        ("ID000x", "scan"),
        ("=1+1", "scan"),
        ("ID001x", "score"),
    }
    assert "\n'=1+1\t" in (project.output / "excluded.tsv").read_text()
    assert len(project.table("cohort")) == 28


def test_a_marker_on_the_left_is_on_the_left_of_the_maps_and_the_figure(project, marker):
    for name in ("C", "pattern"):
        image = nib.load(project.output / "maps" / "air_centered" / f"{name}.nii.gz")
        peak = np.unravel_index(image.get_fdata().argmax(), image.shape)
        np.testing.assert_allclose(
            nib.affines.apply_affine(image.affine, peak)[[0, 2]], marker[[0, 2]], atol=7
        )

    # The marker is darker with a lower outcome, so it is blue.
    panel = brains(air.load_run(project.output).figure("findings"), BLUE)[0]
    np.testing.assert_allclose(np.median(coloured(panel, BLUE), axis=0), marker[[0, 2]], atol=8)
    assert [text.get_text() for text in sorted(panel.texts, key=lambda text: text.get_position())] == [
        "L",
        "R",
    ]


def test_sites_are_held_out_and_the_permutation_has_no_skill(project):
    folds = project.table("predictions").merge(project.table("cohort"), on="id")
    assert folds.groupby("site")["fold"].agg(set).tolist() == [{"0"}, {"1"}]
    rmse = project.table("metrics", "rmse").set_index("model")["rmse"]
    assert rmse["air_centered"] < 0.5 * rmse["covariates"] < project.table("permutations", "rmse")["rmse"][0]
    findings = json.loads((project.output / "work" / "findings.json").read_text())
    assert (findings["skilled"], findings["p_value"], findings["unharmonized"]) == (True, 0.5, 28)


def test_users_text_stays_text_and_ids_stay_off_the_page(project):
    page = (project.output / "report.html").read_text()
    assert ("&lt;script&gt;$\\bad$" in page, "&lt;i&gt;south" in page) == (True, True)
    assert "Errors are in &lt;b&gt;marks" in page
    methods = (project.output / "methods.md").read_text()
    assert "&lt;script&gt;\\$\\\\bad\\$" in methods
    for text in (OUTCOME, "<i>south", "ID004x", "scores.csv", "scans/"):
        assert text not in re.sub(r"[\w+/=]{200,}", "", page) + methods


def test_predict_needs_the_covariates_and_flags_a_new_site(project, tmp_path, capsys):
    scan = project.folder / "scans" / "=1+1.nii.gz"
    command = [
        "predict",
        str(project.output / "models" / "air_centered.npz"),
        str(scan),
        "--output",
        str(tmp_path),
    ]
    assert main(command) == 1
    assert "also needs age. Give them with --table" in capsys.readouterr().err

    (tmp_path / "new.csv").write_text("name,age,centre\n=1+1,,east\n")
    assert main([*command, "--table", str(tmp_path / "new.csv")]) == 0
    row = read_tsv(tmp_path / "predictions.tsv", ("predicted",)).iloc[0]
    assert ("site unknown" in row["flags"], "covariate is missing" in row["flags"]) == (True, True)
    true_score = float((project.folder / "scores.csv").read_text().splitlines()[2].split(",")[1])
    assert row["predicted"] == pytest.approx(true_score, abs=3)


def test_predict_takes_a_code_as_missing_and_names_a_covariate_out_of_range(project, tmp_path):
    scans = [project.folder / "scans" / f"ID00{k}x.nii.gz" for k in (2, 3, 4)]
    (tmp_path / "new.csv").write_text("id,age,centre\nID002x,999,north\nID003x,20,north\nID004x,70,north\n")
    with pytest.warns(UserWarning, match="999"):
        flags = air.load_model(project.output / "models/air_centered.npz").predict(
            scans, tmp_path / "new.csv"
        )["flags"]
    ages = project.table("cohort", "covariate_age")["covariate_age"]
    assert flags[0].endswith("took the training mean: age")
    assert flags[1].endswith(f"age is 20, outside the training range of {ages.min():g} to {ages.max():g}")
    assert "age" not in flags[2]


@pytest.mark.parametrize("encoding", ["cp1250", "utf-8", "utf-8-sig", "utf-16"])
def test_a_new_table_is_in_unicode_or_in_the_training_tables_encoding(project, tmp_path, encoding):
    (tmp_path / "new.csv").write_text("id,age,centre\nID002x,70,Łódź\n", encoding=encoding)
    model = air.load_model(project.output / "models/air_centered.npz")
    known, notes = model.describe(
        project.folder / "scans/ID002x.nii.gz", tmp_path / "new.csv", None, None, None
    )
    assert known["site"].item() == "Łódź"
    assert any("was read as cp1250" in note for note in notes) == (encoding == "cp1250")


def test_predict_keeps_the_maps_of_a_scan_named_with_dots_in_their_folder(project, tmp_path):
    shutil.copy(project.folder / "scans" / "ID002x.nii.gz", tmp_path / "...nii.gz")
    (tmp_path / "new.csv").write_text("id,age,centre\n...nii.gz,70,north\n")
    arguments = [
        project.output / "models/air_centered.npz",
        tmp_path / "...nii.gz",
        "--table",
        tmp_path / "new.csv",
    ]
    assert main(["predict", *map(str, arguments), "--output", str(tmp_path / "scored")]) == 0
    assert list(tmp_path.rglob("scan.nii.gz")) == [tmp_path / "scored/maps/...nii.gz/scan.nii.gz"]


def test_check_counts_from_headers_alone(project, monkeypatch, capsys):
    project.command(cohort=project.config["cohort"] | {"orientation": "LAS"})
    monkeypatch.chdir(project.folder)
    assert main(["check", "my.yaml"]) == 0
    said = capsys.readouterr().out
    assert all(text in said for text in ("=1+1", "ID001x", "of 29 matched scans", "20 scans state another"))


def test_a_replaced_scan_is_noticed(project):
    assert project.pending() == {}
    scan = project.folder / "scans" / "ID005x.nii.gz"
    scan.write_bytes((project.folder / "scans" / "ID006x.nii.gz").read_bytes())
    assert project.pending().keys() >= {"prepare", "slices", "fit", "report"}
