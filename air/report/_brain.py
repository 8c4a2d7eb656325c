"""Drawing a map on anatomy. The person's left is always on the left of the picture."""

import copy
from dataclasses import dataclass
from typing import Any

import matplotlib as mpl
import numpy as np
import scipy
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray
from PIL import Image

from air.imaging import Grid, template_anatomy
from air.report._style import SIGNED

PLANES = ("sagittal", "coronal", "axial")  # by the RAS axis that they cut across
DIMMED = 204  # the brightest grey under colour
_ZOOM = 3
_SKIN_VOXELS = 4
_PIXELS_A_VOXEL = 6


def _overlay_colours() -> ListedColormap:
    """Blue to red, fading out around zero so that the anatomy shows through."""
    level = np.linspace(-1, 1, 255)
    colours = mpl.colormaps[SIGNED](0.5 + 0.5 * np.sign(level) * (0.25 + 0.65 * np.abs(level)))
    colours[:, 3] = np.clip(1.9 * np.abs(level), 0, 0.95)
    return ListedColormap(colours)


_OVERLAY = _overlay_colours()


@dataclass(frozen=True)
class Cut:
    """Slice `index` across RAS axis `axis` of a grid."""

    axis: int
    index: int

    @property
    def in_plane(self) -> tuple[int, int]:
        across, up = (axis for axis in range(3) if axis != self.axis)
        return across, up

    @property
    def sides(self) -> tuple[str, str]:
        """What lies at the picture's left and right edge."""
        return ("back", "front") if self.axis == 0 else ("L", "R")


