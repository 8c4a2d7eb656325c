"""Rough placements of the template on a head, for registration to start from.

A placement is a 4 x 4 matrix from MNI millimetres to the scan's millimetres.
"""

from __future__ import annotations

from itertools import product

import nibabel as nib
import numpy as np
from scipy import fft, ndimage

from air.imaging._template import template, template_mask
from air.imaging._volume import Volume

_TYPICAL_SIZE = 0.92  # the template is larger than most brains
_CAP_MM = 80.0
_SCALP_MM = 7.0  # half of scalp and skull, so that it suits heads and stripped brains alike
_SEARCH_SPACING = 6.0
_SEARCH_PITCHES = (-40, -20, 0, 20, 40)
_SEARCH_SIZES = (0.85, 0.97)


def crown_start(head: Volume, reference: Volume) -> np.ndarray:
    """Match the top of the head to the top of `reference`. A centre of mass would sink into the neck."""
    start = np.diag([_TYPICAL_SIZE] * 3 + [1.0])
    start[:3, 3] = _crown(head) - (0, 0, _SCALP_MM) - _TYPICAL_SIZE * _crown(reference)
    return start


def searched_starts(head: Volume, count: int) -> list[np.ndarray]:
    """The best placements over a range of pitches and sizes and every shift. They rest on no landmark."""
    brain = template().shrunk(_SEARCH_SPACING)
    mask = template_mask().shrunk(_SEARCH_SPACING).data > 0.3
    head = head.shrunk(_SEARCH_SPACING)
    found = []
    for pitch, size in product(_SEARCH_PITCHES, _SEARCH_SIZES):
        turn = nib.affines.from_matvec(size * nib.eulerangles.euler2mat(x=np.radians(pitch)))
        shape, affine = _box_around(head, turn @ brain.affine, margin=np.array(mask.shape) // 3)
        match = _sliding_correlation(head.sampled(shape, affine), brain.data, mask)
        shift = nib.affines.from_matvec(np.eye(3), np.array(np.unravel_index(match.argmax(), match.shape)))
        found.append((match.max(), affine @ shift @ np.linalg.inv(brain.affine)))
    return [start for _, start in sorted(found, key=lambda pair: -pair[0])[:count]]


def _crown(head: Volume) -> np.ndarray:
    """The height of the top of the head, with the x and y of the centroid of the cap below it."""
    floor, bright = np.percentile(head.data, (5, 99))
    pieces, _ = ndimage.label(head.data >= floor + 0.25 * (bright - floor))
    largest = np.bincount(pieces[pieces > 0]).argmax()
    points = nib.affines.apply_affine(head.affine, np.argwhere(pieces == largest))
    top = np.percentile(points[:, 2], 99.5)
    return np.append(points[points[:, 2] > top - _CAP_MM, :2].mean(axis=0), top)


def _box_around(head: Volume, lattice: np.ndarray, margin: np.ndarray) -> tuple[tuple[int, ...], np.ndarray]:
    """The block of `lattice`'s voxels that holds the head's field of view and a margin."""
    corners = list(product(*((0, length - 1) for length in head.data.shape)))
    indices = nib.affines.apply_affine(np.linalg.solve(lattice, head.affine), corners)
    low, high = indices.min(axis=0) - margin, indices.max(axis=0) + margin
    shape = tuple(fft.next_fast_len(int(length), real=True) for length in np.maximum(high - low, 4 * margin))
    return shape, lattice @ nib.affines.from_matvec(np.eye(3), low)


def _sliding_correlation(image: np.ndarray, pattern: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """The correlation inside `mask` of `pattern` with `image`, for each position of its first voxel."""

    def spectrum(array: np.ndarray) -> np.ndarray:
        return fft.rfftn(array.astype(np.float32), image.shape)

    def slide(values: np.ndarray, kernel: np.ndarray) -> np.ndarray:
        positions = tuple(slice(big - small + 1) for big, small in zip(image.shape, mask.shape, strict=True))
        return fft.irfftn(values * kernel.conj(), image.shape)[positions]

    centred = (pattern - pattern[mask].mean()) * mask
    values, window = spectrum(image), spectrum(mask)
    spread = slide(spectrum(image**2), window) - slide(values, window) ** 2 / mask.sum()
    # Nearly empty windows would otherwise match by rounding error.
    spread = np.maximum(spread, 0.01 * spread.max() + 1e-12)
    return slide(values, spectrum(centred / np.linalg.norm(centred))) / np.sqrt(spread)
