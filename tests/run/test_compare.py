"""``air compare``, on edited copies of a folder that a release wrote."""

import json
import shutil
import tarfile

import numpy as np
import pandas as pd
import pytest

from air.cli import main
from air.config import HOME


@pytest.fixture
def runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with tarfile.open(HOME / "tests/released/0.1.0.tar.xz") as archive:
        archive.extractall(
            members=[file for file in archive if file.name.startswith("results")], filter="data"
        )
    return tmp_path / "results", shutil.copytree(tmp_path / "results", tmp_path / "other")


def edit(path, change):
    if path.suffix == ".json":
        path.write_text(json.dumps(change(json.loads(path.read_text()))))
    else:
        change(pd.read_csv(path, sep="\t")).to_csv(path, sep="\t", index=False)


def test_runs_are_paired_on_the_people_they_share(runs, capsys):
    first, other = runs
    kept = pd.read_csv(first / "cohort.tsv", sep="\t")["id"][4:]
    edit(other / "provenance.json", lambda record: record | {"config": record["config"] | {"seed": 7}})
    edit(other / "cohort.tsv", lambda table: table[table["id"].isin(kept)][::-1])
    edit(
        other / "predictions.tsv",
        lambda table: table[table["id"].isin(kept)].assign(predicted=table["observed"])[::-1].dropna(),
    )

    assert main(["compare", "results", "other", "--output", "both"]) == 0

    said = capsys.readouterr().out
    assert "They share 20 scans of 20 people (results has 24, other has 20)" in said
    assert pd.read_csv("both/settings.tsv", sep="\t").to_numpy().tolist() == [["seed", 0, 7]]
    rows = pd.read_csv(first / "predictions.tsv", sep="\t").query("model == 'homo' and id in @kept")
    paired = pd.read_csv("both/comparisons.tsv", sep="\t").set_index(["model", "reference"])["difference"]
    assert paired["other: homo", "results: homo"] == pytest.approx(
        -np.sqrt(np.mean((rows["predicted"] - rows["observed"]) ** 2))
    )


def test_only_the_tables_of_an_earlier_comparison_are_replaced(runs, tmp_path, capsys):
    command, mine = ["compare", "results", "other", "--output", "mine"], tmp_path / "mine/metrics.tsv"
    mine.parent.mkdir()
    shutil.copy(runs[0] / "metrics.tsv", mine)
    assert (main(command), mine.read_bytes()) == (1, (runs[0] / "metrics.tsv").read_bytes())
    mine.unlink()
    assert (main(command), main(command)) == (0, 0)
    mine.write_text("mine")
    assert (main(command), mine.read_text()) == (1, "mine")
    assert capsys.readouterr().err.count("mine/metrics.tsv is yours") == 2


@pytest.mark.parametrize(
    ("file", "change", "message"),
    [
        (
            "work/outcome.json",
            lambda outcome: outcome | {"name": "Age"},
            "predicts MMSE and other predicts Age",
        ),
        (
            "cohort.tsv",
            lambda table: table.assign(outcome=table["outcome"] - 1),
            "different outcomes for 24 scans",
        ),
        ("cohort.tsv", lambda table: table.assign(id=table["id"] + "b"), "share no scan id"),
    ],
)
def test_what_cannot_be_paired_is_refused(runs, file, change, message, capsys):
    edit(runs[1] / file, change)
    assert main(["compare", "results", "other"]) == 1
    assert message in capsys.readouterr().err
