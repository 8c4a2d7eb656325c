"""The CPU time of the default run, beside that of an earlier version.

    git worktree add ../air-0.1.0 38b4615
    python benchmarks/release.py ../air-0.1.0

Both run at the same time, on one core each, so that they meet the same load.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from _workflow import cost

from air import load_run
from air.config import HOME


def default_run(checkout: Path, folder: Path) -> float:
    """The seconds of CPU that Snakemake and all its jobs took."""
    folder.mkdir(parents=True)
    command = [sys.executable, "-m", "snakemake", "-s", str(checkout / "Snakefile"), "--cores", "1"]
    environment = os.environ | {"PYTHONPATH": str(checkout)}
    with (folder / "run.log").open("w") as log:
        process = subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log)
        _, process.returncode, usage = os.wait4(process.pid, 0)
    if process.returncode:
        sys.exit((folder / "run.log").read_text())
    return usage.ru_utime + usage.ru_stime


def describe(folder: Path, seconds: float) -> str:
    logs, by_rule = folder / "results" / "logs", Counter[str]()
    for log in logs.rglob("*.log"):
        by_rule[log.relative_to(logs).parts[0].removesuffix(".log")] += round(cost(log)[0])
    errors = load_run(folder / "results").metrics.set_index("model")["rmse"].round(3).to_dict()
    lines = len((folder / "run.log").read_text().splitlines())
    return f"{folder.name}: {seconds:.0f} s of CPU, {lines} lines printed\n  {dict(by_rule.most_common())}\n  {errors}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("earlier", type=Path, help="a checkout of the earlier version")
    parser.add_argument("--keep", type=Path, help="a new folder to work in, and to leave the results in")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor() as pool:
        folders = [(arguments.keep or Path(scratch)) / name for name in ("earlier", "this")]
        before, now = pool.map(default_run, [arguments.earlier.resolve(), HOME], folders)
        print(*map(describe, folders, (before, now)), f"Ratio: {now / before:.2f}", sep="\n")
