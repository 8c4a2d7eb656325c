"""From a head that an affine map places on the template to its tissues, its warp and its volumes."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from itertools import product

import nibabel as nib
import numpy as np
import scipy

from air.imaging._atlas import Regions
from air.imaging._register import without_bias
from air.imaging._template import box, on_box, template, template_mask
from air.imaging._tissue import NoContrastError, Tissues, segment
from air.imaging._volume import Volume
from air.imaging._volumes import regional_volumes
from air.imaging._warp import Warp, find_warp

_SMALLEST_JACOBIAN = 0.02  # a fold has no logarithm
_PRIOR_RAMP = (0.1, 0.3)  # the template's share of grey matter at which a scan's counts not at all, and fully
_MASK_MM = 4.0
_MARGIN_VOXELS = 4  # around the template's mask, for a brain that spills over it


@dataclass(frozen=True, eq=False)
class Warped:
    """A head on the voxels of `box`. `folded` is the share of the brain in which the warp folds."""

    warp: Warp
    t1: Volume
    grey: Volume
    log_jacobian: Volume
    volumes: dict[str, float]
    folded: float


def on_template(scan: Volume, to_scan: np.ndarray) -> Volume:
    """The brain and its surroundings without the bias field, on the scan's voxels but placed in MNI space."""
    corners = list(product(*((0, length - 1) for length in box().data.shape)))
    reached = nib.affines.apply_affine(np.linalg.solve(scan.affine, to_scan @ box().affine), corners)
    near = np.zeros(scan.data.shape, bool)
    near[tuple(reached.clip(0, np.subtract(near.shape, 1)).astype(int).T)] = True
    head = without_bias(scan.cropped(near, _MARGIN_VOXELS), to_scan)
    return Volume(head.data, np.linalg.solve(to_scan, head.affine))


def tissues_of(head: Volume) -> Tissues:
    coarse = head.shrunk(_MASK_MM)
    mask = Volume(template_mask().sampled(coarse.data.shape, coarse.affine), coarse.affine)
    region = mask.resized(head.data.shape).data > 0.5
    if not region.any():
        raise NoContrastError
    near = head.cropped(region, _MARGIN_VOXELS)
    return segment(near, Volume(region, head.affine).cropped(region, _MARGIN_VOXELS).data)


def warp_head(head: Volume, head_scale: float, regions: Regions, unseen: Volume) -> Warped:
    """`head` is from `on_template`, and `head_scale` is its true volume over its volume there.

    `unseen` is 1 where it should have tissue, but is blank or out of view.
    """
    tissues = tissues_of(head)
    warp = find_warp(tissues)
    grey = warp.pull(tissues.grey) * _may_be_grey()
    jacobian = np.maximum(warp.jacobian, _SMALLEST_JACOBIAN)
    millilitres = jacobian * box().data * (head_scale * box().spacing.prod() / 1000)
    volumes = regional_volumes(regions, millilitres, warp.pull(tissues.brain), grey, on_box(unseen).data)
    t1, grey_map, log_jacobian = (
        Volume(data, box().affine) for data in (warp.pull(head), grey, np.log(jacobian))
    )
    folded = float((warp.jacobian[box().data > 0] <= 0).mean())
    return Warped(warp, t1, grey_map, log_jacobian, volumes | {"head_scale": head_scale}, folded)


@cache
def _may_be_grey() -> np.ndarray:
    """0 where the template has no grey matter nearby, so that dark white matter does not pass for it."""
    neighbours = scipy.ndimage.generate_binary_structure(3, 1)
    nearby = scipy.ndimage.grey_dilation(on_box(template("gm")).data, footprint=neighbours)
    return np.interp(nearby, _PRIOR_RAMP, (0, 1)).astype(np.float32)
