"""What is checked and counted before any job starts. It reads names, tables and at most a few headers."""

import hashlib
import importlib.util
import math
import os
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from air import models
from air.cohort import Cohort, CohortSpec, match_cohort
from air.config import Config, raise_problems
from air.errors import InputError
from air.evaluation import (
    AIR_FAMILY,
    RIVALS,
    Recipe,
    check_covariates,
    check_outcome,
    check_size,
    folds_by_site,
)
from air.imaging import Grid, Preprocessing, ScanError, Slab, check_header, grid_for, scan_stamp
from air.models._options import Options, check_options
from air.results import MATCH_COLUMNS

_SCANS_A_BATCH = 25
_MAX_BATCHES = 32


@dataclass(frozen=True)
class Plan:
    """What the shape of the workflow depends on. A stamp changes when the files that it stands for do."""

    scans: int
    folds: int
    sites: list[str]  # with ``validation: sites``, one a fold
    megabytes: float  # of the slices
    match_stamp: str = ""
    table_stamp: str = ""

    @property
    def batches(self) -> int:
        return min(math.ceil(self.scans / _SCANS_A_BATCH), _MAX_BATCHES)

    @property
    def synthetic_batches(self) -> int:
        return math.ceil(self.batches / 4)  # each takes seconds to set up


def preflight(config: Config, cohort: Cohort | None = None) -> Plan:
    """Raise `InputError` for all that is known to go wrong later, and size the jobs.

    `cohort` is the config's join, if the caller has made it already.
    """
    _check_environment(config)
    by_site = config["validation"] == "sites"
    if config["cohort"]["layout"] == "synthetic":
        from air.synthetic._people import SITES

        n_scans = n_people = config["synthetic"]["people"]
        paths, sites, stamps = [], [str(site.code) for site in SITES], ["", ""]
    else:
        cohort = cohort or match_cohort(CohortSpec.from_config(config["cohort"]))
        scans = cohort.scans
        n_scans, n_people, paths = len(scans), scans["person"].nunique(), list(scans["path"])
        sites = sorted(set(scans["site"])) if by_site else []
        if by_site:
            folds_by_site(scans, sites, config["inner_folds"])
        _check_ids(config, set(scans["id"]))
        stamps = [
            _stamp(scans[MATCH_COLUMNS], cohort.outcome, cohort.outcome_range, *map(scan_stamp, paths)),
            _stamp(scans, cohort.excluded, cohort.notes),
        ]
    if not by_site:
        check_size(n_people, config["folds"], config["inner_folds"])
    if paths:
        check_outcome(scans)
        check_covariates(scans)

    grid = _grid(config, paths)
    _check_models(config, grid)
    megabytes = 4e-6 * n_scans * math.prod(grid.shape)
    return Plan(
        n_scans, len(sites) if by_site else config["folds"], sites if by_site else [], megabytes, *stamps
    )


def _check_environment(config: Config) -> None:
    problems = []
    if "vit" in (*config["models"], *config["paper"]["methods"]) and not importlib.util.find_spec("torch"):
        problems.append(
            'The model vit needs torch. Install the extra from the checkout, with `pip install ".[vit]"` or '
            "`uv sync --extra vit`, or remove vit from the config."
        )
    output = Path(config["output"]).absolute()
    nearest = next(folder for folder in (output, *output.parents) if folder.exists())
    if not nearest.is_dir():
        problems.append(f"`output` lies at or under {nearest}, which is a file. Name a folder.")
    elif not os.access(nearest, os.W_OK):
        problems.append(f"{nearest} is not writable. Change its permissions, or set another `output`.")
    raise_problems(problems)
    if config["atlas"]["image"]:
        from air.maps import check_atlas

        check_atlas(**config["atlas"])


def _check_ids(config: Config, ids: set[str]) -> None:
    for key, listed in (("explain", config["explain"]), ("cohort.include", config["cohort"]["include"])):
        if unknown := [name for name in listed if name not in ids]:
            example = f" Ids look like {min(ids)}." if ids else ""
            raise InputError(
                f"`{key}` lists {', '.join(unknown)}, but no scan with a score has that id.{example}"
            )


def _grid(config: Config, paths: list[str]) -> Grid:
    preprocessing, slab = Preprocessing.from_config(config), Slab.from_config(config)
    if not paths:  # the synthetic cohort, which always fills the whole grid
        return grid_for(None, Preprocessing("mni"), slab)
    for path in paths:
        with suppress(ScanError):
            header = check_header(path, preprocessing.orientation)
            break
    else:
        try:
            header = check_header(paths[0], preprocessing.orientation)
        except ScanError as error:
            raise InputError(f"None of the {len(paths)} scans can be read. The first: {error}") from None
    return grid_for(header, preprocessing, slab)


def _check_models(config: Config, grid: Grid) -> None:
    shape = grid.from_ras(np.empty(grid.shape)).shape[1 if config["sample"] == "slice" else 0 :]
    problems: dict[str, list[str]] = {}
    for name in config["models"]:
        recipe = Recipe.from_config(name, config)
        try:
            if name in RIVALS and len(shape) == 3 and not getattr(models, RIVALS[name]).takes_volumes:
                raise ValueError("It is a method for matrices, and needs `sample: slice`.")
            if name in AIR_FAMILY or name == "vit":
                chosen = recipe.air_arguments() if name in AIR_FAMILY else {"patch": recipe.patch}
                options: dict[str, Any] = asdict(Options()) | chosen
                del options["fit_intercept"]
                check_options(sample_shape=shape, **options)
        except ValueError as error:
            problems.setdefault(str(error), []).append(name)
    raise_problems([f"{', '.join(names)} in `models`: {problem}" for problem, names in problems.items()])


def _stamp(*parts: Any) -> str:
    text = "\n".join(part.to_csv() if isinstance(part, pd.DataFrame) else repr(part) for part in parts)
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]
