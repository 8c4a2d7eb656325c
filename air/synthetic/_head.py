"""A schematic head around the template brain: fluid, skull, scalp, a face and a neck."""

from functools import cache

import numpy as np
from scipy import ndimage

from air.synthetic._brain import template_brain
from air.synthetic._template import FLUID, SPACING, Volume, millimetres

# Brightness in a T1, as a share of white matter.
_BONE, _MARROW, _MUSCLE, _FAT, _CORD = 0.08, 0.4, 0.5, 1.25, 0.85


@cache
def surroundings() -> Volume:
    """Return everything but the brain, to which the brain is added."""
    x, y, z = millimetres()
    brain = template_brain()
    cavity = (ndimage.gaussian_filter(brain.inside, 2) > 0.45) | (brain.inside > 0)
    height = SPACING * ndimage.distance_transform_edt(~cavity)

    neck = np.hypot(x / 54, (y + 36) / 58) + np.maximum(z + 30, 0) < 1
    face = np.sqrt((x / 62) ** 2 + ((y - 22) / 62) ** 2 + ((z + 62) / 66) ** 2) < 1
    head = ndimage.gaussian_filter(((height < 16) | neck | face).astype(np.float32), 1.5) > 0.5
    depth = SPACING * ndimage.distance_transform_edt(head)

    image = np.interp(depth, [0, 2, 4, 6, 10], [0, _MUSCLE, _FAT, _FAT, _MUSCLE])
    image[np.sqrt(((abs(x) - 32) / 12) ** 2 + ((y - 58) / 12) ** 2 + ((z + 38) / 12) ** 2) < 1] = (
        FLUID  # eyes
    )
    image[np.sqrt((x / 14) ** 2 + ((y - 34) / 36) ** 2 + ((z + 58) / 18) ** 2) < 1] = 0  # nasal cavity
    skull = np.interp(height, [2, 4, 6, 8], [FLUID, _BONE, _MARROW, _BONE])
    image = np.where(height < 9, skull, image)
    spine = np.interp(np.hypot(x, y + 46), [4, 7, 10, 14], [_CORD, FLUID, FLUID, _BONE])
    image = np.where((np.hypot(x, y + 46) < 15) & (z < -72), spine, image)
    image = ndimage.gaussian_filter(image.astype(np.float32), 0.5)
    # The template fades to zero at its edge, where a head has fluid.
    return np.where(brain.inside > 0, 0, np.maximum(image - brain.t1, 0))
