"""Regional volumes, in millilitres of the person's own head."""

from __future__ import annotations

import numpy as np

from air.imaging._atlas import Regions

_VENTRICLES = ("lateral_ventricle_left", "lateral_ventricle_right")
# These are part white, or as bright as if they were, so all their tissue counts.
_WHOLE = (
    *("hippocampus", "amygdala", "thalamus", "caudate", "putamen", "pallidum", "accumbens"),
    *("brain_stem", "cerebellum", "deep_white_matter"),
)
_VENTRICLE_PERCENT = 5  # no other fluid is near, so the atlas need only say where to look
_MAX_UNSEEN, _MAX_UNSEEN_IN_ALL = 0.05, 0.01  # shares of a region, and of the whole brain


def regional_volumes(
    regions: Regions, millilitres: np.ndarray, brain: np.ndarray, grey: np.ndarray, unseen: np.ndarray
) -> dict[str, float]:
    """All arrays are on the voxels of `regions`: what each voxel holds in the person's head, and its tissues.

    A region that is partly `unseen` has no volume (NaN).
    """

    def total(weights: np.ndarray, share: np.ndarray) -> np.ndarray:
        return weights @ (share * millilitres).ravel(order="F").astype(float)

    grey_in = total(regions.percent, grey) / 100
    brain_in = total(regions.percent, brain) / 100
    fluid_in = total(regions.percent >= _VENTRICLE_PERCENT, 1 - brain)
    is_unseen = total(regions.percent, unseen) > _MAX_UNSEEN * total(regions.percent, np.ones_like(brain))
    volumes = {}
    for row, column in enumerate(regions.columns):
        if column.startswith("ventricular_margin"):  # a place, and not a structure
            continue
        amounts = fluid_in if "ventricle" in column else brain_in if column.startswith(_WHOLE) else grey_in
        volumes[column] = np.nan if is_unseen[row] else float(amounts[row])
    if (unseen * millilitres).sum() > _MAX_UNSEEN_IN_ALL * millilitres.sum():
        millilitres = millilitres * np.nan
    first = {
        "brain": float((brain * millilitres).sum(dtype=float)),
        "grey_matter": float((grey * millilitres).sum(dtype=float)),
        "ventricles": sum(volumes[column] for column in _VENTRICLES),
        "hippocampus_left": volumes["hippocampus_left"],
        "hippocampus_right": volumes["hippocampus_right"],
    }
    return first | volumes
