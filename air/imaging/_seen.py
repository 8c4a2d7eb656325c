"""The checks on what a model sees of a scan. They depend on the slab, so they are not cached."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from air.imaging import _quality
from air.imaging._blank import expected_tissue, inner_brain, template_tissue
from air.imaging._grid import MNI_AFFINE, cut_block
from air.imaging._measures import MEASURES, split_measures
from air.imaging._prepare import Prepared, cut
from air.imaging._settings import Preprocessing, Slab

MAX_MISSING = 0.01  # the share of the slab's tissue that may be blank or out of view
_MIN_INNER_MATCH = 0.15  # a plain correlation, which noise does not reach and the widest ventricles keep
_TOO_FAR = 3.0  # times the distance of the farthest real brains from their cohort's middle
_FARTHEST_REAL = 2.0  # that distance, in median distances
_NEVER_TOO_FAR = (
    0.6  # of the middle's own size. The worst atrophy stays under 0.4, however alike the rest are
)


class Expectation:
    """What the slab of a scan should look like, given its cohort's `middle` and how far real brains `reach`."""

    def __init__(self, middle: np.ndarray, reach: float, preprocessing: Preprocessing, slab: Slab | None):
        self.middle, self.reach, self.slab = middle, reach, slab
        self.has_anatomy = bool(middle.std(dtype=float) > reach / 2)
        self.inner = np.zeros(middle.shape, bool)  # in MNI space, the match to the template covers it
        if preprocessing.space != "aligned":
            self.tissue = cut_block(template_tissue(preprocessing.normalize), MNI_AFFINE, slab)[0]
        else:
            self.tissue = expected_tissue(middle) & self.has_anatomy
            self.inner = inner_brain(middle)

    @classmethod
    def of_cohort(cls, X: np.ndarray, preprocessing: Preprocessing, slab: Slab | None) -> Expectation:
        """By medians, which the spoiled scans among `X` do not move."""
        middle = np.median(X, axis=0)
        reach = _FARTHEST_REAL * np.median([_size(image - middle) for image in X])
        return cls(middle, float(reach), preprocessing, slab)

    def problem(self, scan: Prepared, image: np.ndarray) -> str:
        """Why the scan fails, or nothing. `image` is its slab of whatever `middle` is the middle of."""
        blank = cut_block(scan.blank, scan.affine, self.slab)[0]
        missing = (blank & self.tissue).sum() / max(self.tissue.sum(), 1)
        if missing > MAX_MISSING:
            return (
                f"Of the brain that the model sees, {missing:.1%} is blank or outside its field of view, and "
                f"{MAX_MISSING:.0%} is allowed. It may have been cropped, or defaced too deeply."
            )
        usual = self.middle[self.inner]
        has_detail = usual.size and usual.std() > self.reach / 2
        if has_detail and (match := _quality.correlation(image[self.inner], usual)) < _MIN_INNER_MATCH:
            return f"It has the outline of a brain, but inside it matches the others by only {match:.2f}."
        distance = _size(image - self.middle)
        if self.reach and distance > max(_TOO_FAR * self.reach, _NEVER_TOO_FAR * _size(self.middle)):
            return (
                f"It lies {distance / self.reach:.3g} times as far from the cohort as real brains do. "
                "It may be another kind of image, or on another scale."
            )
        return ""


def check_new_scan(
    scan: Prepared, preprocessing: Preprocessing, slab: Slab | None, mean: np.ndarray, reach: float
) -> Prepared:
    """`scan`, which is on the training grid, with the `score` and `problem` that it would get in that cohort.

    `mean` is the mean of the training scans' slabs, and `reach` the root-mean-square distance from it within
    which nearly all of them lie.
    """
    image, grid = cut(scan, slab)
    # The measure that is most like the person's own image stands for it.
    name = min(preprocessing.measures, key=list(MEASURES).index)
    image, mean = (split_measures(each, preprocessing.measures)[name] for each in (image, mean))
    # A patient's local volumes may lie any distance from the cohort's.
    expected = Expectation(mean, 0.0 if name == "jacobian" else reach, preprocessing, slab)
    score, problem = scan.score, scan.problem
    if preprocessing.space == "aligned" and expected.has_anatomy:
        details = [_quality.cohort_detail(grid.to_ras(each)) for each in (image, mean)]
        score = _quality.correlation(*details)
        problem = problem or _quality.alignment_problem(score, _quality.offset(*details))
    return replace(scan, score=score, problem=problem or expected.problem(scan, image))


def _size(image: np.ndarray) -> float:
    return float(np.sqrt(np.mean(np.square(image, dtype=float))))
