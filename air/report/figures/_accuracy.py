"""Held-out predictions against the truth, for a score and for a diagnosis."""

import math
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from air.models import MODELS
from air.report._style import COLORS, FAINT, INK, MUTED, text_height, wrapped
from air.report._words import model_label
from air.report.figures._canvas import HERO, Box, Canvas
from air.run import Run, TestSet

Scored = Run | TestSet
MODEL_COLOUR, BASELINE_COLOUR = "#00795a", "#7a7a7a"
_OTHER_MODELS = [COLORS[k] for k in (4, 3, 5, 1, 0, 6, 8, 2)]
_DASHES = ["--", ":", "-.", (0, (6, 1.5)), (0, (3, 1, 1, 1, 1, 1))]
_ROC_AXES = "1 \N{MINUS SIGN} specificity", "Sensitivity"
_BINS = 5


def hero_accuracy(run: Run) -> Figure:
    """The featured model's scatter or ROC curve, in the test set if there is one."""
    canvas, model, outcome, scored = Canvas(HERO[0]), run.settings.featured, run.outcome, run.test or run
    rows = _rows(scored, model)
    strongest = sorted(_drawn_baselines(scored), key=lambda name: scored.errors(name)[outcome.metric])[:2]
    across, up = _ROC_AXES
    if not outcome.is_diagnosis:
        across, up = (wrapped(f"{kind} {outcome.label}", 2, 9) for kind in ("Observed", "Predicted"))
    where = f"{'Test set' if run.test else 'Cross-validated'}, {rows['person'].nunique():,} people"
    top = canvas.paragraph(canvas.row(0.06), f"{where}\n{_accuracy(scored, model)}", 8.5, ha="center") + 0.07
    room = 0.27 + text_height(up, 9)
    side = max(HERO[1] - top - room, 1.6)
    ax = canvas.axes(Box((HERO[0] - side + room) / 2, top, side, side))
    if outcome.is_diagnosis:
        looks = _looks(scored)
        for name in (model, *strongest):
            label = "This model" if name == model else model_label(run, name)
            auc = f" ({scored.errors(name)['auc']:.2f})" if np.isfinite(scored.errors(name)["auc"]) else ""
            _draw_roc(ax, _rows(scored, name), label=wrapped(label + auc, 1.35, 7), **looks[name])
        if ax.lines:
            ax.legend(loc="lower right", fontsize=7, handlelength=1.6, borderaxespad=0, handletextpad=0.5)
    else:
        _draw_scatter(ax, rows, MODEL_COLOUR, 14)
        baselines = [
            wrapped(f"{model_label(run, name)}: {outcome.number(scored.errors(name)['rmse'])}", 1.8, 7)
            for name in (*strongest, "mean")
        ]
        words = "\n".join(["RMSE of baselines", *baselines])
        ax.text(1.15, 0.025, words, size=7, color=MUTED, ha="right", va="bottom", transform=ax.transAxes)
    _frame(ax, (0, 1) if outcome.is_diagnosis else _ends(rows), across, up, 9)
    return canvas.finish(top + side + room)


def draw_predictions(canvas: Canvas, run: Run, scored: Scored) -> float:
    """Every model and baseline, from the top of `canvas`. Returns where the drawing ends."""
    return (_draw_curves if run.outcome.is_diagnosis else _draw_scatters)(canvas, run, scored)


def share_interval(share: NDArray, count: NDArray) -> tuple[NDArray, NDArray]:
    """Wilson's 95% interval."""
    spread = 1.96**2 / count
    centre, margin = share + spread / 2, np.sqrt(spread * share * (1 - share) + spread**2 / 4)
    return (centre - margin) / (1 + spread), (centre + margin) / (1 + spread)


def _draw_scatters(canvas: Canvas, run: Run, scored: Scored) -> float:
    names = [*run.settings.models, *_drawn_baselines(scored)]
    columns = len(names) if len(names) <= 4 else 3 if len(names) in (5, 6, 9) else 4
    predicted = wrapped(f"Predicted {run.outcome.label}", 1.6, 8)
    left = 0.5 + text_height(predicted, 8)
    pitch = min((canvas.width + 0.15 - left) / columns, 2.6)
    side, ends = pitch - 0.36, _ends(pd.concat([_rows(scored, name) for name in names]))
    titles = [wrapped(model_label(run, name), side + 0.2, 8) for name in names]
    above, top = max(text_height(title, 8) for title in titles) + 0.22, 0.0
    for k, (name, title) in enumerate(zip(names, titles, strict=True)):
        top = above + k // columns * (side + above + 0.25)
        box = Box(left + k % columns * pitch, top, side, side)
        ax = canvas.axes(box)
        _draw_scatter(ax, _rows(scored, name), MODEL_COLOUR if name in MODELS else BASELINE_COLOUR, 8)
        _frame(ax, ends, "", "", 8)
        canvas.text(box.left, top - 0.17, title, va="bottom")
        canvas.text(box.left, top - 0.15, _accuracy(scored, name), size=6.5, color=MUTED)
    canvas.text(0.08, (above + top + side) / 2, predicted, rotation=90, va="center", ma="center")
    below = Box(left, top + side + 0.25, columns * pitch - 0.36, 0)
    return canvas.paragraph(below, f"Observed {run.outcome.label}", ha="center") + 0.08


