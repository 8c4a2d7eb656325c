"""One scan from its file to what a model sees of it. Nothing here depends on any other scan."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import nibabel as nib
import numpy as np

from air.imaging._derive import Derived, derive, regions_for_volumes
from air.imaging._grid import Grid, cut_block
from air.imaging._intensity import brightness, filled
from air.imaging._measures import join_measures
from air.imaging._place import Placed, place_scan
from air.imaging._settings import Preprocessing, Slab
from air.imaging._template import grid_mask
from air.imaging._volume import FWHM_PER_SIGMA, local_mean


@dataclass(frozen=True, eq=False)
class Prepared(Placed):
    """A scan on the grid, with its measures.

    `volume` stays the person's own image, neither warped nor smoothed. After a warp, `score`, `problem` and
    `views` are about the warped one. `volumes` are in millilitres, and there are none without a warp.
    """

    unsmoothed: dict[str, np.ndarray]
    smoothing: float
    volumes: dict[str, float]

    @cached_property
    def maps(self) -> dict[str, np.ndarray]:
        """Each measure that was asked for, like `volume`. Smoothing does not reach outside the brain."""
        if not self.smoothing:
            return self.unsmoothed
        brain = grid_mask() if self.mni else filled(np.abs(self.volume) > 0.1 * brightness(self.volume))
        sigma = self.smoothing / FWHM_PER_SIGMA / nib.affines.voxel_sizes(self.affine)
        return {name: local_mean(data, brain, sigma) * brain for name, data in self.unsmoothed.items()}


def prepare_scan(path: str | Path, preprocessing: Preprocessing) -> Prepared:
    """Bring a scan to the grid. Raises `ScanError` if it cannot be used at all, but not if it fails QC."""
    placed = place_scan(path, preprocessing)
    derived = derive(path, preprocessing, placed, regions_for_volumes) if preprocessing.segments else None
    return combine(placed, derived, preprocessing)


def combine(placed: Placed, derived: Derived | None, preprocessing: Preprocessing) -> Prepared:
    maps, volumes = {"t1": placed.volume}, {}
    if derived:
        maps, volumes = maps | derived.maps, derived.volumes
        if derived.views is not None:
            placed = replace(placed, views=derived.views)
            if placed.passed:  # a warp can flatter a scan that lies in the wrong place
                placed = replace(placed, score=derived.score, problem=derived.problem)
    chosen = {name: maps[name] for name in preprocessing.measures}
    return Prepared(**vars(placed), unsmoothed=chosen, smoothing=preprocessing.smoothing, volumes=volumes)


def cut(prepared: Prepared, slab: Slab | None) -> tuple[np.ndarray, Grid]:
    """The slab (None: the whole volume) of each measure, side by side, and the grid that puts one back."""
    parts = {}
    for name, data in prepared.maps.items():
        parts[name], grid = cut_block(data, prepared.affine, slab)
    return join_measures(parts), replace(grid, mni=prepared.mni)
