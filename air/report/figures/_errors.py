"""Errors side by side: of models and baselines, and by the outcome's level."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from air.models import MODELS
from air.report._style import COLORS, FAINT, INK, MUTED, text_height, wrapped
from air.report._words import model_label
from air.report.figures._accuracy import BASELINE_COLOUR, MODEL_COLOUR, Scored, draw_predictions
from air.report.figures._canvas import Box, Canvas
from air.run import Run

_HEADINGS = {
    "rmse": "RMSE (lower is better)",
    "auc": "AUC\n(higher is better)",
    "brier": "Brier score\n(lower is better)",
}
_NAMES_WIDTH = 1.75  # inches


def predicted_observed_figure(run: Run) -> Figure:
    canvas = Canvas()
    return canvas.finish(draw_predictions(canvas, run, run))


def ablation_figure(run: Run) -> Figure:
    canvas = Canvas()
    return canvas.finish(_draw_comparison(canvas, 0.05, run, run))


def accuracy_on_test_figure(run: Run) -> Figure:
    assert run.test is not None
    canvas = Canvas()
    return canvas.finish(_draw_comparison(canvas, draw_predictions(canvas, run, run.test), run, run.test))


def error_by_score_figure(run: Run) -> Figure:
    if run.outcome.is_diagnosis:
        return _probabilities_figure(run)
    bands, outcome, canvas = run.subgroups[run.subgroups["factor"] == "score"], run.outcome, Canvas()
    axes = [canvas.axes(Box(left, 0.28, 2.85, 1.9)) for left in (0.65, 4.25)]
    shown = [name for name in (run.settings.featured, "covariates", "mean") if name in set(bands["model"])]
    for k, name in enumerate(shown):
        own = bands[bands["model"] == name]
        x = np.arange(len(own)) + 0.16 * (k - (len(shown) - 1) / 2)
        colour = {"covariates": INK, "mean": BASELINE_COLOUR}.get(name, MODEL_COLOUR)
        for ax, measure in zip(axes, ("rmse", "bias"), strict=True):
            ax.vlines(x, own[f"{measure}_low"], own[f"{measure}_high"], color=colour, linewidth=1)
            ax.plot(x, own[measure], "osD"[k], color=colour, markersize=3.5, label=model_label(run, name))
    levels = bands[bands["model"] == run.settings.featured]
    ticks = [
        f"{wrapped(level, 0.55, 7)}\nn = {n:,.0f}"
        for level, n in zip(levels["level"], levels["n"], strict=True)
    ]
    across = wrapped(f"Observed {outcome.label}", 2.8, 8)
    for ax, title in zip(axes, ("RMSE", "Bias (predicted minus observed)"), strict=True):
        ax.set_xticks(range(len(ticks)), ticks, size=7)
        ax.set(xlabel=across, ylabel=wrapped(outcome.units, 1.9, 8), xlim=(-0.5, len(ticks) - 0.5))
        ax.set_title(title, loc="left", size=8.5)
    axes[0].set_ylim(0, None)
    axes[1].axhline(0, color=FAINT, linewidth=0.8, zorder=0)
    if shown:
        axes[1].legend(loc="upper right", fontsize=7, borderaxespad=0, handletextpad=0.1)
    return canvas.finish(
        2.38 + max((text_height(tick, 7) for tick in ticks), default=0) + text_height(across, 8)
    )


def _probabilities_figure(run: Run) -> Figure:
    """The featured model's probabilities for cases above the axis, and for controls below it."""
    rows, canvas = run.predictions[run.predictions["model"] == run.settings.featured], Canvas()
    ax, edges = canvas.axes(Box(0.65, 0.1, 4.6, 2.1)), np.linspace(0, 1, 21)
    for value, sign, colour, words, height in (
        (1, 1, COLORS[1], f"Cases: {run.outcome.case_label}", 0.75),
        (0, -1, BASELINE_COLOUR, f"Controls: {run.outcome.control_label}", 0.25),
    ):
        predicted = rows["predicted"][rows["observed"] == value]
        ax.bar(edges[:-1] + 0.025, sign * np.histogram(predicted, edges)[0], width=0.045, color=colour)
        words = f"{wrapped(words, 1.7, 8)}\n{len(predicted):,} scans"
        ax.text(1.03, height, words, color=colour, va="center", transform=ax.transAxes)
    ax.axvline(0.5, color=MUTED, linewidth=0.7, linestyle="--")
    tallest = np.abs(ax.get_ylim()).max()
    ax.set(
        xlim=(0, 1), ylim=(-tallest, tallest), xlabel="Predicted probability of being a case", ylabel="Scans"
    )
    ax.yaxis.set_major_locator(MaxNLocator(6, integer=True))
    ax.yaxis.set_major_formatter(lambda count, _: f"{abs(count):.0f}")
    return canvas.finish(2.65)


