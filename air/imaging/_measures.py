"""What an image can hold, the words for it, and how several measures share one array."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from air.imaging._settings import Preprocessing


@dataclass(frozen=True)
class Measure:
    """`label` names the measure inside a sentence. `less` and `more` describe a place with a low or high value."""

    name: str
    label: str
    units: str
    less: str
    more: str


MEASURES = {
    measure.name: measure
    for measure in (
        Measure("t1", "T1 brightness", "relative to white matter", "darker", "brighter"),
        Measure("grey_matter", "grey matter", "share of the voxel", "less grey matter", "more grey matter"),
        Measure("jacobian", "local volume", "log ratio to the template", "smaller volume", "larger volume"),
    )
}
_OWN_MAP = Measure("t1", "image value", "as in the files", "lower values", "higher values")


def measures_of(preprocessing: Preprocessing) -> tuple[Measure, ...]:
    """The record of each measure. Images that are not normalized may hold anything, so their words are neutral."""
    if not preprocessing.normalize:
        return (_OWN_MAP,)
    return tuple(MEASURES[name] for name in preprocessing.measures)


def split_measures(array: np.ndarray, names: Sequence[str]) -> dict[str, np.ndarray]:
    """Views of the measures that lie side by side along the last axis of `array`."""
    return dict(zip(names, np.split(array, len(names), axis=-1), strict=True))


def join_measures(parts: Mapping[str, np.ndarray]) -> np.ndarray:
    """The inverse of `split_measures`."""
    return np.concatenate(list(parts.values()), axis=-1)
