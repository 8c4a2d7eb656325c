"""Named regions on a grid."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Atlas:
    labels: NDArray[np.integer]  # shaped like one measure of a scan; 0 is no region
    names: dict[int, str]
    fitted: NDArray | None = None  # the affine that places an aligned cohort's grid in MNI space