def _draw_comparison(canvas: Canvas, top: float, run: Run, scored: Scored) -> float:
    """A row for each model and baseline: its accuracy, and its paired difference from the featured model."""
    featured, outcome = run.settings.featured, run.outcome
    names = sorted(
        scored.metrics["model"], key=lambda name: (name != featured, name not in MODELS, name == "mean")
    )
    labels = [wrapped(model_label(run, name), _NAMES_WIDTH - 0.1, 8) for name in names]
    heights = np.array([text_height(label, 8) + 0.11 for label in labels])
    middles, metrics = (
        np.cumsum(heights) - heights / 2,
        ["auc", "brier"] if outcome.is_diagnosis else ["rmse"],
    )
    area = Box(_NAMES_WIDTH + 0.1, top + 0.32, canvas.width - _NAMES_WIDTH - 0.1, heights.sum())
    *cells, last = (cell._replace(width=cell.width - 0.25) for cell in area.cells(1, len(metrics) + 1))
    for label, middle in zip(labels, middles, strict=True):
        canvas.text(0.08, area.top + middle, label, va="center")

    for metric, cell in zip(metrics, cells, strict=True):
        ax = _forest_axes(canvas, cell._replace(width=cell.width - 0.35), middles, _HEADINGS[metric])
        for name, middle in zip(names, middles, strict=True):
            value, low, high = (scored.errors(name)[metric + end] for end in ("", "_low", "_high"))
            if np.isfinite(value):
                _draw_interval(ax, middle, value, low, high, name, filled=True)
                number = outcome.number(value) if metric == "rmse" else f"{value:.{2 + (metric == 'brier')}f}"
                canvas.text(cell.right + 0.05, area.top + middle, number, ha="right", va="center", size=7.5)
        if metric == "auc":
            ax.axvline(0.5, color=MUTED, linewidth=0.7)
        elif metric == "rmse":
            ax.set(xlim=(0, None), xlabel=wrapped(outcome.units, cell.width, 8))

    error = "Brier score" if outcome.is_diagnosis else "RMSE"
    ax = _forest_axes(canvas, last, middles, f"{error} minus that of {model_label(run, featured)}")
    ax.axvline(0, color=MUTED, linewidth=0.7)
    for name, middle in zip(names[1:], middles[1:], strict=True):
        gap = scored.difference(featured, name)
        _draw_interval(ax, middle, -gap.value, -gap.high, -gap.low, name, filled=gap.better or gap.worse)
    ax.set_xlabel("\N{BLACK CIRCLE} differs   \N{WHITE CIRCLE} not clearly", size=7, color=MUTED)
    return area.bottom + 0.32 + text_height(wrapped(outcome.units, cells[0].width, 8), 8)


def _forest_axes(canvas: Canvas, box: Box, rows: np.ndarray, heading: str) -> Axes:
    ax = canvas.axes(box)
    ax.set(ylim=(box.height, 0), yticks=[])
    ax.spines["left"].set_visible(False)
    ax.xaxis.set_major_locator(MaxNLocator(round(2.2 * box.width) + 1, steps=[1, 2, 5, 10]))
    ax.tick_params(labelsize=7)
    ax.hlines(rows, 0, 1, transform=ax.get_yaxis_transform(), color="#ececec", linewidth=0.6, zorder=0)
    canvas.text(box.left, box.top - 0.03, wrapped(heading, max(box.width, 1.6), 8), va="bottom")
    return ax


def _draw_interval(
    ax: Axes, y: float, value: float, low: float, high: float, name: str, filled: bool
) -> None:
    colour = MODEL_COLOUR if name in MODELS else BASELINE_COLOUR
    ax.plot([low, high], [y, y], color=colour, linewidth=1.3)
    ax.plot(value, y, "o", color=colour, markerfacecolor=colour if filled else "white", markersize=4.5)
