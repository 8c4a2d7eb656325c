"""Reproduce most of docs/performance.md, which takes over half an hour: ``make bench ARGS=DATA``.

DATA holds ``oasis1`` and ``ixi`` as config/examples describes them. Without it, those on real scans are skipped.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path


def benchmark(script: str, *arguments: object) -> None:
    print(f"\n== {script}", *arguments, flush=True)
    subprocess.run([sys.executable, Path(__file__).with_name(script), *map(str, arguments)], check=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path)
    data = parser.parse_args().data
    if data:
        benchmark("fit.py", "speed", data / "oasis1")
        benchmark("registration.py", "speed", data / "ixi", "--heads", 3)
        benchmark("anatomy.py", "speed", data / "ixi", "--heads", 6)
    else:
        print("No DATA was given, so the fits against Ridge and the registration of real heads are skipped.")
    benchmark("simulation.py")
    benchmark("volume.py")
    benchmark("match_cohort.py")
    with tempfile.TemporaryDirectory() as folder:
        benchmark("pipeline.py", "--people", 1059, "--keep", folder)
        benchmark("scale.py", Path(folder, "results", "slices.npz"))
