"""The paper's theorems at work: how the published algorithm nears the truth, sweep by sweep."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np

from air.paper._trials import Trial, matching_sign
from air.synthetic.simulation import PATCH, Array, Simulation

if TYPE_CHECKING:
    import pandas as pd

_NOISES = (0.0, 0.1, 1.0, 10.0)
_SIZES = (0.5, 1, 2)  # times n_train
_PENALTY = 1e-10  # the theorems are about least squares


def convergence_study(
    seed: int = 0, n_train: int = 4000, n_test: int = 1000, sweeps: int = 15
) -> pd.DataFrame:
    """Run the published algorithm on case 1 at DI 1 without its shared term, the model of the theorems.

    Four noise levels are tried at `n_train` samples, and three sizes at noise 1. Each row has ``n``,
    ``noise``, ``sweep`` (0 is the spectral start), the distances ``W`` and ``D`` from the truth relative to
    its norm, and ``prediction``, the RMSE against the noiseless outcome of the test images.
    """
    import pandas as pd

    settings = {(n_train, noise) for noise in _NOISES} | {(round(size * n_train), 1.0) for size in _SIZES}
    rows = []
    for n, noise in sorted(settings):
        data = Trial(1, 1.0, 0, "hetero").simulate(seed, n, n_test, noise)
        for sweep, errors in enumerate(islice(_errors(data), sweeps + 1)):
            rows.append({"n": n, "noise": noise, "sweep": sweep} | errors)
    return pd.DataFrame(rows)


def _errors(data: Simulation) -> Iterator[dict[str, float]]:
    from air.models._als import als_iterates
    from air.models._options import Options

    assert data.W is not None
    y = data.y_train - np.tensordot(data.X_train, data.C, 2)
    options = Options(patch=PATCH, terms="hetero", fit_intercept=False)
    signal = _outcome(data)
    for _, D, W, _ in als_iterates(data.X_train, y, 0.0, _PENALTY, options):
        sign = matching_sign(W, data.W)
        yield {
            "W": float(np.linalg.norm(sign * W - data.W)),
            "D": float(np.linalg.norm(sign * D - data.D) / np.linalg.norm(data.D)),
            "prediction": float(np.sqrt(np.mean((_outcome(replace(data, D=D, W=W)) - signal) ** 2))),
        }


def _outcome(model: Simulation) -> Array:
    return np.einsum("ihw,ihw->i", model.X_test, model.individual_coef(model.X_test))
