"""Rows of brain slices, placed by arithmetic: an automatic layout takes seconds for this many panels."""

from dataclasses import dataclass
from itertools import groupby

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from air.report._brain import Backdrop, Cut, colour_bar
from air.report._style import PAGE_WIDTH

COLUMNS = 5
# In inches: the margins, and the room for a panel's title and for its rulers.
_TOP, _RIGHT, _GAP, _TITLE, _X_RULER, _Y_RULER = 0.28, 1.1, 0.04, 0.19, 0.27, 0.4
_TALLEST = 1.9


@dataclass(frozen=True)
class Row:
    """`values` at `cuts`. Neighbouring rows with the same `label` share a colour bar."""

    cuts: list[Cut]
    values: NDArray | None
    limit: float
    label: str


def all_slices(backdrop: Backdrop, over: NDArray | None = None) -> list[list[Cut]]:
    """Up to ten slices of a slab, in rows."""
    cuts = backdrop.spread(2 * COLUMNS, over=over)
    return [cuts[start : start + COLUMNS] for start in range(0, len(cuts), COLUMNS)]


def montage(title: str, rows: list[Row], backdrop: Backdrop) -> Figure:
    # One scale, in inches a millimetre, for all panels: the largest at which each row fits.
    scale = min(_scale(row.cuts, backdrop) for row in rows)
    heights = [scale * max(_size(cut, backdrop)[1] for cut in row.cuts) for row in rows]
    planes = [[cut.axis for cut in row.cuts] for row in rows]
    ruled = [
        below != above[: len(below)] or not below
        for above, below in zip(planes, [*planes[1:], []], strict=True)
    ]
    total = _TOP + sum(heights) + _TITLE * len(rows) + _X_RULER * sum(ruled) + _GAP

    figure = Figure(figsize=(PAGE_WIDTH, total))
    figure.set_layout_engine("none")
    figure.suptitle(title, y=1 - 0.06 / total)

    def axes(left: float, bottom: float, width: float, height: float) -> Axes:
        return figure.add_axes((left / PAGE_WIDTH, bottom / total, width / PAGE_WIDTH, height / total))

    bottom, spans, right = total - _TOP, [], 0.0
    for row, height, has_ruler in zip(rows, heights, ruled, strict=True):
        bottom, left = bottom - _TITLE - height, 0.0
        for cut, new_plane in zip(row.cuts, _new_planes(row.cuts), strict=True):
            left, width = left + (_Y_RULER if new_plane else _GAP), scale * _size(cut, backdrop)[0]
            rulers = ("xy" if has_ruler else "y") if new_plane else ""
            backdrop.draw(axes(left, bottom, width, height), cut, row.values, row.limit, rulers)
            left += width
        spans.append((row, bottom, bottom + height))
        bottom, right = bottom - _X_RULER * has_ruler, max(right, left)

    for label, group in groupby(spans, key=lambda span: span[0].label):
        sharing, lows, highs = zip(*group, strict=True)
        if sharing[0].values is not None:
            bar = axes(right + 0.1, min(lows) + 0.05, 0.09, max(highs) - min(lows) - 0.1)
            colour_bar(figure, sharing[0].limit, label, cax=bar)
    return figure


def _scale(cuts: list[Cut], backdrop: Backdrop) -> float:
    widths, heights = zip(*(_size(cut, backdrop) for cut in cuts), strict=True)
    room = PAGE_WIDTH - _RIGHT - sum(_Y_RULER if new else _GAP for new in _new_planes(cuts))
    return min(room / sum(widths), _TALLEST / max(heights))


def _size(cut: Cut, backdrop: Backdrop) -> tuple[float, float]:
    left, right, bottom, top = backdrop.extent(cut)
    return right - left, top - bottom


def _new_planes(cuts: list[Cut]) -> list[bool]:
    return [k == 0 or cut.axis != cuts[k - 1].axis for k, cut in enumerate(cuts)]
