"""Bias-field correction and affine registration of a head, or a stripped brain, to the template."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

import numpy as np

from air.imaging import _itk
from air.imaging._grid import MNI_AFFINE, MNI_SPACING, SHAPE
from air.imaging._quality import CONVINCING, PASS_MARK, template_match
from air.imaging._starts import crown_start, searched_starts
from air.imaging._template import WORKING_SPACING, template, template_mask, ventricle_zone
from air.imaging._volume import Volume

_COARSE, _MEDIUM = 8.0, 4.0
_BIAS_SPACING = 8.0
_WHITE = 0.8  # the template is brighter than this only in white matter
_RETRIES = 3
_GOOD, _CLEARLY_BETTER = 0.6, 0.05  # a fit that is not good may lie some millimetres off
_SAME_SCORE = 0.02  # two starts that end this close have found the same fit


@dataclass(frozen=True, eq=False)
class Registration:
    """The corrected head on the MNI grid, and the map from MNI millimetres to the scan's."""

    volume: np.ndarray
    covered: np.ndarray
    to_scan: np.ndarray
    score: float


def register(head: Volume, seed: int) -> Registration:
    """Register a head of about 2 mm. If the first fit is not convincing, the best of several is kept."""
    with _itk.one_quiet_thread():
        best = first = _refitted(head, _register_from(head, head, None, seed), seed)
        if best.score >= CONVINCING:
            return best
        for start in searched_starts(head, _RETRIES):
            again = _register_from(head, head, start, seed)
            confirmed = again.score >= PASS_MARK and abs(again.score - best.score) < _SAME_SCORE
            best = max(best, again, key=lambda found: found.score)
            if confirmed:
                return best
            if best.score >= CONVINCING:
                break
        return best if best is first else _refitted(head, best, seed)


def _refitted(head: Volume, fit: Registration, seed: int) -> Registration:
    """A strong bias field draws the coarse fits off, which come before it is known. So start again without it."""
    while fit.score < _GOOD:
        again = _register_from(head, without_bias(head, fit.to_scan), None, seed)
        if again.score < fit.score + _CLEARLY_BETTER:
            break
        fit = again
    return fit


def _register_from(head: Volume, guide: Volume, start: np.ndarray | None, seed: int) -> Registration:
    """The coarse fits see `guide`. Without a `start`, they begin at the top of its head."""
    medium = guide.shrunk(_MEDIUM)
    start = crown_start(medium, _level(_MEDIUM)[0]) if start is None else start
    to_scan = _itk.fit(*_level(_COARSE), medium.shrunk(_COARSE), start, affine=False, samples=3000, seed=seed)
    to_scan = _itk.fit(*_level(_MEDIUM), medium, to_scan, affine=True, samples=5000, seed=seed)
    head = without_bias(head, to_scan)
    to_scan = _itk.fit(*_level(WORKING_SPACING), head, to_scan, affine=True, samples=10000, seed=seed)
    volume = head.smoothed_to(MNI_SPACING).sampled(SHAPE, to_scan @ MNI_AFFINE)
    covered = head.covers(SHAPE, to_scan @ MNI_AFFINE)
    return Registration(volume, covered, to_scan, template_match(volume, covered))


def without_bias(head: Volume, to_scan: np.ndarray) -> Volume:
    """N4 on a sparse lattice of white matter, whose voxels are picked and not averaged with their rim."""
    lattice, inside = _level(_BIAS_SPACING)
    brain = inside & (template().sampled(inside.shape, lattice.affine) > _WHITE)
    values = head.sampled(brain.shape, to_scan @ lattice.affine)
    tissue = brain & (values > max(0.3 * np.percentile(values[brain], 90), 0))
    if tissue.sum() < brain.sum() / 4 or np.ptp(values[tissue]) == 0:
        return head
    field = _itk.log_bias_field(Volume(values, lattice.affine), tissue)
    level = Volume(field.data - field.data[tissue].mean(), to_scan @ field.affine)
    sparse = head.shrunk(_BIAS_SPACING)
    on_head = Volume(level.extended(sparse.data.shape, sparse.affine), sparse.affine).resized(head.data.shape)
    return Volume(head.data * np.exp(-on_head.data), head.affine)


@cache
def _level(spacing: float) -> tuple[Volume, np.ndarray]:
    """The template at `spacing`, cropped to the brain, and the voxels that guide the fit.

    The ventricles do not: a fit to large ones would shrink the brain until they looked normal.
    """
    brain = template().shrunk(spacing)
    mask = (template_mask().shrunk(spacing).data > 0.5) & (ventricle_zone().shrunk(spacing).data < 0.5)
    return brain.cropped(mask, 1), Volume(mask, brain.affine).cropped(mask, 1).data
