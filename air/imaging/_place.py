"""One scan from its file to the grid, by an affine map at most, and the checks on where it lies."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path

import nibabel as nib
import numpy as np
from threadpoolctl import threadpool_limits

from air.imaging import _quality
from air.imaging._blank import blank_in_aligned, blank_in_template, in_empty_slices, template_tissue
from air.imaging._files import ScanError, scan_checksum
from air.imaging._grid import MNI_AFFINE, MNI_SPACING, SHAPE, Grid, cut_block
from air.imaging._header import Header, check_header
from air.imaging._identity import signature
from air.imaging._intensity import brightness, restore_intensities, zero_problem
from air.imaging._read import read_scan, voxel_digest
from air.imaging._settings import Preprocessing, Slab
from air.imaging._template import WORKING_SPACING, grid_interior, grid_mask
from air.imaging._views import aligned_views, template_views
from air.imaging._volume import Volume, resized_affine

_HEAD_RANGE_MM = (60.0, 600.0)


@dataclass(frozen=True, eq=False)
class Placed:
    """A scan on the grid.

    `volume` is float32 in RAS order and `affine` places it. `score` is its match to the template; an
    ``aligned`` scan has none (NaN) until `assemble` compares it with its cohort. `problem` says why it
    fails QC, and is empty if it passes. `checksum` is the SHA-256 of the file, and `digest` that of its
    voxels however they are stored. `views` are the cuts for the contact sheets. `blank` marks the voxels of
    `volume` that are out of view or erased, and `signature` tells its brain from others. `mni` says that the
    grid is in MNI space, and `to_scan` leads from the grid's millimetres to the scan's. `voxel_mm` is the longest
    side of the scan's own voxels.
    """

    volume: np.ndarray
    affine: np.ndarray
    score: float
    problem: str
    checksum: str
    digest: str
    views: np.ndarray
    blank: np.ndarray
    signature: np.ndarray
    mni: bool
    to_scan: np.ndarray
    voxel_mm: float

    @property
    def passed(self) -> bool:
        return not self.problem


@dataclass(frozen=True, eq=False)
class _Head:
    """A head on the MNI grid, unmasked."""

    head: np.ndarray
    blank: np.ndarray
    score: float
    problem: str
    to_scan: np.ndarray


def place_scan(path: str | Path, preprocessing: Preprocessing) -> Placed:
    """Bring a scan to the grid. Raises `ScanError` if it cannot be read, but not if it fails QC."""
    if preprocessing.space != "aligned":
        check_field_of_view(path, check_header(path, preprocessing.orientation))
    scan = read_scan(path, preprocessing.orientation)
    digest, problem = voxel_digest(scan), ""
    if preprocessing.normalize:
        scan, problem = restore_intensities(scan)
    if preprocessing.space == "aligned":
        resized = scan.resized(_aligned_shape(scan.data.shape))
        volume, affine, score, to_scan = resized.data, resized.affine, float("nan"), np.eye(4)
        views, blank, region = aligned_views(volume), blank_in_aligned(volume), np.ones(volume.shape, bool)
    else:
        place = _registered if preprocessing.space == "native" else _resampled
        # More threads round differently, and registration would then stop at another pose.
        with threadpool_limits(1):
            placed = place(scan.shrunk(WORKING_SPACING), preprocessing)
        volume, affine, score = np.where(grid_mask(), placed.head, 0), MNI_AFFINE, placed.score
        views, region = template_views(placed.head), grid_interior()
        blank = placed.blank | in_empty_slices(scan, placed.to_scan)
        problem, to_scan = problem or placed.problem, placed.to_scan
        if preprocessing.normalize:
            problem = problem or zero_problem(volume[region], scan.data)
    if preprocessing.normalize:
        volume = volume / np.float32(brightness(volume))
    return Placed(
        volume=volume,
        affine=affine,
        score=score,
        problem=problem,
        checksum=scan_checksum(path),
        digest=digest,
        views=views,
        blank=blank,
        signature=signature(volume, region),
        mni=preprocessing.space != "aligned",
        to_scan=to_scan,
        voxel_mm=round(float(scan.spacing.max()), 2),
    )


def grid_for(header: Header | None, preprocessing: Preprocessing, slab: Slab | None) -> Grid:
    """The grid that `cut` will give, known before any voxel is read. Only ``aligned`` needs a header."""
    if preprocessing.space != "aligned":
        return replace(cut_block(np.zeros(SHAPE, bool), MNI_AFFINE, slab)[1], mni=True)
    if header is None:
        raise ValueError("The grid of aligned scans depends on their header.")
    turn = nib.orientations.io_orientation(header.affine)
    stored = tuple(header.shape[axis] for axis in np.argsort(turn[:, 0]))
    in_ras = header.affine @ nib.orientations.inv_ornt_aff(turn, header.shape)
    shape = _aligned_shape(stored)
    return cut_block(np.zeros(shape, bool), resized_affine(in_ras, stored, shape), slab)[1]


def _aligned_shape(shape: tuple[int, ...]) -> tuple[int, ...]:
    return SHAPE[0], min(SHAPE[1], shape[1]), SHAPE[2]


def check_field_of_view(path: str | Path, header: Header) -> None:
    low, high = _HEAD_RANGE_MM
    extent = nib.affines.voxel_sizes(header.affine) * header.shape
    if extent.min() < low or extent.max() > high:
        raise ScanError(
            f"{path} spans {' x '.join(f'{mm:.0f}' for mm in extent)} mm, which is not a whole brain. "
            "Check the voxel size in its header. For slabs on a common grid, set cohort.space to aligned.",
            "not a whole brain",
        )


def _registered(scan: Volume, preprocessing: Preprocessing) -> _Head:
    from air.imaging._register import register

    found = register(scan, preprocessing.seed)
    blank = blank_in_template(found.volume, found.covered)
    advice = (
        "It may not be a T1-weighted brain scan, or its header may give the wrong orientation or voxel size."
    )
    problem = _template_problem(found.score, blank, preprocessing, advice) or _quality.size_problem(
        found.to_scan
    )
    return _Head(found.volume, blank, found.score, problem, found.to_scan)


def _resampled(scan: Volume, preprocessing: Preprocessing) -> _Head:
    head = scan.smoothed_to(MNI_SPACING).sampled(SHAPE, MNI_AFFINE)
    covered = scan.covers(SHAPE, MNI_AFFINE)
    contrasts = ("t1",) if preprocessing.normalize else ("t1", "gm")
    pairs = [_quality.template_details(head, covered, contrast) for contrast in contrasts]
    scores = [_quality.correlation(*pair) for pair in pairs]
    score, details = max(scores), pairs[np.argmax(scores)]
    blank = blank_in_template(head, covered)
    advice = "It may not be in MNI space, or not T1-weighted; grey-matter maps need normalize: false."
    problem = _template_problem(score, blank, preprocessing, advice)
    if not problem and (offset := _quality.offset(*details)) > _quality.MAX_OFFSET:
        problem = f"It lies about {offset * MNI_SPACING:.0f} mm from the template, so it is not in MNI space."
    return _Head(head, blank, score, problem, np.eye(4))


def _template_problem(score: float, blank: np.ndarray, preprocessing: Preprocessing, advice: str) -> str:
    if score < _quality.PASS_MARK:
        return f"Its match to the template is {score:.2f}, and {_quality.PASS_MARK} is needed. {advice}"
    share = 1 - blank[template_tissue(preprocessing.normalize)].mean()
    if share < _quality.MIN_COVERAGE:
        return (
            f"Only {share:.0%} of the brain is in its field of view and not blank; "
            f"{_quality.MIN_COVERAGE:.0%} is needed."
        )
    return ""
