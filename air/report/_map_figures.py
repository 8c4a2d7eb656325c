"""Figures of whole-cohort maps."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from air.maps import patch_numbers, relation_effects, strongest_pairs
from air.report._brain import Backdrop, Cut, colour_bar, colour_limit
from air.report._montage import COLUMNS, Row, all_slices, montage
from air.report._style import COLORS, PAGE_WIDTH, SIGNED
from air.report._words import MAP_NAMES, MODEL_NAMES

_RELATIONS = 10
_PEOPLE_FOR_RELATIONS = 200


def maps_figure(model: str, maps: dict[str, NDArray], backdrop: Backdrop) -> Figure:
    """The pattern and the weights of one model, a row each."""
    cuts = backdrop.spread(COLUMNS) if backdrop.is_slab else backdrop.through_peak(maps["pattern"])
    rows = [
        Row(cuts, maps[name], colour_limit(maps[name]), label.replace(", ", "\n"))
        for name, label in MAP_NAMES.items()
        if name in maps
    ]
    return montage(MODEL_NAMES[model], rows, backdrop)


def findings_figure(pattern: NDArray, highlighted: NDArray, backdrop: Backdrop) -> Figure:
    """The pattern, only where it is `highlighted`."""
    if backdrop.is_slab:
        layout = all_slices(backdrop, highlighted)
    else:
        layout = [backdrop.spread(COLUMNS, axis, highlighted) for axis in range(3)]
    shown, title = pattern * highlighted, "The pattern, where the link to the score survives the test"
    if not highlighted.any():
        shown, title = None, "Nothing was found, so nothing is coloured"
    rows = [Row(cuts, shown, colour_limit(pattern), "Covariance with\nthe prediction") for cuts in layout]
    return montage(title, rows, backdrop)


def coefficients_figure(coefficients: dict[str, NDArray], backdrop: Backdrop) -> Figure:
    """C of several models, each on its own scale."""
    columns = min(len(coefficients), 4)
    rows = math.ceil(len(coefficients) / columns)
    figure = Figure(figsize=(PAGE_WIDTH, 0.5 + 2.45 * rows))
    figure.suptitle(f"Shared weights C at {backdrop.place(backdrop.middle)}")
    axes = figure.subplots(rows, columns, squeeze=False).ravel()
    for k, (ax, (model, values)) in enumerate(zip(axes, coefficients.items(), strict=False)):
        limit = colour_limit(values)
        backdrop.draw(ax, backdrop.middle, values, limit, rulers="" if k % columns else "xy")
        ax.set_title(MODEL_NAMES[model], fontsize=8)
        colour_bar(figure, limit, "", ax=ax, location="bottom", shrink=0.6, pad=0.03)
    for ax in axes[len(coefficients) :]:
        ax.set_axis_off()
    return figure


def attention_figure(model: str, estimator: Any, X: NDArray, share: NDArray, backdrop: Backdrop) -> Figure:
    """W as a matrix, as filters, as a map, and as the relations that matter most. `X` holds scans."""
    figure = Figure(figsize=(PAGE_WIDTH, 4.9))
    figure.suptitle(f"{MODEL_NAMES[model]}: which patches count as related (W)")
    halves = figure.add_gridspec(2, 1, height_ratios=(1, 1.45))
    cells = halves[0].subgridspec(2, 5, width_ratios=(2.6, 0.5, 1, 1, 1))
    _draw_matrix(figure.add_subplot(cells[:, 0]), estimator.W_)
    filters = np.array([[figure.add_subplot(cells[row, column]) for column in (2, 3, 4)] for row in range(2)])
    _draw_filters(filters, estimator.W_, np.broadcast_to(estimator.patch, estimator.D_.ndim))

    bottom = halves[1].subgridspec(1, 2)
    left, right = figure.add_subplot(bottom[0]), figure.add_subplot(bottom[1])
    cut, limit = backdrop.middle, colour_limit(share)
    backdrop.draw(left, cut, share, limit)
    left.set_title(f"Attended patches, {backdrop.place(cut)}", fontsize=8)
    colour_bar(figure, limit, "Share of the individual term", ax=left, shrink=0.8, aspect=20, pad=0.03)
    _draw_relations(right, estimator, X[:: math.ceil(len(X) / _PEOPLE_FOR_RELATIONS)], backdrop, cut)
    return figure


def patches_at(estimator: Any, X: NDArray, cut: Cut) -> tuple[NDArray, NDArray, NDArray]:
    """For a cut across the slice axis: the samples that hold it, each voxel's patch, and the patches in it."""
    numbers = np.broadcast_to(patch_numbers(estimator.D_.shape, estimator.patch), X.shape[1:])
    return X[:, cut.index] if estimator.D_.ndim == 2 else X, numbers, np.unique(numbers[cut.index])


def _draw_matrix(ax: Axes, W: NDArray) -> None:
    limit = np.abs(W).max()
    image = ax.imshow(W, cmap=SIGNED, vmin=-limit, vmax=limit, interpolation="none")
    ax.set(xlabel="Attended voxel", ylabel="Attending voxel", xticks=[], yticks=[])
    ax.set_title("The matrix W", fontsize=8)
    ax.figure.colorbar(image, ax=ax, shrink=0.9, pad=0.03).ax.tick_params(labelsize=6.5)


def _draw_filters(axes: NDArray, W: NDArray, patch: NDArray) -> None:
    left, weights, right = np.linalg.svd(W)
    for k, column in enumerate(axes.T):
        if k >= len(weights):
            for ax in column:
                ax.set_axis_off()
            continue
        column[0].set_title(f"Filter pair {k + 1}\n{weights[k] ** 2:.1%} of W", fontsize=7)
        for ax, vector, role in zip(column, (left[:, k], right[k]), ("Attending", "Attended"), strict=True):
            # The layers of a 3-D patch stand side by side.
            picture, limit = vector.reshape(-1, patch[-1]).T, np.abs(vector).max()
            ax.imshow(picture, cmap=SIGNED, vmin=-limit, vmax=limit, origin="lower", interpolation="none")
            ax.set(xticks=[], yticks=[], ylabel=role if k == 0 else "")
            ax.spines[:].set_visible(False)


def _draw_relations(ax: Axes, estimator: Any, X: NDArray, backdrop: Backdrop, cut: Cut) -> None:
    samples, numbers, patches = patches_at(estimator, X, cut)
    pairs = strongest_pairs(relation_effects(estimator, samples, patches), patches, _RELATIONS)
    backdrop.draw(ax, cut)
    ax.set_title("Relations that move the prediction most", fontsize=8)
    centres = {k: backdrop.box(ax, cut, numbers == k, COLORS[4]) for pair in pairs for k in pair[:2]}
    for j, k, value in pairs:
        line = {"arrowstyle": "-", "connectionstyle": "arc3,rad=0.2", "shrinkA": 0, "shrinkB": 0}
        look = {"color": COLORS[0], "linewidth": 2 * abs(value / pairs[0][2])}
        ax.annotate("", centres[j], centres[k], arrowprops=line | look)
