"""The finding by name: which regions changed, in what, and which way."""

from dataclasses import dataclass

import numpy as np

from air.imaging import Measure
from air.report._words import listed
from air.report.figures import Layer, backdrop_of, finding_layers, leading, main_regions
from air.run import Run

NOTABLE = (
    1 / 3
)  # of the strongest region's strength. A fainter one may be only its spill, and waits for the appendix
_ONE_SIDED = 0.8


@dataclass(frozen=True)
class Place:
    """A region of the finding. `strength` is relative to the first of its measure, and `share` of it survives."""

    name: str
    change: str
    strength: float
    share: float


def places(run: Run, weakest: float = 0) -> list[Place]:
    """The strongest first within each measure, named and ranked as the figures label them."""
    if run.atlas is None:
        return []
    backdrop, found = backdrop_of(run), []
    brain = backdrop.mask & backdrop.inside
    for measure, layer in _layers(run):
        regions = main_regions(run.atlas, layer.shown, brain)
        for region in regions:
            share = float(np.mean(layer.shown[np.isin(run.atlas.labels, region.labels) & brain] != 0))
            strength = abs(region.mean / regions[0].mean)
            found.append(Place(region.sided_name, change(measure, region.mean), strength, share))
    return [place for place in found if place.strength >= weakest]


def by_change(found: list[Place]) -> dict[str, list[Place]]:
    return {words: [place for place in found if place.change == words] for words in (p.change for p in found)}


def changes(run: Run) -> list[str]:
    """What most surviving voxels of each measure show."""
    return [change(measure, np.sign(layer.shown).sum()) for measure, layer in _layers(run)]


def sides(run: Run) -> str:
    """Where the first measure's finding lies, for scans in which no region has a name."""
    backdrop = backdrop_of(run)
    middle = np.nonzero(backdrop.grid.to_ras(backdrop.mask))[0].mean()
    on_the_left = np.mean(np.nonzero(backdrop.grid.to_ras(_layers(run)[0][1].shown))[0] < middle)
    if max(on_the_left, 1 - on_the_left) < _ONE_SIDED:
        return "on both sides of the brain"
    return f"mostly on the {'left' if on_the_left > 0.5 else 'right'}"


def named(found: list[Place]) -> str:
    return f"the {listed([place.name for place in found])}"


def _layers(run: Run) -> list[tuple[Measure, Layer]]:
    """The measures in which something was found, beginning with the one that the first picture shows."""
    layers = finding_layers(run)
    first = leading(layers)
    order = sorted(layers, key=lambda measure: (measure != first, measure.name == "t1"))
    return [(measure, layers[measure]) for measure in order if layers[measure].shown.any()]


def change(measure: Measure, value: float) -> str:
    """What a place with a pattern of this sign shows, as a noun: "less grey matter"."""
    words = measure.more if value > 0 else measure.less
    return words if " " in words else f"{words} T1 signal"
