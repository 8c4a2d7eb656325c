"""Figures of whole-cohort maps."""

import math

import numpy as np
from matplotlib.figure import Figure

from air.maps import map_names
from air.models import MODELS
from air.report._contents import linear_models
from air.report._style import MUTED, wrapped
from air.report.figures._backdrop import Backdrop, Cut
from air.report.figures._canvas import HERO, KEY_HEIGHT, Box, Canvas
from air.report.figures._layer import Layer
from air.report.figures._overview import draw_overview
from air.report.figures._panels import draw_cuts, draw_named
from air.report.figures._shown import (
    backdrop_of,
    doubt_of_individual,
    finding_layers,
    leading,
    map_layers,
    pattern_words,
)
from air.run import Run

_KEY_WIDTH = 2.3
_PANELS = 4  # in a row
_NAMES = {
    "pattern": "Pattern",
    "C": "C, shared weights",
    "D": "D, individual weights",
    "W": "W, where D draws from",
}
_MEANINGS = {
    "C": "what a higher value does to the prediction",
    "D": "reshaped for each person by their own scan",
    "W": "each patch's share of the individual term, smoothed",
}


def hero_map(run: Run) -> Figure:
    canvas, layers = Canvas(HERO[0]), finding_layers(run)
    layer = layers[leading(layers)]
    if not layer.shown.any():
        draw_named(canvas, canvas.row(0.1, 2.4), backdrop_of(run), None, None, size=9)
        canvas.paragraph(canvas.row(2.6), _nothing_found(run), 9, ha="center")
        return canvas.finish(HERO[1])
    words = f"How brains differ {pattern_words(run)}"
    top = HERO[1] - 0.48 - 0.16 * len(wrapped(words, HERO[0] - 0.16, 9).splitlines())
    draw_named(canvas, canvas.row(0.06, top - 0.1), backdrop_of(run), layer, run.atlas, size=8.5)
    below = canvas.paragraph(canvas.row(top), words, 9, ha="center")
    canvas.key(Box(0.45, below + 0.02, HERO[0] - 0.9, 0), layer, size=8.5)
    return canvas.finish(HERO[1])


def findings_figure(run: Run) -> Figure:
    """The pattern where it survives the voxel test, a row a measure."""
    canvas, layers, backdrop = Canvas(), finding_layers(run), backdrop_of(run)
    if not any(layer.shown.any() for layer in layers.values()):
        top = canvas.caution(0, _nothing_found(run))
        draw_overview(canvas, canvas.row(top, 2.3), backdrop, None, None)
        return canvas.finish(top + 2.35)
    top = 0.05
    for measure, layer in layers.items():
        heading = f"{_capital(measure.label)} {pattern_words(run)}"
        if layer.shown.any():
            top = _heading(canvas, top, heading, "covariance with the prediction", layer)
            draw_overview(canvas, canvas.row(top, 2.3), backdrop, layer, run.atlas)
            top += 2.42
        else:
            top = _heading(canvas, top, heading, "no voxel passed the test", None) + 0.05
    return canvas.finish(top - 0.07)


def maps_figure(run: Run, model: str) -> Figure:
    """The pattern and the weights of one model. An image that serves all slices is drawn once."""
    canvas, backdrop = Canvas(), backdrop_of(run)
    maps = {name: map_layers(run, model, name) for name in _NAMES if name in map_names(model)}
    meanings = _MEANINGS | {"pattern": f"how brains differ {pattern_words(run)}"}
    top, lead = canvas.caution(0, caution_of(run, model)), leading(maps["pattern"])
    cuts = backdrop.spread(5)
    if not backdrop.is_slab:
        cuts = [backdrop.strongest(maps["pattern"][lead], axis) for axis in range(3)]
    if len(maps["pattern"]) > 1:
        cut = backdrop.strongest(maps["pattern"][lead])
        for measure in maps["pattern"]:
            top = canvas.paragraph(canvas.row(top + 0.05), _capital(measure.label), 9.5) + 0.06
            panels = [(_NAMES[name], meanings[name], maps[name][measure]) for name in maps]
            top = _panel_row(canvas, top, backdrop, cut, panels, columns=_PANELS)
        return canvas.finish(top)
    once = [name for name in maps if name != "pattern" and run.settings.sample == "slice"]
    for name in (name for name in maps if name not in once):
        top = _heading(canvas, top + 0.03, _NAMES[name], meanings[name], maps[name][lead])
        height = 1.45 if backdrop.is_slab else 1.7
        draw_cuts(canvas, canvas.row(top, height), backdrop, cuts, maps[name][lead])
        top += height + 0.1
    if once:
        shared = f"; one image for all {len(backdrop.mask)} slices"
        panels = [(_NAMES[name], meanings[name] + shared * (name != "W"), maps[name][lead]) for name in once]
        top = _panel_row(canvas, top + 0.05, backdrop, backdrop.middle, panels, columns=3)
    return canvas.finish(top)


