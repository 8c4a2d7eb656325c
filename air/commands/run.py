"""``air run``: Snakemake with the bundled workflow."""

import os
import sys
from pathlib import Path

from air.config import HOME


def run(arguments: list[str]) -> None:
    # A bundled profile can be named as it is in a checkout, from any folder.
    for k, name in enumerate(arguments[1:], start=1):
        if arguments[k - 1] == "--profile" and not Path(name).exists() and (HOME / name).is_dir():
            arguments[k] = str(HOME / name)
    os.execv(
        sys.executable,
        [sys.executable, "-m", "snakemake", "--snakefile", str(HOME / "Snakefile"), *arguments],
    )