class Backdrop:
    """Anatomy on a grid. With `anatomy` None it is the template, at a finer resolution than the grid's."""

    def __init__(self, grid: Grid, anatomy: NDArray | None = None) -> None:
        self.visible: NDArray | bool = True  # where overlays are drawn
        self.grid, self.zoom = grid, _ZOOM if anatomy is None else 1
        if anatomy is None:
            finer = np.diag([1 / _ZOOM] * 3 + [1])
            finer[:3, 3] = (1 / _ZOOM - 1) / 2
            block = template_anatomy(grid.affine @ finer, tuple(_ZOOM * n for n in grid.shape))
        else:
            block = grid.to_ras(anatomy)
        self.block = np.clip(block / (np.quantile(block, 0.995) or 1), 0, 1)

    def without_surface(self) -> "Backdrop":
        """This backdrop, on which overlays stop short of the skin. One person's map would trace their face there."""
        middle = slice(self.zoom // 2, None, self.zoom)
        head = self.grid.from_ras(self.block[middle, middle, middle] > 0.15)
        filled = np.array([scipy.ndimage.binary_fill_holes(part) for part in head])
        hiding = copy.copy(self)
        hiding.visible = scipy.ndimage.binary_erosion(filled, iterations=_SKIN_VOXELS, border_value=1)
        return hiding

    @property
    def axis(self) -> int:
        return PLANES.index(self.grid.axis)

    @property
    def is_slab(self) -> bool:
        return self.grid.shape[self.axis] < 0.75 * min(np.delete(self.grid.shape, self.axis))

    @property
    def middle(self) -> Cut:
        return Cut(self.axis, self.grid.shape[self.axis] // 2)

    def spread(self, count: int, axis: int | None = None, over: NDArray | None = None) -> list[Cut]:
        """Up to `count` cuts, spread evenly through a slab or the inner part of a whole brain.

        If that would skip slices and `over` marks any voxels, the cuts are spread through those instead.
        """
        axis = self.axis if axis is None else axis
        last = self.grid.shape[axis] - 1
        margin = 0 if self.is_slab else 0.22 * last
        places = np.round(np.linspace(margin, last - margin, count))
        if over is not None and over.any() and last >= count:
            marked = np.nonzero(self.grid.to_ras(over))[axis]
            places = np.quantile(marked, (np.arange(count) + 0.5) / count, method="nearest")
        return [Cut(axis, int(index)) for index in np.unique(places)]

    def through_peak(self, values: NDArray) -> list[Cut]:
        """One cut in each plane, through the largest of `values` in size."""
        peak = np.unravel_index(np.abs(self.grid.to_ras(values)).argmax(), self.grid.shape)
        return [Cut(axis, int(index)) for axis, index in enumerate(peak)]

    def picture(self, values: NDArray, cut: Cut) -> NDArray:
        """A cut of an array shaped like one scan, with rows from the bottom up."""
        return self.grid.to_ras(values).take(cut.index, cut.axis).T

    def anatomy(self, cut: Cut) -> NDArray:
        return self.block.take(self.zoom * cut.index + self.zoom // 2, cut.axis).T

    def millimetres(self, axis: int, index: float) -> float:
        voxel = (np.array(self.grid.shape) - 1) / 2
        voxel[axis] = index
        return float(self.grid.affine[axis] @ [*voxel, 1])

    def extent(self, cut: Cut) -> tuple[float, float, float, float]:
        left, right, bottom, top = (
            self.millimetres(axis, edge)
            for axis in cut.in_plane
            for edge in (-0.5, self.grid.shape[axis] - 0.5)
        )
        return left, right, bottom, top

    def place(self, cut: Cut) -> str:
        position = f"{self.millimetres(cut.axis, cut.index):z.1f}".removesuffix(".0")
        return f"{'xyz'[cut.axis]} = {position} mm".replace("-", "\N{MINUS SIGN}")

    def draw(
        self, ax: Axes, cut: Cut, values: NDArray | None = None, limit: float = 1.0, rulers: str = "xy"
    ) -> None:
        """Draw the anatomy at `cut`, and over it `values` on a scale from -`limit` to `limit`.

        `rulers` says which of the picture's axes get millimetre ticks.
        """
        # Blended here into one picture, which matplotlib draws several times faster than two layers.
        size = [_PIXELS_A_VOXEL * self.grid.shape[axis] for axis in cut.in_plane]
        grey = self.anatomy(cut) * (255 if values is None else DIMMED)
        picture = (
            Image.fromarray(grey.astype(np.uint8)).resize(size, Image.Resampling.BICUBIC).convert("RGBA")
        )
        if values is not None:
            colours = Image.fromarray(coloured(self.picture(values * self.visible, cut) / limit))
            picture.alpha_composite(colours.resize(size, Image.Resampling.NEAREST))
        ax.imshow(np.asarray(picture), origin="lower", extent=self.extent(cut), interpolation="none")
        for side, x, align in zip(cut.sides, (0.03, 0.97), ("left", "right"), strict=True):
            ax.text(x, 0.97, side, color="white", ha=align, va="top", transform=ax.transAxes)
        ax.set_title(self.place(cut), fontsize=7.5, pad=2, y=1)
        ax.spines[:].set_visible(False)
        for name, ruler, axis in zip("xy", (ax.xaxis, ax.yaxis), cut.in_plane, strict=True):
            ruler.set_visible(name in rulers)
            if name in rulers:
                ruler.set_tick_params(labelsize=6, length=2, pad=1)
                ruler.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
                ruler.set_label_text(f"{'xyz'[axis]} (mm)", fontsize=6.5)
                ruler.labelpad = 1

    def box(self, ax: Axes, cut: Cut, inside: NDArray, colour: str) -> tuple[float, float]:
        """Outline the patch that `inside` marks, and return its centre."""
        rows, columns = np.nonzero(self.picture(inside, cut))
        (left, right), (bottom, top) = (
            (self.millimetres(axis, at.min() - 0.5), self.millimetres(axis, at.max() + 0.5))
            for axis, at in zip(cut.in_plane, (columns, rows), strict=True)
        )
        ax.add_patch(
            Rectangle((left, bottom), right - left, top - bottom, fill=False, color=colour, linewidth=0.9)
        )
        return (left + right) / 2, (bottom + top) / 2


def colour_limit(values: NDArray) -> float:
    """The end of a colour scale, such that a few extreme voxels do not wash out the rest."""
    size = np.abs(values)
    return float(np.quantile(size[size > 1e-9 * size.max()], 0.995)) if size.any() else 1.0


def coloured(values: NDArray) -> NDArray[np.uint8]:
    """The overlay's RGBA colours for values from -1 to 1."""
    return np.ascontiguousarray(_OVERLAY(np.clip((values + 1) / 2, 0, 1), bytes=True))


def colour_bar(figure: Figure, limit: float, label: str, **place: Any) -> None:
    bar = figure.colorbar(
        ScalarMappable(Normalize(-limit, limit), _OVERLAY), ticks=[-limit, 0, limit], **place
    )
    bar.set_ticklabels([f"\N{MINUS SIGN}{limit:.2g}", "0", f"+{limit:.2g}"], fontsize=6.5)
    bar.set_label(label, fontsize=7.5, labelpad=1)
    bar.ax.set_facecolor("#999999")
    bar.ax.spines["outline"].set_visible(False)
