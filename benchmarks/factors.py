"""Whether the two factors are what was planted in the synthetic cohort, and absent when nothing individual was.

python benchmarks/factors.py
"""

import argparse
import tempfile
from pathlib import Path

from _workflow import run

from air import load_run
from air.files import read_tsv
from air.maps import FACTORS

PLANTED = ["atrophy", "thinning"]


def describe(output: Path) -> str:
    found = load_run(output)
    errors = ", ".join(f"{model} {found.errors(model)['rmse']:.2f}" for model in found.settings.models)
    if found.interaction is None:
        return f"{errors}; no factors"
    truth = read_tsv(output / "synthetic" / "truth.tsv", tuple(PLANTED)).query("visit == 'bl'")
    table = found.interaction.table.merge(found.cohort[["id", "person"]]).merge(truth[["person", *PLANTED]])
    r = table[[*FACTORS, *PLANTED]].corr().abs().loc[list(FACTORS), PLANTED]
    return "; ".join([errors, *(f"{name} with {row.idxmax()} {row.max():.2f}" for name, row in r.iterrows())])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--cores", type=int, default=2)
    arguments = parser.parse_args()
    trials = [(seed, 1) for seed in arguments.seeds] + [(arguments.seeds[-1], 0)]
    with tempfile.TemporaryDirectory() as scratch:
        for seed, effect in trials:
            config = {
                "seed": seed,
                "synthetic": {"individual_effect": effect},
                "models": ["air_centered", "homo"],
            }
            run(Path(scratch), config, "results/provenance.json", cores=arguments.cores)
            print(
                f"Seed {seed}, individual_effect {effect}: {describe(Path(scratch, 'results'))}", flush=True
            )
