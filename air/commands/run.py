"""``air run``: Snakemake with the bundled workflow."""

import os
import sys
from pathlib import Path

from air.steps.server import ONE_THREAD


def run(arguments: list[str]) -> None:
    os.environ.update(ONE_THREAD)  # before NumPy is imported, which starts a thread for every core

    from snakemake.cli import main

    from air.config import HOME

    sys.argv = ["snakemake", "--snakefile", str(HOME / "Snakefile"), *_with_bundled_profiles(arguments, HOME)]
    main()


def _with_bundled_profiles(arguments: list[str], home: Path) -> list[str]:
    """A bundled profile can be named as it is in a checkout, from any folder."""
    words = [
        word
        for argument in arguments
        for word in (argument.split("=", 1) if argument.startswith("--profile=") else [argument])
    ]
    for k, name in enumerate(words[1:], start=1):
        if words[k - 1] == "--profile" and not Path(name).exists() and (home / name).is_dir():
            words[k] = str(home / name)
    return words
