"""Maps on disk."""

from pathlib import Path

import nibabel as nib
import numpy as np
from numpy.typing import NDArray

from air.files import atomic
from air.imaging import Grid


def write_map(path: str | Path, values: NDArray, grid: Grid) -> None:
    with atomic(path) as partial:
        grid.to_image(values).to_filename(partial)


def read_map(path: str | Path, grid: Grid) -> NDArray[np.float64]:
    """A file from `write_map`, shaped like one scan again."""
    return grid.from_ras(nib.Nifti1Image.from_filename(path).get_fdata())
