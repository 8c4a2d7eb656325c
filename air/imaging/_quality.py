"""Whether a scan lies where it should. The marks are fixed: no scan fails for being unlike other people's.

A plain correlation cannot tell, for any bright ball fills the template's mask as well as a brain does.
So scores are correlations of detail: what is left after a band-pass filter.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, lru_cache

import numpy as np
import scipy

from air.imaging._grid import MNI_AFFINE, SHAPE
from air.imaging._template import grid_mask, grid_template, ventricle_zone

PASS_MARK = 0.35
CONVINCING = 0.5  # a registration that scores less is tried again from other starts
MIN_COVERAGE = 0.85  # the share of the brain that must be in the field of view
WARPED_PASS_MARK = 0.55
MAX_FOLDED = 0.001  # the share of the brain in which a warp may fold
MAX_OFFSET = 1  # in voxels of the grid, for scans that AIR did not register

_FINE, _BROAD, _BROAD_IN_COHORT = 0.7, 3.0, 1.5  # Gaussian widths, in voxels of the grid
# Lengths against the template's. Adults are near 0.93, and small children need less. The upper end holds for the
# volume too, since the template is as large as the largest heads.
_SIZE_RANGE = (0.6, 1.3)
_RIM_VOXELS = 3
_WORTH_MOVING = 1.05  # a move that improves the match by less than this factor does not count


def template_match(volume: np.ndarray, covered: np.ndarray) -> float:
    """The correlation of detail with the template, leaving out the brain's rim and the ventricles."""
    return correlation(*template_details(volume, covered, "t1"))


def template_details(volume: np.ndarray, covered: np.ndarray, contrast: str) -> tuple[np.ndarray, np.ndarray]:
    """The detail of the scan, and that of the template in the same field of view."""
    detail, of_template = _details_in((_scored_region() & covered).tobytes(), contrast)
    return detail(volume), of_template


@lru_cache(2)
def _details_in(region: bytes, contrast: str) -> tuple[Callable[[np.ndarray], np.ndarray], np.ndarray]:
    """Most scans cover the whole region, and so share the filter and the template's detail."""
    detail = _band_pass(np.frombuffer(region, bool).reshape(SHAPE))
    return detail, detail(grid_template(contrast))


def size_problem(to_scan: np.ndarray) -> str:
    """Why no head fits the template by this transform, if none does."""
    stretches = np.linalg.svd(to_scan[:3, :3], compute_uv=False)
    if _SIZE_RANGE[0] <= stretches.min() and max(stretches.max(), stretches.prod()) <= _SIZE_RANGE[1]:
        return ""
    return (
        f"Its brain is {stretches.min():.2f} to {stretches.max():.2f} times as long as the template's, with "
        f"{stretches.prod():.2f} times the volume, and no head is that size. Check the voxel size in its header."
    )


def warp_problem(score: float, folded: float) -> str:
    if score < WARPED_PASS_MARK:
        return (
            f"Its match to the template after the warp is {score:.2f}, and {WARPED_PASS_MARK} is needed. "
            "Look for motion, or too little contrast between grey and white matter."
        )
    if folded > MAX_FOLDED:
        return (
            f"Its warp folds in {folded:.1%} of the brain, and {MAX_FOLDED:.1%} is allowed, so its local "
            "volumes cannot be trusted. Look for a large lesion."
        )
    return ""


def alignment_problem(score: float, offset: int) -> str:
    if score < PASS_MARK:
        return f"Its match to the mean of the other scans is {score:.2f}, and {PASS_MARK} is needed."
    if offset > MAX_OFFSET:
        return f"It lies about {offset} voxels of the grid from the other scans."
    return ""


def cohort_detail(volume: np.ndarray) -> np.ndarray:
    """The detail by which aligned scans are compared. It is linear in `volume`."""
    blur = scipy.ndimage.gaussian_filter
    return blur(volume, _FINE, mode="nearest") - blur(volume, _BROAD_IN_COHORT, mode="nearest")


def correlation(first: np.ndarray, second: np.ndarray) -> float:
    """Pearson's, or 0 if either side is constant."""
    if np.ptp(first) == 0 or np.ptp(second) == 0:
        return 0.0
    return float(np.corrcoef(first.ravel(), second.ravel())[0, 1])


def offset(first: np.ndarray, second: np.ndarray) -> int:
    """By how many voxels, along its worst axis, `first` would have to move to match `second` best.

    The coronal axis of a thin slab does not count: its voxels are finer than brains are alike.
    """
    overlap = scipy.fft.irfftn(scipy.fft.rfftn(first) * scipy.fft.rfftn(second).conj(), first.shape)
    if overlap.max() < _WORTH_MOVING * overlap[0, 0, 0]:
        return 0
    peak = np.array(np.unravel_index(overlap.argmax(), overlap.shape))
    return int(np.minimum(peak, overlap.shape - peak)[np.equal(overlap.shape, SHAPE)].max(initial=0))


def _band_pass(region: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """A filter that sees only `region`, so that the region's own edge is not detail."""
    weight = region.astype(np.float32)
    fine, broad = (np.maximum(scipy.ndimage.gaussian_filter(weight, w), 1e-6) for w in (_FINE, _BROAD))

    def detail(volume: np.ndarray) -> np.ndarray:
        seen, blur = volume * weight, scipy.ndimage.gaussian_filter
        return (blur(seen, _FINE) / fine - blur(seen, _BROAD) / broad) * weight

    return detail


@cache
def _scored_region() -> np.ndarray:
    """Atrophy moves the cortex and the walls of the ventricles most, so neither counts."""
    interior = scipy.ndimage.binary_erosion(grid_mask(), iterations=_RIM_VOXELS)
    return interior & (ventricle_zone().sampled(SHAPE, MNI_AFFINE) < 0.5)
