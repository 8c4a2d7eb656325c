"""The figures of a run and of one person, and the colours, scales and names that pages share with them."""

from air.report.figures._backdrop import Backdrop, Cut, by_measure
from air.report.figures._catalogue import draw
from air.report.figures._factors import interaction_sentence
from air.report.figures._layer import Layer
from air.report.figures._panels import NOTABLE
from air.report.figures._person import contribution_figure, contribution_limit, relations_figure
from air.report.figures._regions import UNNAMED, Region, main_regions, mostly_unnamed, side_of, structure_of
from air.report.figures._shown import (
    Layers,
    backdrop_of,
    doubt_of_individual,
    finding_layers,
    in_order,
    leading,
    map_layers,
    pattern_words,
    shown_map,
    worse_end,
)

__all__ = [
    "NOTABLE",
    "UNNAMED",
    "Backdrop",
    "Cut",
    "Layer",
    "Layers",
    "Region",
    "backdrop_of",
    "by_measure",
    "contribution_figure",
    "contribution_limit",
    "doubt_of_individual",
    "draw",
    "finding_layers",
    "in_order",
    "interaction_sentence",
    "leading",
    "main_regions",
    "map_layers",
    "mostly_unnamed",
    "pattern_words",
    "relations_figure",
    "shown_map",
    "side_of",
    "structure_of",
    "worse_end",
]