def _draw_curves(canvas: Canvas, run: Run, scored: Scored) -> float:
    roc, calibration = (canvas.axes(Box(left, 0.28, 2.75, 2.75)) for left in (0.6, 4.2))
    labels = []
    for name, look in _looks(scored).items():
        rows = _rows(scored, name)
        labels.append(wrapped(f"{model_label(run, name)}: {_accuracy(scored, name)}", 3.0, 7.5))
        _draw_roc(roc, rows, **look)
        # Equal probabilities stay in one bin: any way to part them would draw a slope from chance.
        rank = (rows["predicted"].rank(method="min") - 1) / len(rows)
        bins = rows.groupby((rank * min(_BINS, math.ceil(len(rows) / 10))).astype(int))
        predicted, share = bins["predicted"].mean().to_numpy(), bins["observed"].mean().to_numpy()
        calibration.plot(predicted, share, marker="o", markersize=3, clip_on=False, **look)
        if name == run.settings.featured:
            low, high = share_interval(share, bins["person"].nunique().to_numpy())
            calibration.vlines(predicted, low, high, color=MODEL_COLOUR, linewidth=0.7)
    place: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (-0.18, -0.17), "ncols": 2}
    roc.legend(list(calibration.lines), labels, fontsize=7.5, handlelength=2.6, columnspacing=1, **place)
    _frame(roc, (0, 1), *_ROC_AXES, 8)
    _frame(calibration, (0, 1), "Predicted probability", "Observed share of cases", 8)
    roc.set_title("ROC curve", loc="left", size=8.5)
    calibration.set_title("Calibration", loc="left", size=8.5)
    rows_of_legend = math.ceil(len(labels) / 2)
    columns = labels[:rows_of_legend], labels[rows_of_legend:]
    return 3.65 + max(text_height("\n".join(column), 7.5) for column in columns) + 0.05 * rows_of_legend


def _looks(scored: Scored) -> dict[str, dict[str, Any]]:
    featured = scored.settings.featured
    looks = {featured: {"color": MODEL_COLOUR, "linewidth": 2, "zorder": 3}}
    others = (model for model in scored.settings.models if model != featured)
    for name, colour in zip(others, cycle(_OTHER_MODELS)):
        looks[name] = {"color": colour, "linewidth": 1}
    for name, colour, dashes in zip(_drawn_baselines(scored), cycle((BASELINE_COLOUR, INK)), cycle(_DASHES)):
        looks[name] = {"color": colour, "linewidth": 1, "linestyle": dashes}
    return looks


def _drawn_baselines(scored: Scored) -> list[str]:
    """The mean is left out: it differs between folds only by who was held out."""
    return [name for name in scored.metrics["model"] if name not in MODELS and name != "mean"]


def _rows(scored: Scored, name: str) -> pd.DataFrame:
    table = scored.predictions if name in MODELS else scored.baselines
    return table[table["model"] == name].dropna(subset="predicted")


def _accuracy(scored: Scored, name: str) -> str:
    metric = "auc" if scored.outcome.is_diagnosis else "rmse"
    value, low, high = (scored.errors(name)[metric + end] for end in ("", "_low", "_high"))
    if metric == "rmse":
        return f"RMSE {scored.outcome.interval(value, low, high)}"
    if not np.isfinite(value):
        return "no AUC, with one class"
    return f"AUC {value:.2f}" + (f" ({low:.2f} to {high:.2f})" if np.isfinite(low) else "")


def _ends(rows: pd.DataFrame) -> tuple[float, float]:
    values = rows[["observed", "predicted"]].to_numpy()
    margin = 0.04 * np.ptp(values) or 1
    return values.min() - margin, values.max() + margin


def _draw_scatter(ax: Axes, rows: pd.DataFrame, colour: str, area: float) -> None:
    many = len(rows) > 1000
    alpha = float(np.interp(len(rows), [60, 200, 1000], [0.7, 0.45, 0.25]))
    ax.scatter(
        rows["observed"],
        rows["predicted"],
        area / (1 + many),
        colour,
        alpha=alpha,
        linewidths=0,
        rasterized=many,
    )


def _draw_roc(ax: Axes, rows: pd.DataFrame, **look: Any) -> None:
    from sklearn.metrics import roc_curve

    if rows["observed"].nunique() == 2:  # a test set may hold one class
        ax.plot(*roc_curve(rows["observed"], rows["predicted"])[:2], clip_on=False, **look)


def _frame(ax: Axes, ends: tuple[float, float], across: str, up: str, size: float) -> None:
    """Equal axes with their diagonal."""
    ax.plot(ends, ends, color=FAINT, linewidth=0.8, zorder=0)
    ax.set(xlim=ends, ylim=ends)
    ax.set_xlabel(across, size=size, labelpad=2)
    ax.set_ylabel(up, size=size, labelpad=2)
    ax.tick_params(labelsize=size - 1)
    for ruler in (ax.xaxis, ax.yaxis):
        ruler.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
