"""Accuracy of AIR on the paper's simulation, where noise alone gives a test RMSE of 1.

    python benchmarks/simulation.py [--seeds 5] [--tuned-seeds 1]

"Fixed" is AIRRegressor with lambda1 = 1e-6 / n and lambda2 = 1 / n; "tuned" is AIRRegressorCV.
"""

import argparse
import time

import numpy as np
from threadpoolctl import threadpool_limits

from air import AIRRegressor, AIRRegressorCV
from air.synthetic.simulation import simulate

N = 4000
FIXED = {"lambda1": 1e-6 / N, "lambda2": 1 / N}
ROWS = [
    ("fixed", 1, 0.5, AIRRegressor(**FIXED)),
    ("fixed", 1, 1, AIRRegressor(**FIXED)),
    ("fixed", 1, 2, AIRRegressor(**FIXED)),
    ("tuned", 1, 1, AIRRegressorCV()),
    ("tuned, tv", 1, 1, AIRRegressorCV(spatial="tv")),
    ("fixed", 2, 1, AIRRegressor(**FIXED)),
    ("tuned, correlation", 2, 1, AIRRegressorCV(attention="correlation")),
]


def error_and_seconds(model, data):
    start = time.process_time()
    model.fit(data.X_train, data.y_train)
    elapsed = time.process_time() - start
    return np.sqrt(np.mean((model.predict(data.X_test) - data.y_test) ** 2)), elapsed


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--tuned-seeds", type=int, default=1)
    arguments = parser.parse_args()
    with threadpool_limits(1):
        for name, case, di, model in ROWS:
            seeds = range(arguments.tuned_seeds if isinstance(model, AIRRegressorCV) else arguments.seeds)
            runs = [error_and_seconds(model, simulate(case, di, seed, n_train=N)) for seed in seeds]
            errors, times = np.transpose(runs)
            print(
                f"case {case}, DI {di}, {name}, {len(seeds)} seeds: test RMSE {errors.mean():.3f} "
                f"({errors.min():.3f} to {errors.max():.3f}), {times.mean():.1f} s a fit",
                flush=True,
            )
