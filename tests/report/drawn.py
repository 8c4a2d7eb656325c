"""Reading a figure as a person would."""

from itertools import combinations

from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text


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
