"""Running the workflow in a scratch folder, for the benchmarks that time it."""

import re
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import yaml

from air.config import HOME


def example(name: str, **cohort: Any) -> dict[str, Any]:
    """A config from config/examples, with these keys under `cohort` changed."""
    config = yaml.safe_load((HOME / "config" / "examples" / f"{name}.yaml").read_text())
    return config | {"cohort": config["cohort"] | cohort}


def run(folder: Path, config: dict[str, Any], *arguments: str, cores: int = 2) -> float:
    """Run Snakemake in `folder`, and return the seconds that it took."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "config.yaml").write_text(yaml.safe_dump(config))
    command = [sys.executable, "-m", "snakemake", "-s", str(HOME / "Snakefile"), *arguments]
    command += ["--cores", str(cores), "--configfile", "config.yaml"]
    start = time.perf_counter()
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stdout + done.stderr)
    return time.perf_counter() - start


def cost(log: Path) -> tuple[float, float]:
    """A job's seconds of CPU and peak megabytes, from the last line of its log."""
    seconds, megabytes = re.findall(r"([\d.]+) s of CPU and (\d+) MB", log.read_text())[-1]
    return float(seconds), float(megabytes)
