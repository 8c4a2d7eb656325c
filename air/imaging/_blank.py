"""Where a scan has no signal although a brain has tissue there: out of view, or erased."""

from __future__ import annotations

from functools import cache

import numpy as np
import scipy

from air.imaging._grid import MNI_AFFINE, SHAPE
from air.imaging._intensity import brightness
from air.imaging._template import grid_interior, grid_mask, grid_template, ventricle_zone
from air.imaging._volume import Volume

_BLANK = 0.01  # of white matter. Fluid and bone are brighter, unless they were erased
_TISSUE = 0.55  # of white matter, in a mean of many brains
_FLUID_VOXELS = 3  # the side of a cube that fits into no sulcus
_VENTRICLE_VOXELS = 4  # how far ventricles grow
_IN_PLANE = np.array([[[0, 1, 0], [1, 1, 1], [0, 1, 0]]], bool)


def blank_in_template(head: np.ndarray, covered: np.ndarray) -> np.ndarray:
    """The voxels of the MNI grid of which the unmasked `head` shows nothing."""
    blank = np.abs(head) <= _BLANK * brightness(head * grid_mask())
    skull = scipy.ndimage.binary_dilation(grid_mask(), iterations=2) & ~grid_mask()
    if blank[skull].mean() > 0.5:
        # The brain was stripped, perhaps of its fluid too, and atrophy draws it back from the surface.
        blank = _wider_than_fluid(blank) & grid_interior()
    return blank | ~covered


def in_empty_slices(scan: Volume, to_scan: np.ndarray) -> np.ndarray:
    """The inner voxels of the MNI grid that lie in a slice of one value. Shrinking would blur it away."""
    empty, to_voxels = np.zeros(SHAPE, bool), np.linalg.solve(scan.affine, to_scan @ MNI_AFFINE)
    for row, plane in zip(to_voxels, ((1, 2), (0, 2), (0, 1)), strict=False):
        if (is_flat := np.ptp(scan.data, axis=plane) == 0).any():
            along = np.tensordot(row[:3], np.indices(SHAPE), 1) + row[3]
            empty |= is_flat.take(np.rint(along).astype(int), mode="clip")
    return empty & grid_interior()


def blank_in_aligned(volume: np.ndarray) -> np.ndarray:
    return _wider_than_fluid(np.abs(volume) <= _BLANK * brightness(volume))


@cache
def template_tissue(is_t1: bool) -> np.ndarray:
    """Where every brain has signal. A map that may be of grey matter has none in the white."""
    tissue = grid_template() > _TISSUE * brightness(grid_template()) if is_t1 else grid_template("gm") > 0.5
    return tissue & (ventricle_zone().sampled(SHAPE, MNI_AFFINE) < 0.5)


def expected_tissue(middle: np.ndarray) -> np.ndarray:
    """The same from the middle of an aligned cohort, which is like one X."""
    shrink, grow = scipy.ndimage.binary_erosion, scipy.ndimage.binary_dilation
    tissue, outline = _tissue_and_outline(middle)
    ventricles = shrink(outline, _IN_PLANE, 2 * _VENTRICLE_VOXELS) & ~tissue
    return tissue & shrink(outline, _IN_PLANE, 1) & ~grow(ventricles, iterations=_VENTRICLE_VOXELS)


def inner_brain(middle: np.ndarray) -> np.ndarray:
    """Where every brain of an aligned cohort is, away from its outline."""
    return scipy.ndimage.binary_erosion(_tissue_and_outline(middle)[1], _IN_PLANE, 2)


def _tissue_and_outline(middle: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    tissue = middle > _TISSUE * brightness(middle)
    return tissue, scipy.ndimage.binary_fill_holes(
        scipy.ndimage.binary_closing(tissue, _IN_PLANE, 2), _IN_PLANE
    )


def _wider_than_fluid(blank: np.ndarray) -> np.ndarray:
    """Blank blocks, and whole blank planes, which are lost slices."""
    core = scipy.ndimage.minimum_filter(blank, _FLUID_VOXELS)
    wide = scipy.ndimage.maximum_filter(core, _FLUID_VOXELS)
    for plane in ((0, 1), (0, 2), (1, 2)):
        wide |= blank.all(axis=plane, keepdims=True)
    return wide
