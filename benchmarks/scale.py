"""How one fold, and Snakemake's own start, grow from 1,000 people to 10,000.

    python benchmarks/scale.py results/slices.npz

The people are mixtures of those in a finished run's ``slices.npz``, with noise, and with the same mixtures of
their scores. Each is written as an aligned slab, so that the workflow has real files to look at.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from _workflow import cost, run

from air import load_run
from air.imaging import read_scans, read_space

CONFIG = {"cohort": {"layout": "files", "images": "{id}.nii", "table": "scores.csv", "id_column": "id"}}
CONFIG["cohort"] |= {"outcome": "score", "space": "aligned"}
FOLD = "results/work/fits/air_centered/0.npz"


def write_cohort(folder: Path, slices: Path, people: int) -> None:
    X, grid = read_scans(slices)[0], read_space(slices).grid
    y = load_run(slices.parent).cohort["outcome"].to_numpy()
    rng, scores = np.random.default_rng(0), {}
    for k in range(people):
        pair, share = rng.choice(len(X), 2, replace=False), rng.uniform(0, 0.3)
        scan = np.tensordot([1 - share, share], X[pair], axes=1)
        grid.to_image(scan * rng.normal(1, 0.05, scan.shape)).to_filename(folder / f"p{k}.nii")
        scores[f"p{k}"] = y[pair] @ [1 - share, share] + rng.normal(0, 0.5 * y.std())
    pd.Series(scores, name="score").to_csv(folder / "scores.csv", index_label="id")


def main(slices: Path, sizes: list[int]) -> None:
    for people in sizes:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            write_cohort(folder, slices, people)
            run(folder, CONFIG, FOLD)
            seconds, megabytes = cost(folder / "results/logs/fit/air_centered-0.log")
            dry, idle = run(folder, CONFIG, "--dry-run"), run(folder, CONFIG, FOLD)
            print(
                f"{people} people: one fold of air_centered {seconds:.0f} s of CPU and {megabytes:.0f} MB; "
                f"dry run {dry:.1f} s; rerun with nothing to do {idle:.1f} s",
                flush=True,
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("slices", type=Path)
    parser.add_argument("--people", type=int, nargs="+", default=[1000, 10000])
    arguments = parser.parse_args()
    main(arguments.slices, arguments.people)
