"""Which named regions a map is about."""

import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from air.imaging import Atlas

UNNAMED = "mostly outside the atlas's regions"
_MIN_VOXELS = 8  # a region that the slices only graze would be ranked on one or two voxels
_ONE_SIDED = 0.8
_SIDE = re.compile(r"^(left|right|lh|rh|l|r)[ _.-]+|[ _.,(-]+(left|right|lh|rh|l|r)\)?$", re.IGNORECASE)
_DETAIL = re.compile(r" (\w+ (division|part)|pars \w+|\((includes|formerly) .*\))$")
_PLAIN = {"Juxtapositional Lobule Cortex": "Supplementary Motor Cortex", "Precuneous Cortex": "Precuneus"}
_CORTEX = re.compile("cort|gyrus|lobule|pole|planum|precuneus", re.IGNORECASE)


@dataclass(frozen=True)
class Region:
    """The sides and divisions of a structure in which a map has one sign. `share` is of its sum of squares."""

    name: str
    labels: list[int]
    mean: float
    share: float
    side: str  # "left" or "right" if the map is nearly all on that side, else empty

    @property
    def is_cortex(self) -> bool:
        return bool(_CORTEX.search(self.name))

    @property
    def sided_name(self) -> str:
        return f"{self.side} {self.name}".strip()


def main_regions(
    atlas: Atlas | None, values: NDArray, mask: NDArray, whole: NDArray | None = None
) -> list[Region]:
    """The regions in which `values` are not all zero, by their mean size there.

    Parts of a structure that change in opposite ways would cancel, so each way is a region of its own. If `values`
    are the surviving voxels of a `whole` map, a region that goes the other way in that holds only a neighbour's spill.
    """
    if atlas is None or not values[mask].any():
        return []
    labels, inside, found = atlas.labels[mask], values[mask], []
    structures: dict[str, list[int]] = {}
    for label, name in atlas.names.items():
        structures.setdefault(structure_of(name), []).append(label)
    for name, members in structures.items():
        sums = {label: inside[labels == label].sum() for label in members}
        for sign in {np.sign(total) for total in sums.values()} - {0}:
            alike = [label for label in members if sign * sums[label] >= 0]
            own = inside[np.isin(labels, alike)]
            is_spill = whole is not None and sign * whole[mask][np.isin(labels, alike)].sum() < 0
            if len(own) < _MIN_VOXELS or is_spill:
                continue
            squares, side = np.sum(own**2), ""
            for word in ("left", "right"):
                half = [label for label in alike if side_of(atlas.names[label]) == word]
                if np.sum(inside[np.isin(labels, half)] ** 2) >= _ONE_SIDED * squares:
                    side = word
            found.append(Region(name, alike, float(own.mean()), float(squares / np.sum(inside**2)), side))
    return sorted(found, key=lambda region: -abs(region.mean))


def mostly_unnamed(atlas: Atlas, values: NDArray) -> bool:
    """Whether most of a map's sum of squares lies where the atlas has no region."""
    return bool(np.sum(values[atlas.labels == 0] ** 2) > 0.5 * np.sum(values**2))


def side_of(name: str) -> str:
    """Left or right, from a name such as Left Hippocampus, Hippocampus_L or hippocampus (left); or nothing."""
    found = _SIDE.search(name)
    return "" if found is None else "left" if (found[1] or found[2])[0] in "lL" else "right"


def structure_of(name: str) -> str:
    """As inside a sentence. Abbreviations and possessives, such as CA1 and Heschl's, keep their capitals."""
    name = _DETAIL.sub("", _SIDE.sub("", name, count=1))
    words = _PLAIN.get(name, name).replace("Brain-Stem", "Brainstem").split()
    return " ".join(word.lower() if word.istitle() and word.isalpha() else word for word in words)
