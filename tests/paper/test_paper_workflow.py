import subprocess
import sys
from pathlib import Path

import pandas as pd
import yaml

SNAKEFILE = Path(__file__).parents[2] / "Snakefile"
TINY = {
    "methods": ["air"],
    "cases": [2],
    "di": [1],
    "ablation_di": [1],
    "n_train": 40,
    "n_test": 10,
    "sweeps": 1,
}


def snakemake(folder, repetitions, *flags):
    (folder / "tiny.yaml").write_text(yaml.safe_dump({"paper": TINY | {"repetitions": repetitions}}))
    command = [sys.executable, "-m", "snakemake", "paper", "-s", SNAKEFILE, "--configfile", "tiny.yaml"]
    run = subprocess.run([*command, "-c1", *flags], cwd=folder, capture_output=True, text=True, check=False)
    assert run.returncode == 0, run.stdout + run.stderr
    return run.stdout


def test_the_target_runs_and_more_repetitions_reuse_its_fits(tmp_path):
    snakemake(tmp_path, 1)
    paper = tmp_path / "results" / "paper"
    table, ablation = (
        pd.read_csv(paper / f"{name}.tsv", sep="\t", index_col="method") for name in ("table", "ablation")
    )
    assert list(ablation.index) == ["air", "hetero", "homo"]
    assert f"**{ablation.rmse['air']:.2f}**" in (paper / "table.md").read_text()
    assert table.seconds["air"] == ablation.seconds["air"]
    drawn = {path.name for path in (paper / "figures").iterdir()}
    assert drawn == {
        f"{name}.{kind}"
        for name in ("coefficients_case2", "ablation", "convergence")
        for kind in ("png", "pdf")
    }

    rows = [line.split("\t") for line in snakemake(tmp_path, 2, "--summary").splitlines()]
    pending = {Path(row[0]).name for row in rows if row[-1] == "update pending"}
    assert {"1.npz", "table.tsv"} <= pending
    assert not {"0.npz", "convergence.tsv", "coefficients_case2.png"} & pending
