"""CPU time and peak memory of one AIR fit on whole 48 x 60 x 48 volumes, on one thread.

    python benchmarks/volume.py [--people 1000]

The brains are the MNI template, each with its own smooth deformation and noise.
"""

import argparse
import resource
import time

import numpy as np
from threadpoolctl import threadpool_limits

from air import AIRRegressor
from air.imaging._template import grid_mask, grid_template
from air.models import to_patches

KNOTS = 8


def cohort(people):
    """Return volumes, and an outcome with a shared effect and one of (local loss x diffuse loss)."""
    rng = np.random.default_rng(0)
    mask = grid_mask()
    template = grid_template() / grid_template()[mask].mean()
    slopes = np.stack(np.gradient(template))
    bumps = [
        np.exp(-(np.subtract.outer(np.linspace(0, KNOTS, size), range(KNOTS)) ** 2)) for size in mask.shape
    ]
    distance = np.linalg.norm(np.moveaxis(np.indices(mask.shape), 0, -1) - (16, 29, 17), axis=-1)
    local, diffuse = rng.random((2, people))
    X = np.empty((people, *mask.shape), np.float32)
    for person in range(people):
        knots = 0.3 * rng.standard_normal((3, KNOTS, KNOTS, KNOTS))
        shift = np.einsum("vabc,xa,yb,zc->vxyz", knots, *bumps, optimize=True)
        loss = 0.3 * local[person] * (distance < 4) + 0.1 * diffuse[person] * (template < 1)
        brain = (template + np.sum(slopes * shift, axis=0)) * (1 - loss)
        X[person] = mask * (brain + 0.02 * rng.standard_normal(mask.shape))
    return X, 29 - 2 * local - 8 * local * diffuse + rng.standard_normal(people)


def penalties(X):
    """Return a lambda1, and a lambda2 that is as strong for the centred features.

    Uncentred features vary far more, so for them it is a weak penalty, and the fit is a hard one.
    """
    P = to_patches(X[:50], 4)
    gram = P.mT @ P
    features = P @ (gram - gram.mean(axis=0)) / 8
    return 0.01 * float(P.var(axis=0).sum()), 0.01 * float(features.var(axis=0).sum())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--people", type=int, default=1000)
    with threadpool_limits(1):
        X, y = cohort(parser.parse_args().people)
        lambda1, lambda2 = penalties(X)
        for center in (True, False):
            start = time.process_time()
            model = AIRRegressor(patch=4, center=center, lambda1=lambda1, lambda2=lambda2).fit(X, y)
            elapsed = time.process_time() - start
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
            print(
                f"{X.shape}, center={center}: {elapsed:.1f} s in {model.n_iter_} iterations, "
                f"peak memory {peak:.1f} GB",
                flush=True,
            )
