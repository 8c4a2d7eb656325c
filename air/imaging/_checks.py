"""The checks that need more than one scan: a common grid, alignment, and one image under two names."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from air.errors import InputError
from air.imaging import _quality
from air.imaging._grid import Grid
from air.imaging._intensity import NO_ZERO
from air.progress import progress

_SHARED_ANATOMY = 0.2  # heads correlate above this with their mean even when they are far from aligned
_REGISTER_THEM = "Set cohort.space to native, and AIR will register them."


@dataclass
class Entry:
    """What is known about one scan, without its voxels. It is left out once it has a `cause`."""

    id: str
    person: str
    path: str
    grid: Grid | None = None  # None if it cannot be read
    score: float = float("nan")
    problem: str = ""  # why it fails QC
    forced: bool = False
    checksum: str = ""
    digest: str = ""
    voxel_mm: float = float("nan")
    reason: str = ""
    cause: str = ""

    def leave_out(self, reason: str, cause: str) -> None:
        self.reason, self.cause = reason, cause


def check_common_grid(entries: list[Entry]) -> None:
    """Leave out the scans that are not on the commonest grid, or stop if no grid has a majority."""
    grids = [(entry, entry.grid) for entry in entries if entry.grid]
    keys = [(grid.shape, *grid.affine.round(1).flat) for _, grid in grids]
    example, common = grids[keys.index(Counter(keys).most_common(1)[0][0])]
    strays = [entry for entry, grid in grids if not grid.matches(common)]
    if 2 * len(strays) >= len(grids):
        raise InputError(
            f"cohort.space is aligned, but the scans are not on one grid: {len(strays)} of {len(grids)} "
            f"differ in size or position from {example.path}, such as {strays[0].path}. {_REGISTER_THEM} "
            "If they are in MNI space, set it to mni."
        )
    for entry in strays:
        entry.problem = f"It differs in size or position from most scans, such as {example.path}."
        entry.leave_out(
            f"{entry.path} is not on the cohort's grid. {entry.problem} Resample it to that grid.",
            "different grid",
        )


def check_alignment(entries: list[Entry], load: Callable[[Entry], np.ndarray]) -> list[str]:
    """Score each aligned scan against the mean of the others; stop if most are displaced. Returns notes."""
    if len(entries) < 2:
        return []
    total = np.zeros(load(entries[0]).shape)
    for entry in progress(entries, "Averaging scans"):
        total += _standardized(load(entry))
    total_detail = _quality.cohort_detail(total).astype(np.float32)
    likeness, scores, offsets = [], [], []
    for entry in progress(entries, "Checking alignment"):
        own = _standardized(load(entry))
        detail = _quality.cohort_detail(own)
        likeness.append(_quality.correlation(own, total - own))
        scores.append(_quality.correlation(detail, total_detail - detail))
        offsets.append(_quality.offset(detail, total_detail - detail))
    if np.median(likeness) < _SHARED_ANATOMY:
        return ["The images share no visible anatomy, so their alignment could not be checked."]
    for entry, score, offset in zip(entries, scores, offsets, strict=True):
        entry.score, entry.problem = score, entry.problem or _quality.alignment_problem(score, offset)
    displaced = [e for e, offset in zip(entries, offsets, strict=True) if offset and not e.forced]
    if 2 * len(displaced) > len(entries):
        raise InputError(
            f"cohort.space is aligned, but {len(displaced)} of {len(entries)} scans match the others better "
            f"when they are moved, such as {displaced[0].path}. {_REGISTER_THEM}"
        )
    return []


def check_declared_space(entries: list[Entry], space: str) -> None:
    """When most scans fail QC, the setting is wrong rather than the scans."""
    failed = [entry for entry in entries if entry.problem not in ("", NO_ZERO) and not entry.forced]
    if space != "native" and 2 * len(failed) > len(entries):
        where = "in MNI space" if space == "mni" else "aligned with each other"
        raise InputError(
            f"cohort.space is {space}, but {len(failed)} of {len(entries)} scans do not look {where}. "
            f"For example, {failed[0].path}: {failed[0].problem} {_REGISTER_THEM}"
        )


def check_duplicates(entries: list[Entry]) -> list[str]:
    """Leave out every copy of an image that is filed under more than one person. Returns notes."""
    copies = defaultdict(list)
    for entry in entries:
        copies[entry.digest].append(entry)
    repeats = 0
    for same in copies.values():
        if len({entry.person for entry in same}) == 1:
            repeats += len(same) - 1
            continue
        for entry in same:
            other = next(other for other in same if other.person != entry.person)
            entry.leave_out(
                f"{entry.path} has the same voxels as {other.path} (scan {other.id}), which is filed under "
                "another person. Find out whose it is, and list the wrong one under cohort.exclude.",
                "same image for two people",
            )
    return [f"Scans that are exact copies of another of the same person: {repeats}."] if repeats else []


def _standardized(volume: np.ndarray) -> np.ndarray:
    """So that no scan outweighs the others in the mean."""
    return volume / (float(volume.std(dtype=float)) or 1.0)
