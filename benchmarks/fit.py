"""CPU time of AIR fits on one thread.

    python benchmarks/fit.py speed OASIS      one converged fit against one scikit-learn Ridge fit
    python benchmarks/fit.py tuning OASIS     one tuned fit of each model, on the MMSE scores
    python benchmarks/fit.py scaling OASIS    one tuned fit for growing cohorts, with peak memory
    python benchmarks/fit.py run RESULTS      the fits of the four default models, on a finished run's slices

OASIS is a folder with nifti/<ID>.nii.gz and oasis_cross-sectional.csv.
"""

import argparse
import resource
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.linear_model import Ridge
from threadpoolctl import threadpool_limits

from air import AIRRegressor, AIRRegressorCV
from air.imaging import Preprocessing, Slab, cut, prepare_scan
from air.models import to_patches
from air.synthetic.simulation import simulate

SLICES = 10


def read_oasis(folder, outcome):
    """Return slabs (people, 10, 48, 48) and outcomes, for first visits."""
    table = pd.read_csv(folder / "oasis_cross-sectional.csv").dropna(subset=outcome)
    table = table[table.ID.str.endswith("MR1")]
    scans = (prepare_scan(folder / "nifti" / f"{name}.nii.gz", Preprocessing("aligned")) for name in table.ID)
    return np.stack([cut(scan, Slab())[0] for scan in scans]), table[outcome].to_numpy(float)


def as_samples(slabs, outcome, people):
    """Return slices, their outcomes, and the real person that each came from."""
    return slabs[people].reshape(-1, 48, 48), np.repeat(outcome[people], SLICES), np.repeat(people, SLICES)


def resampled(slabs, outcome, n_people):
    """Draw people with replacement, and add a little noise inside the brain."""
    rng = np.random.default_rng(0)
    X, y, person = as_samples(slabs, outcome, rng.integers(len(slabs), size=n_people))
    for slab in X.reshape(n_people, -1):
        slab += 0.02 * rng.standard_normal(slab.shape, dtype=np.float32) * (slab > 0)
    return X, y, person


def seconds(model, *data):
    start = time.process_time()
    model.fit(*data)
    return time.process_time() - start


def objective(model, X, y):
    """In float64, whatever the precision of the fit."""
    penalty = model.lambda1 * np.sum(model.C_**2) + model.lambda2 * np.sum(model.D_**2)
    return np.mean((y - model.predict(X)) ** 2) + penalty


def against_ridge(name, X, y, lambda1, lambda2):
    model = AIRRegressor(lambda1=lambda1, lambda2=lambda2)
    # In turns, so that a change in the machine's load meets both alike.
    turns = [
        (seconds(Ridge(lambda1 * len(y)), X.reshape(len(X), -1), y), seconds(model, X, y)) for _ in range(7)
    ]
    ridge, fit = np.median(turns, axis=0)
    tight = clone(model).set_params(tol=1e-8).fit(X.astype(np.float64), y)
    gap = objective(model, X, y) / objective(tight, X, y) - 1
    print(
        f"{name}, {X.shape} {X.dtype}: AIR {fit:.2f} s in {model.n_iter_} iterations, Ridge {ridge:.2f} s, "
        f"ratio {fit / ridge:.1f}; objective {gap:.4%} above a tight float64 fit",
        flush=True,
    )


def speed(arguments):
    for seed in range(5):
        data = simulate(1, 1, seed)
        n = len(data.y_train)
        against_ridge(f"Simulation, seed {seed}", data.X_train, data.y_train, 1e-6 / n, 1 / n)
    against_ridge("The last as float32", data.X_train.astype(np.float32), data.y_train, 1e-6 / n, 1 / n)
    X, y, _ = resampled(*read_oasis(arguments.folder, "Age"), 1059)
    P = to_patches(X, 4)
    ratio = float(np.var(P @ (P.mT @ P) / 4) / np.var(P))
    against_ridge("OASIS", X, y, 0.01, 0.01 * ratio)


def tuning(arguments):
    slabs, outcome = read_oasis(arguments.folder, "MMSE")
    data = as_samples(slabs, outcome, np.flatnonzero(np.arange(len(slabs)) % 5))
    for options in (
        {"terms": "homo"},
        {"terms": "hetero"},
        {},
        {"center": True},
        {"center": True, "attention": "correlation"},
        {"center": True, "spatial": "smooth"},
        {"center": True, "spatial": "tv"},
    ):
        print(f"{data[0].shape} {options}: {seconds(AIRRegressorCV(**options), *data):.1f} s", flush=True)


def scaling(arguments):
    slabs, outcome = read_oasis(arguments.folder, "Age")
    for n_people in sorted(arguments.people):
        elapsed = seconds(AIRRegressorCV(center=True), *resampled(slabs, outcome, n_people))
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
        print(f"{n_people * SLICES} slices: {elapsed:.1f} s, peak memory {peak:.1f} GB", flush=True)


def run(arguments):
    """Five folds and the refit on everyone. Predictions are not clipped to the outcome's range."""
    with np.load(arguments.folder / "slices.npz") as file:
        slabs, ids = file["X"], file["id"]
    table = (
        pd.read_csv(arguments.folder / "work" / "folds.tsv", sep="\t", dtype={"id": str})
        .set_index("id")
        .loc[ids]
    )
    outcome, fold = table["outcome"].to_numpy(), table["fold"].to_numpy()
    for options in ({"terms": "homo"}, {"center": True}, {}, {"terms": "hetero"}):
        model, predicted = AIRRegressorCV(**options), np.empty(len(slabs))
        elapsed = seconds(model, *as_samples(slabs, outcome, np.arange(len(slabs))))
        for held in (fold == k for k in np.unique(fold)):
            elapsed += seconds(model, *as_samples(slabs, outcome, np.flatnonzero(~held)))
            predicted[held] = model.predict(slabs[held].reshape(-1, 48, 48)).reshape(-1, SLICES).mean(axis=1)
        print(
            f"{model}: RMSE {np.sqrt(np.mean((predicted - outcome) ** 2)):.3f}, {elapsed:.1f} s", flush=True
        )


if __name__ == "__main__":
    benchmarks = {"speed": speed, "tuning": tuning, "scaling": scaling, "run": run}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("benchmark", choices=benchmarks)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--people", type=int, nargs="+", default=[800, 8000], help="sizes for scaling")
    arguments = parser.parse_args()
    with threadpool_limits(1):
        benchmarks[arguments.benchmark](arguments)
