"""One scan from its file to the grid. Nothing here depends on any other scan."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from air.imaging._files import ScanError, scan_checksum
from air.imaging._grid import MNI_AFFINE, MNI_SPACING, SHAPE, Grid, cut_block
from air.imaging._read import read_scan, voxel_digest
from air.imaging._settings import Preprocessing, Slab
from air.imaging._template import WORKING_SPACING, grid_mask, grid_template


@dataclass(frozen=True, eq=False)
class Prepared:
    volume: np.ndarray
    affine: np.ndarray
    score: float
    passed: bool
    checksum: str
    digest: str


def prepare_scan(path: str | Path, preprocessing: Preprocessing) -> Prepared:
    scan = read_scan(path, preprocessing.orientation)
    if preprocessing.space == "native":
        raise ScanError("space: native needs registration, which this version lacks.", "not registered")
    if preprocessing.space == "aligned":
        placed = scan.resized((SHAPE[0], min(SHAPE[1], scan.data.shape[1]), SHAPE[2]))
        volume, affine, score = placed.data, placed.affine, float("nan")
    else:
        volume = (
            scan.shrunk(WORKING_SPACING).smoothed_to(MNI_SPACING).sampled(SHAPE, MNI_AFFINE) * grid_mask()
        )
        affine = MNI_AFFINE
        score = float(np.corrcoef(volume[grid_mask()], grid_template()[grid_mask()])[0, 1])
    if preprocessing.normalize:
        volume = volume / brightness(volume)
    return Prepared(volume, affine, score, not score < 0.35, scan_checksum(path), voxel_digest(scan))


def brightness(volume: np.ndarray) -> np.float32:
    positive = volume[volume > 0]
    return np.float32(np.percentile(positive[positive >= 0.3 * np.percentile(positive, 98)], 75))


def cut(prepared: Prepared, slab: Slab | None) -> tuple[np.ndarray, Grid]:
    return cut_block(prepared.volume, prepared.affine, slab)
