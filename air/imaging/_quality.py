from __future__ import annotations

import numpy as np

from air.imaging._template import grid_mask, grid_template

CONVINCING = 0.55


def template_match(volume: np.ndarray, covered: np.ndarray) -> float:
    m = grid_mask() & covered
    return float(np.nan_to_num(np.corrcoef(volume[m], grid_template()[m])[0, 1]))
