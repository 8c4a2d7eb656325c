"""The finding by name: which regions changed, in what, and which way."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from air.imaging import Measure
from air.report._words import listed
from air.report.figures import (
    UNNAMED,
    Layer,
    backdrop_of,
    finding_layers,
    in_order,
    main_regions,
    mostly_unnamed,
)
from air.report.pages._lobes import shares_by_part
from air.run import Run

LISTED = 0.1  # of the strongest region's strength. Fainter ones are left to regions.tsv
_ONE_SIDED = 0.8
_WALLS = ("caudate", "thalamus", "accumbens")
_LARGE_PART = 0.1  # of a finding's voxels


@dataclass(frozen=True)
class Place:
    """A region of the finding. `strength` is relative to the first of its measure, and `share` of it survives.

    `whole` is the map of that change in all regions.
    """

    name: str
    change: str
    strength: float
    share: float
    whole: NDArray


def places(run: Run, weakest: float = 0) -> list[Place]:
    """The strongest first within each measure, named and ranked as the figures label them."""
    if run.atlas is None:
        return []
    backdrop, found = backdrop_of(run), []
    brain = backdrop.mask & backdrop.inside
    for measure, layer in _layers(run):
        shown = layer.shown
        regions = main_regions(run.atlas, shown, brain, layer.values)
        by_sign = np.minimum(shown, 0), np.maximum(shown, 0)
        if measure.name == "jacobian" and any("ventric" in each.name and each.mean > 0 for each in regions):
            # A smooth warp stretches the walls of a growing ventricle with it.
            regions = [each for each in regions if not (each.name in _WALLS and each.mean > 0)]
        for region in regions:
            share = float(np.mean(shown[np.isin(run.atlas.labels, region.labels) & brain] != 0))
            strength, whole = abs(region.mean / regions[0].mean), by_sign[region.mean > 0]
            found.append(Place(region.sided_name, change(measure, region.mean), strength, share, whole))
    return [place for place in found if place.strength >= weakest]


def by_change(found: list[Place]) -> dict[str, list[Place]]:
    return {words: [place for place in found if place.change == words] for words in (p.change for p in found)}


def changes(run: Run) -> list[str]:
    """What each measure shows most strongly."""
    return [change(measure, _main_change(layer).sum()) for measure, layer in _layers(run)]


def t1_changes_both_ways(run: Run) -> bool:
    signs = [
        np.sign(layer.shown[layer.shown != 0]) for measure, layer in _layers(run) if measure.name == "t1"
    ]
    return any(abs(each.mean()) < 1 - 2 * _LARGE_PART for each in signs)


def _main_change(layer: Layer) -> NDArray:
    """The map's stronger sign alone. A count of voxels would let many faint ones outvote it."""
    return max(np.minimum(layer.shown, 0), np.maximum(layer.shown, 0), key=lambda part: np.sum(part**2))


def extent(run: Run, place: Place) -> str:
    """In which lobes a place's change lies. Regions are ranked by strength, which favours small ones."""
    if run.atlas is None or run.settings.atlas.image:
        return ""
    shares = shares_by_part(run.atlas, place.whole != 0)
    large = [(part, share) for part, share in shares.items() if share >= _LARGE_PART][:3]
    parts = [f"{share:.0%} {'in' if k else 'lay in'} {part}" for k, (part, share) in enumerate(large)]
    return f"By extent, {listed(parts)}." if len(parts) > 1 else ""


def sides(run: Run) -> str:
    """Where the first measure's finding lies, for scans in which no region has a name."""
    backdrop = backdrop_of(run)
    if backdrop.is_slab and backdrop.axis == 0:  # it need not hold the midline
        return "within the slices"
    middle = np.nonzero(backdrop.grid.to_ras(backdrop.mask))[0].mean()
    squares = np.sum(backdrop.grid.to_ras(_main_change(_layers(run)[0][1])) ** 2, axis=(1, 2))
    on_the_left = squares[np.arange(len(squares)) < middle].sum() / squares.sum()
    if max(on_the_left, 1 - on_the_left) < _ONE_SIDED:
        return "in places on both sides"
    return f"mostly on the {'left' if on_the_left > 0.5 else 'right'}"


def located(run: Run, alike: list[Place]) -> str:
    """A change with its regions, which are said to lead only if the atlas names most of it."""
    assert run.atlas is not None
    lead = f"{UNNAMED}, but also" if mostly_unnamed(run.atlas, alike[0].whole) else "most of all"
    return f"{alike[0].change}, {lead} in the {listed([place.name for place in alike])}"


def _layers(run: Run) -> list[tuple[Measure, Layer]]:
    """The measures in which something was found, beginning with the one that the first picture shows."""
    return [(measure, layer) for measure, layer in in_order(finding_layers(run)).items() if layer.shown.any()]


def change(measure: Measure, value: float) -> str:
    """What a place with a pattern of this sign shows, as a noun: "less grey matter"."""
    words = measure.more if value > 0 else measure.less
    return words if " " in words else f"{words} T1 signal"
