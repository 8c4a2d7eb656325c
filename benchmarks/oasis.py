"""Checks of the whole workflow on OASIS-1: shuffled scores and diagnoses, and `air predict` on new people.

    python benchmarks/oasis.py DATA

DATA holds ``oasis1`` as config/examples describes it.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from _workflow import example, run

from air import load_run
from air.cli import main as air

TRAINING_PEOPLE = 160


def run_on(folder: Path, name: str, table: pd.DataFrame, config: str = "oasis1") -> Path:
    table.to_csv(folder / f"{name}.csv", index=False)
    settings = {"output": name, "cache": "cache", "models": ["air_centered", "homo"]}
    run(folder, example(config, table=f"{name}.csv") | settings, f"{name}/provenance.json")
    return folder / name


def shuffled(folder: Path, table: pd.DataFrame, column: str, config: str) -> None:
    table = table.assign(**{column: np.random.default_rng(0).permutation(table[column])})
    found = load_run(run_on(folder, column, table, config))
    errors = found.metrics.filter(["model", "rmse", "auc", "brier"])
    print(f"Shuffled {column}\n{errors.round(3).to_string(index=False)}")
    print(
        f"Skill: {found.verdict.skilled}. Highlighted voxels: {found.highlighted.sum()}. "
        f"Factors: {found.interaction is not None}.",
        flush=True,
    )


def unseen(folder: Path, table: pd.DataFrame) -> None:
    table = table.iloc[np.random.default_rng(0).permutation(len(table))]
    model = run_on(folder, "trained", table[:TRAINING_PEOPLE]) / "models" / "air_centered.npz"
    table.to_csv(folder / "scores.csv", index=False)
    scans = [folder / f"data/oasis1/nifti/{name}.nii.gz" for name in table["ID"][TRAINING_PEOPLE:]]
    arguments = [model, *scans, "--output", folder / "scored", "--table", folder / "scores.csv"]
    air(["predict", *map(str, arguments), "--no-maps"])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data.resolve()
    scored = pd.read_csv(data / "oasis1" / "oasis_cross-sectional.csv").dropna(subset="MMSE")
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "data").symlink_to(data)
        shuffled(Path(scratch), scored, "MMSE", "oasis1")
        shuffled(Path(scratch), scored, "CDR", "oasis1-diagnosis")
        unseen(Path(scratch), scored)
