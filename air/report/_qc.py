"""Contact sheets: every scan as a thumbnail under the outline it should fill, the worst first."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from air.imaging import VIEW_SIDE, Preprocessing, fetch, template_outline, without_features
from air.progress import progress
from air.report._style import COLORS, PAGE_WIDTH, save_figure, styled

if TYPE_CHECKING:
    import pandas as pd

_LAYOUT = {1: (4, 6), 2: (5, 4), 3: (5, 3)}  # rows and columns, by the number of views in a thumbnail
_CAPTION = 16  # pixels of the mosaic under each thumbnail
_GAP = 6  # and beside it
_MARGIN_INCHES = 0.28
_LETTERS_PER_VIEW = 13
_OUTLINE, _ALERT = COLORS[1], COLORS[8]


def contact_sheets(
    qc: pd.DataFrame,
    paths: Mapping[str, str | Path],
    preprocessing: Preprocessing,
    cache: str | Path,
    labels: Mapping[str, str],
    folder: str | Path,
    stamp: str = "",
    font: str | None = None,
    formats: Iterable[str] = ("png", "pdf"),
) -> list[Path]:
    """Write ``sheet-001.png``, ... in `folder` for the scans in `Stack.qc`, replacing any older sheets.

    `paths` and `labels` are by id. Only the labels are shown.
    """
    order = qc.sort_values(["passed", "score"], na_position="first", kind="stable").reset_index(drop=True)
    views = [fetch(paths[name], preprocessing, cache).views for name in progress(list(order["id"]), "QC")]
    aligned = preprocessing.space == "aligned"
    if aligned:
        views, outline = _aligned_to_mean(views, list(order["passed"]))
    else:
        outline = template_outline()
    per_sheet = math.prod(_LAYOUT[len(outline)])
    sheets: list[Path] = []
    for first in progress(range(0, len(order), per_sheet), "Contact sheets"):
        rows = order.iloc[first : first + per_sheet]
        pictures = [
            views[index] if passed and not aligned else without_features(views[index], passed=passed)
            for index, passed in rows["passed"].items()
        ]
        title = (
            f"Scans {first + 1} to {first + len(rows)} of {len(order)}, worst match first. "
            f"Outline: {'the mean of the cohort' if aligned else 'the MNI152 template'}."
            + " Shown after the warp."
            * preprocessing.nonlinear
        )
        with styled(font):
            figure = _sheet(pictures, outline, rows.assign(label=rows["id"].map(labels.__getitem__)), title)
        sheets.append(Path(folder) / f"sheet-{len(sheets) + 1:03}.png")
        if first == 0:  # it is in the report
            save_figure(figure, sheets[-1].with_suffix(""), stamp, formats)
        else:
            save_figure(figure, sheets[-1].with_suffix(""), stamp, ["png"], dpi=200)
    for stale in set(Path(folder).glob("sheet-*.png")) - set(sheets):
        stale.unlink()
    return sheets


def _aligned_to_mean(views: list[np.ndarray], passed: list[bool]) -> tuple[list[np.ndarray], np.ndarray]:
    """The views, as many for each scan as the cohort's grid has, and their mean scaled like the template."""
    good = [view for view, ok in zip(views, passed, strict=True) if ok] or views
    count = min(len(view) for view in good)
    mean = without_features(np.mean([view[:count] for view in good], axis=0), passed=True)
    padded = [np.pad(view[:count], ((0, count - len(view[:count])), (0, 0), (0, 0))) for view in views]
    return padded, mean / max(mean.max(), 1) * 1.3


def _sheet(pictures: list[np.ndarray], outline: np.ndarray, rows: pd.DataFrame, title: str) -> Figure:
    columns = _LAYOUT[len(outline)][1]
    mosaic = _mosaic(pictures, columns)
    height = PAGE_WIDTH * mosaic.shape[0] / mosaic.shape[1]
    full = height + _MARGIN_INCHES
    figure = Figure((PAGE_WIDTH, full))
    axes = figure.add_axes((0, 0, 1, height / full))
    axes.imshow(mosaic, cmap="gray", vmin=0, vmax=255, interpolation="bilinear", interpolation_stage="data")
    if outline.max() > 0.5:
        axes.contour(_mosaic([outline] * len(pictures), columns), [0.5], colors=_OUTLINE, linewidths=0.45)
    axes.set_axis_off()
    for place, row in enumerate(rows.itertuples()):
        left, top = (
            place % columns * (len(outline) * VIEW_SIDE + _GAP),
            place // columns * (VIEW_SIDE + _CAPTION),
        )
        verdict = "" if row.passed else ", failed but kept" if row.forced else ", failed"
        score = "no match" if np.isnan(row.score) else f"{row.score:.2f}"
        caption = f"{_shortened(row.label, _LETTERS_PER_VIEW * len(outline))}\n{score}{verdict}"
        _annotate(axes, left + _GAP / 2, top, len(outline), caption, "white" if row.passed else _ALERT)
    figure.text(0.01, 1 - _MARGIN_INCHES / 2 / full, title, va="center")
    return figure


def _mosaic(thumbnails: list[np.ndarray], columns: int) -> np.ndarray:
    tiles = [np.pad(np.hstack(list(views)), ((0, _CAPTION), (_GAP // 2,) * 2)) for views in thumbnails]
    tiles += [np.zeros_like(tiles[0])] * (-len(tiles) % columns)
    return np.block([tiles[first : first + columns] for first in range(0, len(tiles), columns)])


def _annotate(axes: Axes, left: float, top: float, views: int, caption: str, color: str) -> None:
    axes.text(
        left + views * VIEW_SIDE / 2, top + VIEW_SIDE, caption, color=color, size=6, ha="center", va="top"
    )
    if top:  # the first row marks the sides for its columns
        return
    sided = min(views, 2) * VIEW_SIDE  # the coronal and axial cuts
    for letter, x in (("L", left + 4), ("R", left + sided - 4)):
        axes.text(x, top + 8, letter, color="white", size=5, ha="center", va="center")


def _shortened(label: str, length: int) -> str:
    """Ids tend to differ at their ends, so the middle goes."""
    label, half = " ".join(str(label).split()), length // 2
    return label if len(label) <= length else f"{label[: half - 1]}…{label[-half:]}"
