"""``air init``: a commented config to start from."""

import os
from pathlib import Path

from air.config import DEFAULTS
from air.errors import InputError
from air.files import write_text


def init(path: Path) -> None:
    if os.path.lexists(path):
        raise InputError(f"{path} exists already. Name another file: air init my.yaml")
    _, settings = DEFAULTS.read_text(encoding="utf-8").split("\n\n", 1)
    write_text(
        path,
        "# Every setting, at its default. For your own cohort, set layout, images and table under cohort.\n"
        f"# Paths are relative to the folder in which you run AIR.\n\n{settings}",
    )
    print(f"Wrote {path}. Edit it, then:\n  air check {path}\n  air run --cores 8 --configfile {path}")
