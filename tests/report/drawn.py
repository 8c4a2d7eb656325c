"""Reading a figure as a person would."""

from itertools import combinations

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text

WARM, BLUE = 1, -1


def coloured(ax, hue=WARM):
    """The millimetre coordinates of a panel's pixels of one hue, across and up."""
    image = ax.images[0]
    pixels, (left, right, bottom, top) = np.asarray(image.get_array(), int), image.get_extent()
    assert (image.origin, ax.xaxis_inverted(), ax.yaxis_inverted()) == ("lower", False, False)
    visible = pixels[..., 3] > 0 if pixels.shape[2] == 4 else True
    rows, columns = np.nonzero((hue * (pixels[..., 0] - pixels[..., 2]) > 25) & visible)
    height, width = pixels.shape[:2]
    return np.column_stack(
        [left + (columns + 0.5) / width * (right - left), bottom + (rows + 0.5) / height * (top - bottom)]
    )


def brains(figure, hue=WARM):
    return [
        ax for ax in figure.axes if ax.images and ax.images[0].origin == "lower" and len(coloured(ax, hue))
    ]


def words_of(figure):
    return " ".join(" ".join(text.get_text().split()) for text in figure.findobj(Text) if text.get_text())


def layout_faults(figure):
    """Texts that are tiny, run off the figure or lie on one another."""
    renderer, texts = FigureCanvasAgg(figure).get_renderer(), list(figure.texts)
    figure.draw_without_rendering()
    for ax in figure.axes:
        texts += [*ax.texts, ax.title, ax._left_title, *(ax.get_legend().texts if ax.get_legend() else [])]
        for ruler in (ax.xaxis, ax.yaxis) if ax.axison else ():
            texts += [ruler.label, *(tick.label1 for tick in ruler._update_ticks())]
    boxes = {text: Text.get_window_extent(text, renderer).padded(-1) for text in texts if text.get_text()}
    faults = [f"tiny: {text}" for text in boxes if text.get_fontsize() < 6]
    for text, box in boxes.items():
        if not (figure.bbox.contains(*box.min) and figure.bbox.contains(*box.max)):
            faults.append(f"clipped: {text}")
    return faults + [f"overlap: {a} {b}" for a, b in combinations(boxes, 2) if boxes[a].overlaps(boxes[b])]
