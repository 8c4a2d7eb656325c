"""Names for what the Harvard-Oxford atlas leaves out, drawn from the template's own tissue."""

from __future__ import annotations

from functools import cache

import nibabel as nib
import numpy as np
import scipy

from air.imaging._atlas import NAMED_PERCENT, Regions, harvard_oxford
from air.imaging._template import template
from air.imaging._volume import Volume

_MARGIN = "Ventricular Margin"  # where wider ventricles show, unless a warp has brought them in
_MARGIN_MM = 6.0
_IN_CEREBELLUM, _IN_WHITE_MATTER = (26, -60, -35), (26, -10, 35)
_THIRD_VENTRICLE_MM = ((-2, 2), (-26, 2), (-14, 6))


@cache
def default_atlas() -> Regions:
    """The atlas with these further regions. The margin yields to any of its own that is likely enough to be named."""
    atlas, grey, white = harvard_oxford(), template("gm"), template("wm")
    tissue = Volume(grey.data + white.data, grey.affine)

    def on_template(percent: scipy.sparse.csr_array) -> np.ndarray:
        total = percent.sum(axis=0, dtype=np.float32).reshape(atlas.shape, order="F")
        return Volume(total, atlas.affine).sampled(grey.data.shape, grey.affine) >= NAMED_PERCENT

    pieces, _ = scipy.ndimage.label(
        scipy.ndimage.binary_opening(~on_template(atlas.percent) & (tissue.data > 0.5))
    )
    cerebellum, cerebrum = (
        pieces == pieces[tuple(nib.affines.apply_affine(np.linalg.inv(grey.affine), point).astype(int))]
        for point in (_IN_CEREBELLUM, _IN_WHITE_MATTER)
    )
    ventricles = on_template(atlas.percent[[k for k, name in enumerate(atlas.names) if "Ventricle" in name]])
    margin = scipy.ndimage.distance_transform_edt(~ventricles, grey.spacing) <= _MARGIN_MM
    gaps = {
        "Cerebellum": cerebellum,
        "Deep White Matter": cerebrum & (white.data > 0.5) & ~margin,
        _MARGIN: margin,
    }

    rows, is_left = dict[str, np.ndarray](), (_millimetres(atlas)[0] < 0)[:, None, None]
    voxels = [
        np.rint((mm - grey.affine[k, 3]) / grey.affine[k, k]) for k, mm in enumerate(_millimetres(atlas))
    ]
    nearest = np.ix_(*(along.astype(int).clip(0) for along in voxels))
    for name, gap in gaps.items():
        percent = gap[nearest] * np.uint8(NAMED_PERCENT if name == _MARGIN else 100)
        rows |= {f"Left {name}": percent * is_left, f"Right {name}": percent * ~is_left}
    rows["Third Ventricle"] = np.uint8(100) * _third_ventricle(atlas, tissue)
    added = scipy.sparse.csr_array(np.array([row.ravel("F") for row in rows.values()]))
    percent = scipy.sparse.vstack([atlas.percent, added], "csr")
    return Regions((*atlas.names, *rows), percent, atlas.shape, atlas.affine)


def _third_ventricle(atlas: Regions, tissue: Volume) -> np.ndarray:
    """The template's fluid on the midline between the thalami, and a little to each side."""
    on_midline = atlas.affine.copy()
    on_midline[0, 3] = 0
    fluid = tissue.sampled((1, *atlas.shape[1:]), on_midline) < 0.5
    x, y, z = (
        (low <= mm) & (mm <= high)
        for mm, (low, high) in zip(_millimetres(atlas), _THIRD_VENTRICLE_MM, strict=True)
    )
    return fluid & x[:, None, None] & y[:, None] & z


def _millimetres(atlas: Regions) -> list[np.ndarray]:
    return [
        atlas.affine[k, k] * np.arange(length) + atlas.affine[k, 3] for k, length in enumerate(atlas.shape)
    ]
