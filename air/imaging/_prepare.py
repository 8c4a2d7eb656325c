"""One scan from its file to the grid. Nothing here depends on any other scan."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import nibabel as nib
import numpy as np
from threadpoolctl import threadpool_limits

from air.imaging import _quality
from air.imaging._files import ScanError, scan_checksum
from air.imaging._grid import MNI_AFFINE, MNI_SPACING, SHAPE, Grid, cut_block
from air.imaging._header import Header
from air.imaging._read import read_scan, voxel_digest
from air.imaging._settings import Preprocessing, Slab
from air.imaging._template import WORKING_SPACING, grid_mask
from air.imaging._views import aligned_views, template_views
from air.imaging._volume import Volume, resized_affine

_HEAD_RANGE_MM = (60.0, 600.0)


@dataclass(frozen=True, eq=False)
class Prepared:
    """A scan on the grid.

    `volume` is float32 in RAS order and `affine` places it. `score` is its match to the template; an
    ``aligned`` scan has none (NaN) until `assemble` compares it with its cohort. `problem` says why it
    fails QC, and is empty if it passes. `checksum` is the SHA-256 of the file, and `digest` that of its
    voxels however they are stored. `views` are the cuts for the contact sheets.
    """

    volume: np.ndarray
    affine: np.ndarray
    score: float
    problem: str
    checksum: str
    digest: str
    views: np.ndarray

    @property
    def passed(self) -> bool:
        return not self.problem


def prepare_scan(path: str | Path, preprocessing: Preprocessing) -> Prepared:
    """Bring a scan to the grid. Raises `ScanError` if it cannot be read, but not if it fails QC."""
    scan = read_scan(path, preprocessing.orientation)
    digest = voxel_digest(scan)
    if preprocessing.space == "aligned":
        resized = scan.resized(_aligned_shape(scan.data.shape))
        volume, affine, score, problem = resized.data, resized.affine, float("nan"), ""
        views = aligned_views(volume)
    else:
        _check_field_of_view(path, scan)
        place = _registered if preprocessing.space == "native" else _resampled
        # More threads round differently, and registration would then stop at another pose.
        with threadpool_limits(1):
            scan = scan.shrunk(WORKING_SPACING)
            head, score, problem = place(scan, preprocessing)
        volume, affine, views = np.where(grid_mask(), head, 0), MNI_AFFINE, template_views(head)
    if preprocessing.normalize:
        volume = volume / np.float32(brightness(volume))
    return Prepared(volume, affine, score, problem, scan_checksum(path), digest, views)


def cut(prepared: Prepared, slab: Slab | None) -> tuple[np.ndarray, Grid]:
    """The slab (None: the whole volume) as an array like one X, and the grid that puts it back."""
    return cut_block(prepared.volume, prepared.affine, slab)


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


def brightness(volume: np.ndarray) -> float:
    """The upper quartile of tissue, which is white matter. Without the fluid, atrophy hardly moves it."""
    positive = volume[volume > 0]
    if not positive.size:
        return 1.0
    return float(np.percentile(positive[positive >= 0.3 * np.percentile(positive, 98)], 75))


def _aligned_shape(shape: tuple[int, ...]) -> tuple[int, ...]:
    return SHAPE[0], min(SHAPE[1], shape[1]), SHAPE[2]


def _check_field_of_view(path: str | Path, scan: Volume) -> None:
    low, high = _HEAD_RANGE_MM
    if scan.extent.min() < low or scan.extent.max() > high:
        raise ScanError(
            f"{path} spans {' x '.join(f'{mm:.0f}' for mm in scan.extent)} mm, which is not a whole brain. "
            "Check the voxel size in its header. For slabs on a common grid, set cohort.space to aligned.",
            "not a whole brain",
        )


def _registered(scan: Volume, preprocessing: Preprocessing) -> tuple[np.ndarray, float, str]:
    from air.imaging._register import register

    found = register(scan, preprocessing.seed)
    advice = "It may not be a T1-weighted brain scan, or its header may give the wrong orientation."
    return found.volume, found.score, _problem(found.score, found.covered, advice)


def _resampled(scan: Volume, preprocessing: Preprocessing) -> tuple[np.ndarray, float, str]:
    head = scan.smoothed_to(MNI_SPACING).sampled(SHAPE, MNI_AFFINE)
    covered = scan.covers(SHAPE, MNI_AFFINE)
    contrasts = ("t1",) if preprocessing.normalize else ("t1", "gm")
    pairs = [_quality.template_details(head, covered, contrast) for contrast in contrasts]
    scores = [_quality.correlation(*pair) for pair in pairs]
    score, details = max(scores), pairs[np.argmax(scores)]
    advice = "It may not be in MNI space, or not T1-weighted; grey-matter maps need normalize: false."
    problem = _problem(score, covered, advice)
    if not problem and (offset := _quality.offset(*details)) > _quality.MAX_OFFSET:
        problem = f"It lies about {offset * MNI_SPACING:.0f} mm from the template, so it is not in MNI space."
    return head, score, problem


def _problem(score: float, covered: np.ndarray, advice: str) -> str:
    if score < _quality.PASS_MARK:
        return f"Its match to the template is {score:.2f}, and {_quality.PASS_MARK} is needed. {advice}"
    if (share := _quality.coverage(covered)) < _quality.MIN_COVERAGE:
        return (
            f"Only {share:.0%} of the brain is in its field of view; {_quality.MIN_COVERAGE:.0%} is needed."
        )
    return ""
