"""One scan from its file to the grid. Nothing here depends on any other scan."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import nibabel as nib
import numpy as np

from air.imaging._files import scan_checksum
from air.imaging._grid import MNI_AFFINE, MNI_SPACING, SHAPE, Grid, cut_block
from air.imaging._header import Header
from air.imaging._read import read_scan, voxel_digest
from air.imaging._settings import Preprocessing, Slab
from air.imaging._template import WORKING_SPACING, grid_mask, grid_template
from air.imaging._volume import resized_affine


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
        from air.imaging._register import register

        found = register(scan.shrunk(WORKING_SPACING), preprocessing.seed)
        volume, affine, score = found.volume * grid_mask(), MNI_AFFINE, found.score
    elif preprocessing.space == "aligned":
        placed = scan.resized(_aligned_shape(scan.data.shape))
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


def grid_for(header: Header | None, preprocessing: Preprocessing, slab: Slab | None) -> Grid:
    """The grid that `cut` will give, known before any voxel is read. Only ``aligned`` needs a header."""
    if preprocessing.space != "aligned":
        return cut_block(np.zeros(SHAPE, bool), MNI_AFFINE, slab)[1]
    if header is None:
        raise ValueError("The grid of aligned scans depends on their header.")
    turn = nib.orientations.io_orientation(header.affine)
    stored = tuple(header.shape[axis] for axis in np.argsort(turn[:, 0]))
    in_ras = header.affine @ nib.orientations.inv_ornt_aff(turn, header.shape)
    shape = _aligned_shape(stored)
    return cut_block(np.zeros(shape, bool), resized_affine(in_ras, stored, shape), slab)[1]


def _aligned_shape(shape: tuple[int, ...]) -> tuple[int, ...]:
    return SHAPE[0], min(SHAPE[1], shape[1]), SHAPE[2]


def brightness(volume: np.ndarray) -> np.float32:
    positive = volume[volume > 0]
    return np.float32(np.percentile(positive[positive >= 0.3 * np.percentile(positive, 98)], 75))


def cut(prepared: Prepared, slab: Slab | None) -> tuple[np.ndarray, Grid]:
    return cut_block(prepared.volume, prepared.affine, slab)
