"""What the 3-D samples and the spatial priors gain or lose on the real cohorts.

    python benchmarks/options.py DATA

DATA holds ``oasis1`` and ``ixi`` as config/examples describes them. Each variant is a run of the workflow. All
variants of a task have the same folds, so their differences from the first are paired.
"""

import argparse
import tempfile
from pathlib import Path

import pandas as pd
from _workflow import example, run

from air import load_run
from air.evaluation import compare_models, summarize_errors

PRIORS = {"no prior": {}, "smooth": {"air": {"spatial": "smooth"}}, "tv": {"air": {"spatial": "tv"}}}
SAMPLES = {sample: {"sample": sample} for sample in ("slice", "slab", "volume")}
TASKS = {
    "ixi-age": ("ixi", "age", SAMPLES),
    "oasis-mmse": ("oasis1", "MMSE", PRIORS),
    "oasis-age": ("oasis1", "Age", PRIORS),
}


def compare(folder: Path, task: str, model: str) -> None:
    cohort, outcome, variants = TASKS[task]
    config = example(cohort, outcome=outcome, covariates=[]) | {"output": task, "models": [model]}
    runs = []
    for name, changes in variants.items():
        run(folder, config | changes, f"{task}/metrics.tsv")
        runs.append(load_run(folder / task).predictions.assign(model=name))
    predictions = pd.concat(runs)
    differences = compare_models(predictions, 0)
    table = summarize_errors(predictions, 0)[["model", "people", "rmse", "rmse_low", "rmse_high"]].merge(
        differences[differences["reference"] == next(iter(variants))], how="left"
    )
    print(f"\n{task}, {model}\n{table.drop(columns='reference').round(2).to_string(index=False)}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=list(TASKS))
    parser.add_argument("--model", default="air_centered")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "data").symlink_to(arguments.data.resolve())
        for task in arguments.tasks:
            compare(Path(scratch), task, arguments.model)
