"""AIR on whole 48 x 60 x 48 volumes, on one thread.

    python benchmarks/volume.py fixed [--people 1000]     one fit at fixed penalties, with peak memory
    python benchmarks/volume.py tuned [--panels 3]        one tuned fit of centred AIR, with peak memory
    python benchmarks/volume.py nested --people 100       centred AIR against homo, with nothing individual

The brains are the MNI template, each with its own smooth deformation and noise.
"""

import argparse
import resource
import time

import numpy as np
from threadpoolctl import threadpool_limits

from air import AIRRegressor, AIRRegressorCV
from air.imaging._template import grid_mask, grid_template
from air.models import assign_folds, to_patches

KNOTS = 8


def cohort(people, panels=1, individual=True):
    """Return volumes, and an outcome with a shared effect and one of (local loss x diffuse loss), or of the latter."""
    rng = np.random.default_rng(0)
    mask = grid_mask()
    template = grid_template() / grid_template()[mask].mean()
    slopes = np.stack(np.gradient(template))
    bumps = [
        np.exp(-(np.subtract.outer(np.linspace(0, KNOTS, size), range(KNOTS)) ** 2)) for size in mask.shape
    ]
    distance = np.linalg.norm(np.moveaxis(np.indices(mask.shape), 0, -1) - (16, 29, 17), axis=-1)
    local, diffuse = rng.random((2, people))
    X = np.empty((people, *mask.shape[:-1], panels * mask.shape[-1]), np.float32)
    for person in range(people):
        knots = 0.3 * rng.standard_normal((3, KNOTS, KNOTS, KNOTS))
        shift = np.einsum("vabc,xa,yb,zc->vxyz", knots, *bumps, optimize=True)
        loss = 0.3 * local[person] * (distance < 4) + 0.1 * diffuse[person] * (template < 1)
        brain = (template + np.sum(slopes * shift, axis=0)) * (1 - loss)
        X[person] = np.dstack(mask * (brain + 0.02 * rng.standard_normal((panels, *mask.shape))))
    effect = 8 * local * diffuse if individual else 4 * diffuse
    return X, 29 - 2 * local - effect + rng.standard_normal(people)


def penalties(X):
    """Return a lambda1, and a lambda2 that is as strong for the centred features.

    Uncentred features vary far more, so for them it is a weak penalty, and the fit is a hard one.
    """
    P = to_patches(X[:50], 4)
    gram = P.mT @ P
    features = P @ (gram - gram.mean(axis=0)) / 8
    return 0.01 * float(P.var(axis=0).sum()), 0.01 * float(features.var(axis=0).sum())


def report(model, X, y):
    start = time.process_time()
    model.fit(X, y)
    elapsed = time.process_time() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(
        f"{X.shape}, {model}: {elapsed:.1f} s, {model.n_iter_} iterations, peak memory {peak:.1f} GB",
        flush=True,
    )


def fixed(arguments):
    X, y = cohort(arguments.people, arguments.panels)
    lambda1, lambda2 = penalties(X)
    for center in (True, False):
        report(AIRRegressor(center=center, lambda1=lambda1, lambda2=lambda2, panels=arguments.panels), X, y)


def tuned(arguments):
    report(AIRRegressorCV(center=True, panels=arguments.panels), *cohort(arguments.people, arguments.panels))


def nested(arguments):
    X, y = cohort(arguments.people, individual=False)
    fold, predicted = assign_folds(y, None, 5), np.empty(len(y))
    for model in (AIRRegressorCV(terms="homo"), AIRRegressorCV(center=True)):
        start = time.process_time()
        for held in (fold == k for k in range(5)):
            predicted[held] = model.fit(X[~held], y[~held]).predict(X[held])
        rmse = np.sqrt(np.mean((predicted - y) ** 2))
        print(f"{X.shape}, {model}: RMSE {rmse:.3f}, {time.process_time() - start:.1f} s", flush=True)


if __name__ == "__main__":
    benchmarks = {"fixed": fixed, "tuned": tuned, "nested": nested}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("benchmark", choices=benchmarks, nargs="?", default="fixed")
    parser.add_argument("--people", type=int, default=1000)
    parser.add_argument("--panels", type=int, default=1, help="measures side by side")
    arguments = parser.parse_args()
    with threadpool_limits(1):
        benchmarks[arguments.benchmark](arguments)
