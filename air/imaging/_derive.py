"""What is derived from a placed scan at the working resolution: grey matter and, with a warp, much more.

The scan is read again, but its pose is kept. SimpleITK is imported only when there is work for it.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import nibabel as nib
import numpy as np
from threadpoolctl import threadpool_limits

from air.imaging import _quality
from air.imaging._atlas import Regions
from air.imaging._blank import template_tissue
from air.imaging._files import ScanError
from air.imaging._gaps import default_atlas
from air.imaging._grid import MNI_AFFINE, MNI_SPACING, SHAPE, Grid
from air.imaging._intensity import brightness, restore_intensities
from air.imaging._measures import MEASURES
from air.imaging._place import Placed
from air.imaging._read import read_scan
from air.imaging._settings import Preprocessing
from air.imaging._template import WORKING_SPACING, box, grid_mask, on_box
from air.imaging._views import template_views
from air.imaging._volume import Volume


@dataclass(frozen=True, eq=False)
class Derived:
    """`maps` are measures on the scan's grid. The other fields come from a warp."""

    maps: dict[str, np.ndarray]
    volumes: dict[str, float] = field(default_factory=dict)
    views: np.ndarray | None = None
    score: float = float("nan")
    problem: str = ""

    def to_entry(self) -> dict[str, Any]:
        """As plain arrays and scalars."""
        entry = self.maps | {"columns": list(self.volumes), "volumes": list(self.volumes.values())}
        if self.views is None:
            return entry
        return entry | {"views": self.views, "score": self.score, "problem": self.problem}

    @classmethod
    def from_entry(cls, entry: dict[str, Any]) -> Derived:
        maps = {name: entry[name] for name in MEASURES if name in entry}
        volumes = {str(name): float(ml) for name, ml in zip(entry["columns"], entry["volumes"], strict=True)}
        return cls(
            maps, volumes, **{name: entry[name] for name in ("views", "score", "problem") if name in entry}
        )


def derive(
    path: str | Path, preprocessing: Preprocessing, placed: Placed, regions: Callable[[], Regions]
) -> Derived:
    """`regions` gives what `regions_for_volumes` does. Raises `ScanError` if the scan cannot be segmented."""
    from air.imaging import _anatomy, _itk, _tissue

    try:
        with threadpool_limits(1), _itk.one_quiet_thread():
            scan = _read(path, preprocessing)
            if preprocessing.space == "aligned":
                return Derived({"grey_matter": _aligned_grey(path, scan, placed.volume.shape)})
            head = _anatomy.on_template(scan.shrunk(WORKING_SPACING), placed.to_scan)
            if preprocessing.nonlinear:
                return _warped(head, placed, regions())
            return Derived({"grey_matter": _on_grid(_anatomy.tissues_of(head).grey) * grid_mask()})
    except _tissue.NoContrastError:
        raise ScanError(
            f"{path} does not show fluid, grey and white matter as a T1-weighted brain scan does. If it is a "
            "finished map, set normalize: false, and remove `measures` and `registration`.",
            "no tissue contrast",
        ) from None


def sharp_t1(
    path: str | Path, preprocessing: Preprocessing, placed: Placed, warped: bool = False
) -> nib.Nifti1Image:
    """The scan's `volume` at 2 mm, for drawing. Like it, this is masked to the brain unless ``aligned``."""
    from air.imaging import _anatomy, _itk, _warp

    scan = _read(path, preprocessing).shrunk(WORKING_SPACING)
    if preprocessing.space == "native" or warped:
        with _itk.one_quiet_thread():
            scan = _anatomy.on_template(scan, placed.to_scan)
            if warped:
                scan = Volume(_warp.find_warp(_anatomy.tissues_of(scan)).pull(scan), box().affine)
    if placed.mni:
        scan = Volume(on_box(scan).data * box().data, box().affine)
    grid = Grid(scan.data.shape, scan.affine, mni=placed.mni)
    return grid.to_image(grid.from_ras(scan.data / (brightness(scan.data) if preprocessing.normalize else 1)))


@cache
def regions_for_volumes() -> Regions:
    return default_atlas().sampled(box().data.shape, box().affine)


def _read(path: str | Path, preprocessing: Preprocessing) -> Volume:
    scan = read_scan(path, preprocessing.orientation)
    return restore_intensities(scan)[0] if preprocessing.normalize else scan


def _aligned_grey(path: str | Path, scan: Volume, shape: tuple[int, ...]) -> np.ndarray:
    from air.imaging._tissue import segment, stripped_region

    working = scan.resized(tuple(np.maximum(scan.shrunk(WORKING_SPACING).data.shape, shape)))
    region = stripped_region(working)
    if region is None:
        raise ScanError(
            f"{path} does not show a brain alone, at its true size, so its grey matter cannot be told from its "
            "scalp. Strip the skull first or, for whole heads, set cohort.space to native.",
            "not a stripped brain",
        )
    return segment(working, region).grey.resized(shape).data


def _warped(head: Volume, placed: Placed, regions: Regions) -> Derived:
    from air.imaging._anatomy import warp_head

    unseen = Volume((placed.blank & template_tissue(is_t1=True)).astype(np.float32), MNI_AFFINE)
    warped = warp_head(head, float(abs(np.linalg.det(placed.to_scan))), regions, unseen)
    t1 = _on_grid(warped.t1)
    maps = {
        "t1": t1 / np.float32(brightness(t1 * grid_mask())),
        "grey_matter": _on_grid(warped.grey),
        "jacobian": _on_grid(warped.log_jacobian),
    }
    score = _quality.template_match(t1, ~placed.blank)
    masked = {name: np.where(grid_mask(), data, 0) for name, data in maps.items()}
    return Derived(
        masked, warped.volumes, template_views(t1), score, _quality.warp_problem(score, warped.folded)
    )


def _on_grid(volume: Volume) -> np.ndarray:
    return volume.smoothed_to(MNI_SPACING).sampled(SHAPE, MNI_AFFINE)