def coefficients_figure(run: Run) -> Figure:
    """C of several models, each on its own scale."""
    canvas, backdrop, top = Canvas(), backdrop_of(run), 0.05
    weights = {model: map_layers(run, model, "C") for model in linear_models(run.settings)}
    pattern = map_layers(run, run.settings.featured, "pattern")
    cut = backdrop.middle if run.settings.sample == "slice" else backdrop.strongest(pattern[leading(pattern)])
    columns = max(math.ceil(len(weights) / math.ceil(len(weights) / _PANELS)), 3)
    top = canvas.caution(top, _no_skill(run, run.settings.featured))
    for measure in pattern:
        if len(pattern) > 1:
            top = canvas.paragraph(canvas.row(top + 0.05), _capital(measure.label), 9.5) + 0.06
        panels = [(MODELS[model].label, "", layers[measure]) for model, layers in weights.items()]
        for first in range(0, len(panels), columns):
            top = _panel_row(canvas, top, backdrop, cut, panels[first : first + columns], columns)
    return canvas.finish(top)


def caution_of(run: Run, model: str) -> str:
    """What a reader must know before reading anything into a model's maps."""
    doubt = doubt_of_individual(run, model) if "D" in MODELS[model].coefficients else ""
    individual = f"{doubt}, so D and W are faded: do not read them as anatomy." if doubt else ""
    return f"{_no_skill(run, model)} {individual}".strip()


def _no_skill(run: Run, model: str) -> str:
    if run.verdict.skilled and run.difference(model, run.verdict.reference).better:
        return ""
    return "No predictive skill was shown, so these maps may be only noise."


def _nothing_found(run: Run) -> str:
    why = "No voxel in the brain passed the test" if run.verdict.skilled else "No predictive skill was shown"
    return f"{why}, so nothing is coloured."


def _heading(canvas: Canvas, top: float, name: str, meaning: str, layer: Layer | None) -> float:
    """A row's name with its colour key. Returns where the row may start."""
    box = canvas.row(top)._replace(width=canvas.width - _KEY_WIDTH - 0.4)
    below = canvas.paragraph(box._replace(top=canvas.paragraph(box, name, 9)), meaning, 7, color=MUTED)
    if layer:
        canvas.key(Box(canvas.row(top).right - _KEY_WIDTH, top, _KEY_WIDTH, 0), layer)
    return max(below, top + KEY_HEIGHT) + 0.04


def _panel_row(
    canvas: Canvas,
    top: float,
    backdrop: Backdrop,
    cut: Cut,
    panels: list[tuple[str, str, Layer]],
    columns: int,
) -> float:
    """One cut of several maps, each with its name, meaning and key. Returns where the row ends."""
    cells = [cell._replace(width=cell.width - 0.12) for cell in canvas.row(top).cells(1, columns)]
    start, backdrop = top, backdrop.around(cut)
    for cell, (name, meaning, _) in zip(cells, panels, strict=False):
        below = canvas.paragraph(cell, name, 8.5)
        start = max(start, canvas.paragraph(cell._replace(top=below), meaning, 6.5, color=MUTED) + 0.04)
    across, up = np.ptp(backdrop.bounds[list(cut.in_plane)], axis=1)
    height = min(cells[0].width * up / across, 1.85) + 0.15
    for cell, (_, _, layer) in zip(cells, panels, strict=False):
        draw_cuts(canvas, cell._replace(top=start, height=height), backdrop, [cut], layer)
        width = min(cell.width, 1.75)
        canvas.key(Box(cell.centre - width / 2, start + height, width, 0), layer, size=6.5)
    return start + height + KEY_HEIGHT + 0.06


def _capital(words: str) -> str:
    return words[:1].upper() + words[1:]
