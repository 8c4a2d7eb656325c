"""Which named regions a map is about."""

import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from air.imaging import Atlas

UNNAMED = "mostly outside the atlas's regions"
_MIN_VOXELS = 8  # a region that the slices only graze would be ranked on one or two voxels
_ONE_SIDED = 0.8
_SIDE = re.compile(r"(left|right) ", re.IGNORECASE)
_DETAIL = re.compile(r" (\w+ (division|part)|pars \w+|\(.*\))$")
_PLAIN = {"Juxtapositional Lobule Cortex": "Supplementary Motor Cortex", "Precuneous Cortex": "Precuneus"}
_CORTEX = re.compile("cort|gyrus|lobule|pole|planum|precuneus", re.IGNORECASE)


@dataclass(frozen=True)
class Region:
    """Both sides and all divisions of a structure. `share` is its part of a map's sum of squares."""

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


def main_regions(atlas: Atlas | None, values: NDArray, mask: NDArray) -> list[Region]:
    """The regions in which `values` are not all zero, by their mean size there."""
    if atlas is None or not values[mask].any():
        return []
    structures: dict[str, list[int]] = {}
    for label, name in atlas.names.items():
        structures.setdefault(structure_of(name), []).append(label)
    labels, inside = atlas.labels[mask], values[mask]
    ranked = []
    for name, members in structures.items():
        own = inside[np.isin(labels, members)]
        if len(own) < _MIN_VOXELS or not own.any():
            continue
        squares = np.sum(own**2)
        side = ""
        for word in ("left", "right"):
            half = [label for label in members if atlas.names[label].lower().startswith(f"{word} ")]
            if np.sum(inside[np.isin(labels, half)] ** 2) >= _ONE_SIDED * squares:
                side = word
        region = Region(name, members, float(own.mean()), float(squares / np.sum(inside**2)), side)
        ranked.append((abs(region.mean), region))
    return [region for _, region in sorted(ranked, key=lambda pair: -pair[0])]


def mostly_unnamed(atlas: Atlas, values: NDArray) -> bool:
    """Whether most of a map's sum of squares lies where the atlas has no region."""
    return bool(np.sum(values[atlas.labels == 0] ** 2) > 0.5 * np.sum(values**2))


def structure_of(name: str) -> str:
    """As inside a sentence. Abbreviations and possessives, such as CA1 and Heschl's, keep their capitals."""
    if side := _SIDE.match(name):
        name = name[side.end() :]
    name = _DETAIL.sub("", name)
    words = _PLAIN.get(name, name).replace("Brain-Stem", "Brainstem").split()
    return " ".join(word.lower() if word.istitle() and word.isalpha() else word for word in words)
