import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from air.errors import InputError
from air.files import atomic, read_tsv, write_arrays, write_tsv
from air.imaging import read_scans


def test_a_failed_write_leaves_the_old_file_and_no_other(tmp_path):
    def write_half():
        with atomic(tmp_path / "table.tsv") as partial:
            partial.write_text("half")
            raise OSError(28, "No space left on device")

    (tmp_path / "table.tsv").write_text("whole")
    with pytest.raises(OSError, match=r"No space left on device.*table\.tsv"):
        write_half()
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("table.tsv", "whole")]


def test_two_writers_at_once_both_succeed_and_what_a_killed_one_left_is_cleared(tmp_path):
    (tmp_path / ".partial-0badf00d-a.txt").write_text("killed")
    with atomic(tmp_path / "a.txt") as slow:
        slow.write_text("slow")
        with atomic(tmp_path / "a.txt") as quick:
            quick.write_text("quick")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("a.txt", "quick")]
    with pytest.raises(FileNotFoundError), atomic(tmp_path / "a.txt"):
        pass  # an old file is no sign that another writer finished


@given(
    st.lists(st.text("='+-@\t\n\" a07N", max_size=5) | st.sampled_from(["NA", "007"]), min_size=1, max_size=6)
)
def test_text_survives_a_table_and_is_never_a_formula(tmp_path_factory, texts):
    path = tmp_path_factory.mktemp("table") / "table.tsv"
    write_tsv(path, pd.DataFrame({"=id": texts, "score": -0.1}))
    table, raw = (
        read_tsv(path, numeric=("score",)),
        pd.read_csv(path, sep="\t", dtype=str, keep_default_na=False),
    )
    assert (list(table["=id"]), set(table["score"])) == (texts, {-0.1})
    assert not raw["'=id"].str.match("[=+@\t-]").any()


def test_slices_are_read_whole_and_a_newer_format_is_refused(tmp_path):
    path, X = tmp_path / "slices.npz", np.random.default_rng(0).random((3, 2, 4, 4), np.float32)
    write_arrays(path, format_version=1, id=np.array(["007", "NA", "x"]), X=X)
    np.testing.assert_array_equal(read_scans(path)[0], X)
    write_arrays(tmp_path / "newer.npz", format_version=3)
    with pytest.raises(InputError, match="slice format 3"):
        read_scans(tmp_path / "newer.npz")
