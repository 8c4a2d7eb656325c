"""The highlighted voxels as connected clusters."""

import nibabel as nib
import numpy as np
import pandas as pd
import scipy
from numpy.typing import NDArray

from air.imaging import Atlas, Grid

_COLUMNS = ["sign", "voxels", "volume_ml", "x", "y", "z", "p", "region", "spans"]
_SPANNED = 3


def find_clusters(evidence: NDArray, pattern: NDArray, grid: Grid, atlas: Atlas | None) -> pd.DataFrame:
    """A row for each group of voxels of one sign that share faces. `evidence` is zero where nothing is highlighted.

    The peak is the voxel with the lowest corrected p, and among equals the one with the strongest `pattern`. The
    region is the peak's, or that of the best voxel that has one. `spans` says where the bulk of the cluster lies.
    """
    evidence, strength = grid.to_ras(evidence), np.abs(grid.to_ras(pattern))
    labels = grid.to_ras(atlas.labels) if atlas else np.zeros(grid.shape, int)
    millilitres, rows = abs(np.linalg.det(grid.affine)) / 1000, []
    for sign in (1, -1):
        clusters, _ = scipy.ndimage.label(sign * evidence > 0)
        for voxels in scipy.ndimage.value_indices(clusters, ignore_value=0).values():
            ranked = np.lexsort((strength[voxels], np.abs(evidence[voxels])))[::-1]
            peak, size = tuple(axis[ranked[0]] for axis in voxels), len(ranked)
            place = nib.affines.apply_affine(grid.affine, peak).round(1)
            names = _names(labels[voxels][ranked], atlas.names if atlas else {})
            rows.append((sign, size, size * millilitres, *place, 10 ** -abs(evidence[peak]), *names))
    return pd.DataFrame(rows, columns=_COLUMNS)


def _names(labels: NDArray, names: dict[int, str]) -> tuple[str, str]:
    if not len(named := labels[labels != 0]):
        return "", ""
    shares = pd.Series(named).value_counts().head(_SPANNED) / len(labels)
    return names[named[0]], "; ".join(f"{names[label]} {share:.0%}" for label, share in shares.items())
