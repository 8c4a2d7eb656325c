"""Figures of one person."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from numpy.typing import NDArray

from air.evaluation import Predictor, Study
from air.maps import individual_deviation, strongest_pairs
from air.report._brain import Backdrop, colour_bar, colour_limit
from air.report._map_figures import patches_at
from air.report._montage import Row, all_slices, montage
from air.report._style import COLORS, PAGE_WIDTH

_RELATIONS = 12


def contribution_figure(title: str, contribution: NDArray, backdrop: Backdrop) -> Figure:
    """Every slice of a slab of up to ten, or three planes of a volume."""
    layout = all_slices(backdrop) if backdrop.is_slab else [backdrop.through_peak(contribution)]
    rows = [
        Row(cuts, contribution, colour_limit(contribution), "Contribution\nof one voxel") for cuts in layout
    ]
    return montage(title, rows, backdrop)


def relations_figure(title: str, predictor: Predictor, one: Study, backdrop: Backdrop) -> Figure:
    """The paper's view: the middle slice, D_i on it, and the strongest entries of A_i."""
    cut, estimator = backdrop.middle, predictor.estimator
    sample, numbers, patches = patches_at(estimator, predictor.adjusted(one), cut)
    pairs = strongest_pairs(estimator.relations(sample)[0][np.ix_(patches, patches)], patches, _RELATIONS)
    related = sorted({k for pair in pairs for k in pair[:2]})

    figure = Figure(figsize=(PAGE_WIDTH, 2.7))
    figure.suptitle(title)
    left, middle, right = figure.subplots(1, 3, width_ratios=(1, 1, 0.9))
    backdrop.draw(left, cut)
    left.set_title(f"Related patches, {backdrop.place(cut)}", fontsize=8)
    for number, patch in enumerate(related, start=1):
        x, y = backdrop.box(left, cut, numbers == patch, COLORS[1])
        backing = {"facecolor": "white", "alpha": 0.7, "edgecolor": "none", "pad": 0.3}
        left.text(x, y, str(number), ha="center", va="center", fontsize=5.5, bbox=backing)

    deviation = individual_deviation(predictor, one)
    limit = colour_limit(backdrop.picture(deviation, cut))
    backdrop.draw(middle, cut, deviation, limit, rulers="")
    middle.set_title("This person's own weights, Dᵢ", fontsize=8)
    colour_bar(figure, limit, "", ax=middle, shrink=0.7, aspect=20, pad=0.03)
    _draw_chords(right, [(related.index(j), related.index(k), value) for j, k, value in pairs], len(related))
    return figure


def _draw_chords(ax: Axes, pairs: list[tuple[int, int, float]], count: int) -> None:
    angles = np.linspace(0, 2 * np.pi, count, endpoint=False)
    points = np.column_stack([np.sin(angles), np.cos(angles)])
    for j, k, value in pairs:
        chord = Path([points[j], (0, 0), points[k]], [Path.MOVETO, Path.CURVE3, Path.CURVE3])
        width, colour = 2.5 * abs(value / pairs[0][2]), COLORS[1] if value > 0 else COLORS[0]
        ax.add_patch(PathPatch(chord, fill=False, color=colour, linewidth=width, alpha=0.7))
    ax.scatter(points[:, 0], points[:, 1], s=14, color="#333333", zorder=3)
    for number, (x, y) in enumerate(1.17 * points, start=1):
        ax.text(x, y, str(number), ha="center", va="center", fontsize=7)
    ax.set(xlim=(-1.3, 1.3), ylim=(-1.3, 1.3), aspect="equal")
    ax.set_title("Strongest relations", fontsize=8)
    ax.set_axis_off()
