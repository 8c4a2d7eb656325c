"""From the cache to one array for the cohort, with the checks that need more than one scan."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from air.errors import InputError
from air.imaging._cache import fetch
from air.imaging._files import ScanError
from air.imaging._grid import Grid, cut_block
from air.imaging._prepare import brightness, cut
from air.imaging._settings import Preprocessing, Slab
from air.imaging._template import grid_mask, grid_template

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Stack:
    X: np.ndarray
    id: np.ndarray
    grid: Grid
    anatomy: np.ndarray
    mask: np.ndarray
    qc: pd.DataFrame
    excluded: pd.DataFrame
    notes: list[str]


def assemble(
    scans: pd.DataFrame,
    preprocessing: Preprocessing,
    slab: Slab | None,
    cache: str | Path,
    include: Iterable[str] = (),
    max_excluded: float = 0.1,
) -> Stack:
    import pandas as pd

    slices, ids, qc, excluded = [], [], [], []
    for id, path in zip(scans["id"], scans["path"], strict=True):
        try:
            scan = fetch(path, preprocessing, cache)
        except ScanError as error:
            excluded.append((id, path, str(error), error.cause))
            continue
        qc.append(
            (id, scan.score, scan.passed, not scan.passed and id in include, scan.checksum, scan.digest)
        )
        if scan.passed or id in include:
            array, grid = cut(scan, slab)
            slices.append(array)
            ids.append(id)
        else:
            excluded.append((id, path, f"{path} does not match the template.", "failed QC"))
    if not ids or len(excluded) > max_excluded * len(scans):
        raise InputError(f"{len(excluded)} of {len(scans)} scans cannot be used. {excluded[0][2]}")
    X = np.stack(slices)
    if preprocessing.space == "aligned":
        anatomy = X.mean(axis=0)
        mask = anatomy > 0.2 * brightness(anatomy)
    else:
        anatomy, mask = (cut_block(block, scan.affine, slab)[0] for block in (grid_template(), grid_mask()))
    return Stack(
        X,
        np.array(ids),
        grid,
        anatomy,
        mask,
        pd.DataFrame(qc, columns=["id", "score", "passed", "forced", "checksum", "digest"]),
        pd.DataFrame(excluded, columns=["id", "path", "reason", "cause"]),
        [],
    )
