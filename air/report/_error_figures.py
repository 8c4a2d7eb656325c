"""Figures of the cohort and of prediction errors."""

import math

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from air.evaluation import Outcome
from air.report._style import COLORS, PAGE_WIDTH
from air.report._words import BASELINES, MODEL_NAMES

_GREY = "#777777"


def cohort_figure(scores: pd.Series, qc: pd.DataFrame, outcome: Outcome) -> Figure:
    figure = Figure(figsize=(PAGE_WIDTH, 2.2))
    left, right = figure.subplots(1, 2)
    whole_points = (scores == scores.round()).all() and np.ptp(scores) <= 40
    left.hist(
        scores, bins=list(np.arange(scores.min() - 0.5, scores.max() + 1)) if whole_points else 20, rwidth=0.9
    )
    left.set(xlabel=outcome.label, ylabel="Scans", title="Scores")
    left.xaxis.set_major_locator(MaxNLocator(integer=bool(whole_points)))

    scored = qc.dropna(subset="score")
    groups = [scored["score"][scored["passed"] == passed] for passed in (True, False)]
    bins = np.linspace(scored["score"].to_numpy().min(initial=0), 1, 41)
    right.hist(groups, bins=list(bins), stacked=True, label=["passed", "failed"])
    right.set(xlabel="Correlation with the reference brain", ylabel="Scans", title="Quality check")
    right.legend(loc="upper left")
    for ax in (left, right):
        ax.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    return figure


def predicted_observed_figure(predictions: pd.DataFrame, metrics: pd.DataFrame, outcome: Outcome) -> Figure:
    models = list(predictions["model"].unique())
    columns = min(len(models), 4)
    rows = math.ceil(len(models) / columns)
    figure = Figure(figsize=(PAGE_WIDTH, 0.4 + 2.1 * rows))
    axes = figure.subplots(rows, columns, squeeze=False).ravel()
    values = predictions[["observed", "predicted"]].to_numpy()
    ends = values.min() - 0.04 * np.ptp(values), values.max() + 0.04 * np.ptp(values)
    for k, (ax, model) in enumerate(zip(axes, models, strict=False)):
        own, rmse = predictions[predictions["model"] == model], metrics.set_index("model")["rmse"][model]
        ax.plot(ends, ends, color=_GREY, linewidth=0.7)
        ax.scatter(
            own["observed"], own["predicted"], s=7, alpha=0.45, linewidths=0, rasterized=len(own) > 2000
        )
        ax.set(xlim=ends, ylim=ends, aspect="equal", xlabel=f"Observed {outcome.label}")
        ax.set_title(f"{MODEL_NAMES[model]}\nRMSE {outcome.number(rmse)}", fontsize=8)
        ax.set_ylabel(f"Predicted {outcome.label}" if k % columns == 0 else "")
        for ruler in (ax.xaxis, ax.yaxis):
            ruler.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    for ax in axes[len(models) :]:
        ax.set_axis_off()
    return figure


def ablation_figure(metrics: pd.DataFrame, comparisons: pd.DataFrame, outcome: Outcome) -> Figure:
    """Each model's error, and its paired difference from homo (or, without homo, from the mean)."""
    models = list(metrics["model"])
    reference = "homo" if "homo" in models else "mean"
    figure = Figure(figsize=(PAGE_WIDTH, 1.1 + 0.26 * len(models)))
    left, right = figure.subplots(1, 2, sharey=True)
    _forest(left, models, metrics, "rmse")
    left.set(xlabel=f"RMSE, {outcome.units}", title="Error (lower is better)", xlim=(0, None))
    left.set_yticks(range(len(models)), [MODEL_NAMES[model] for model in models])
    left.set_ylim(len(models) - 0.5, -0.5)
    right.axvline(0, color=_GREY, linewidth=0.7)
    _forest(right, models, comparisons[comparisons["reference"] == reference], "difference")
    right.set(
        xlabel="Difference in RMSE (left of the line is better)", title=f"Against: {MODEL_NAMES[reference]}"
    )
    return figure


def error_by_score_figure(subgroups: pd.DataFrame, featured: str, outcome: Outcome) -> Figure:
    bands = subgroups[subgroups["factor"] == "score"]
    figure = Figure(figsize=(PAGE_WIDTH, 2.4))
    axes = figure.subplots(1, 2)
    shown = [model for model in (featured, *BASELINES) if model in set(bands["model"])]
    for k, model in enumerate(shown):
        own = bands[bands["model"] == model]
        x = np.arange(len(own)) + 0.16 * (k - (len(shown) - 1) / 2)
        colour = _GREY if model == "mean" else COLORS[k]
        for ax, name in zip(axes, ("rmse", "bias"), strict=True):
            ax.vlines(x, own[f"{name}_low"], own[f"{name}_high"], color=colour, linewidth=1)
            ax.plot(x, own[name], "osD"[k], color=colour, markersize=3.5, label=MODEL_NAMES[model])
    labels = [
        f"{row.level}\n(n = {row.n:.0f})".replace(" to under", " to\nunder") for row in own.itertuples()
    ]
    for ax in axes:
        ax.set_xticks(range(len(own)), labels, fontsize=7)
        ax.set(xlabel=f"Observed {outcome.label}", ylabel=outcome.units)
    axes[0].set(title="Error (RMSE)", ylim=(0, None))
    axes[1].set(title="Bias (predicted minus observed)")
    axes[1].axhline(0, color=_GREY, linewidth=0.7)
    axes[1].legend(loc="upper right")
    return figure


def _forest(ax: Axes, models: list[str], table: pd.DataFrame, name: str) -> None:
    for _, row in table.iterrows():
        y, colour = models.index(row["model"]), _GREY if row["model"] in BASELINES else COLORS[0]
        ax.hlines(y, row[f"{name}_low"], row[f"{name}_high"], color=colour, linewidth=1.2)
        ax.plot(row[name], y, "o", color=colour, markersize=4)
