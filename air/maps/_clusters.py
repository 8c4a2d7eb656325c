"""The highlighted voxels as connected clusters."""

import nibabel as nib
import numpy as np
import pandas as pd
import scipy
from numpy.typing import NDArray

from air.imaging import Atlas, Grid

_COLUMNS = ["sign", "voxels", "volume_ml", "x", "y", "z", "p", "region", "spans"]
_CORE = 0.6  # of a cluster's strongest value
_SPANNED = 3


def find_clusters(evidence: NDArray, pattern: NDArray, grid: Grid, atlas: Atlas | None) -> pd.DataFrame:
    """A row for each group of voxels of one sign that share faces. `evidence` is zero where nothing is highlighted.

    The peak is the voxel with the lowest corrected p, and among equals the one with the strongest `pattern`. The
    region is the one that holds most of the cluster's strong core. A peak may lie beside another structure, and
    the bulk of a large cluster far from both; `spans` says where that lies.
    """
    evidence, strength = grid.to_ras(evidence), np.abs(grid.to_ras(pattern))
    labels = grid.to_ras(atlas.labels) if atlas else np.zeros(grid.shape, int)
    millilitres, rows = abs(np.linalg.det(grid.affine)) / 1000, []
    for sign in (1, -1):
        clusters, _ = scipy.ndimage.label(sign * evidence > 0)
        for voxels in scipy.ndimage.value_indices(clusters, ignore_value=0).values():
            best = np.lexsort((strength[voxels], np.abs(evidence[voxels])))[-1]
            peak, size = tuple(axis[best] for axis in voxels), len(voxels[0])
            place = nib.affines.apply_affine(grid.affine, peak).round(1)
            names = _names(labels[voxels], strength[voxels], atlas.names if atlas else {})
            rows.append((sign, size, size * millilitres, *place, 10 ** -abs(evidence[peak]), *names))
    return pd.DataFrame(rows, columns=_COLUMNS)


def _names(labels: NDArray, strength: NDArray, names: dict[int, str]) -> tuple[str, str]:
    named = labels != 0
    if not named.any():
        return "", ""
    core = pd.Series(labels[named & (strength >= _CORE * strength[named].max())]).mode()[0]
    shares = pd.Series(labels[named]).value_counts()[:_SPANNED] / len(labels)
    return names[core], "; ".join(f"{names[label]} {share:.0%}" for label, share in shares.items())
