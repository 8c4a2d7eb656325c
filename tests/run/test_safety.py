"""A run never destroys an input."""

import pytest

from air.config import Settings, resolve
from air.errors import InputError
from air.files import write_text
from air.run import Records, Results, Work, overwritten, preflight


def test_an_input_is_recognised_by_any_link_or_spelling(tmp_path):
    output = tmp_path / "study"
    (output / "maps" / "air").mkdir(parents=True)
    for path in (
        output / "cohort.tsv",
        output / "scores.csv",
        output / "maps/air/atlas.nii",
        tmp_path / "far.tsv",
    ):
        path.write_text("mine")
    (tmp_path / "alias").symlink_to(output)
    (tmp_path / "link.tsv").symlink_to(output / "cohort.tsv")
    (output / "qc.tsv").symlink_to(tmp_path / "far.tsv")
    lost = [
        "alias/cohort.tsv",
        "study/maps/../cohort.tsv",
        "link.tsv",
        "study/maps/air/atlas.nii",
        "study/qc.tsv",
    ]
    lost = [tmp_path / name for name in lost]
    assert overwritten([*lost, output / "scores.csv"], Results(output).written()) == lost


@pytest.mark.parametrize("name", ["metrics.tsv", "figures/flow.pdf"])
def test_a_file_of_the_users_with_a_results_name_is_kept(tmp_path, name):
    write_text(tmp_path / name, "mine")
    write_text(tmp_path / "logs" / "scanner.log", "mine")
    with pytest.raises(InputError, match=f"would overwrite .*{name}"):
        preflight(Settings.from_config(resolve({"output": str(tmp_path)})), figures=["flow.pdf"])


def test_results_that_the_report_does_not_use_are_removed(tmp_path):
    files = Results(tmp_path)
    unused, fit = [files.permutations, files.test.cohort], files.permutation(0)
    for path in (files.cohort, fit, *unused, files.report):
        write_text(path, "")
        records = Records(files)
        records.write([path], records.describe("", [files.cohort] if path == files.report else []))
    assert Records(files).remove_outdated([files.permutations]) == []
    assert Records(files).remove_outdated([files.report]) == unused
    assert all(path.exists() for path in (files.cohort, fit, files.report))


def test_a_step_cannot_read_what_its_rule_does_not_list(tmp_path):
    files = Results(tmp_path)
    files.qc.write_text("id\na\n")
    assert list(Work(files, [files.qc]).table(files.qc)["id"]) == ["a"]
    with pytest.raises(LookupError, match="does not list"):
        Work(files, [files.cohort]).table(files.qc)
