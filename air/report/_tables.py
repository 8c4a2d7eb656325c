"""The tables of the page, as text. No id, date or path gets into one."""

from dataclasses import dataclass, field

import pandas as pd

from air.evaluation import COVARIATE, covered_out_of_fold, pool_small
from air.report._words import BASELINES, MODEL_NAMES
from air.run import Run

_MAX_LEVELS = 8
_REGIONS = 12


@dataclass(frozen=True)
class Table:
    header: list[str]
    rows: list[list[str]]
    marked: list[int] = field(default_factory=list)


def flow(run: Run) -> dict[str, object]:
    """Scans found, lost by cause, and used; and the score rows that went unused."""
    lost = {
        kind: run.excluded["cause"][run.excluded["kind"] == kind].value_counts() for kind in ("scan", "score")
    }
    return {
        "found": len(run.cohort) + lost["scan"].sum(),
        "lost": list(lost["scan"].items()),
        "used": len(run.cohort),
        "people": run.cohort["person"].nunique(),
        "unused_scores": list(lost["score"].items()),
    }


def cohort_table(run: Run) -> Table:
    cohort = run.cohort
    columns = {"outcome": run.outcome.label}
    columns |= {name: name.capitalize() for name in ("age", "sex", "diagnosis", "site") if name in cohort}
    columns |= {COVARIATE + name: name for name in run.covariates}
    rows: dict[str, str] = {}
    for name, label in columns.items():
        description = _describe(cohort[name], cohort["person"])
        if description.lower() not in (
            text.lower() for text in rows.values()
        ):  # a covariate may repeat a row
            rows[label] = description
    return Table(["", "Mean (SD), range; or number of scans"], [list(row) for row in rows.items()])


def errors_table(run: Run) -> Table:
    interval, rows = run.outcome.interval, []
    for row in run.metrics.itertuples():
        rows.append(
            [
                MODEL_NAMES[row.model],
                interval(row.rmse, row.rmse_low, row.rmse_high),
                interval(row.mae, row.mae_low, row.mae_high),
                _plain(row.r),
                _plain(row.r2),
            ]
        )
    header = ["Model", "RMSE (95% interval)", "Mean error size (95% interval)", "Correlation", "R²"]
    return Table(header, rows, [list(run.metrics["model"]).index(run.settings.featured)])


def differences_table(run: Run) -> Table:
    """The featured model against each other one."""
    rows = []
    for other in run.metrics["model"]:
        if other != run.settings.featured:
            gain = run.difference(run.settings.featured, other)
            reading = "better" if gain.better else "worse" if gain.worse else "no clear difference"
            rows.append(
                [MODEL_NAMES[other], run.outcome.interval(gain.value, gain.low, gain.high, True), reading]
            )
    return Table(
        [f"{MODEL_NAMES[run.settings.featured]} against", "Difference in RMSE (95% interval)", "Reading"],
        rows,
    )


def groups_table(run: Run) -> Table:
    interval, rows = run.outcome.interval, []
    reference = next(name for name in BASELINES if name in set(run.metrics["model"]))
    without_images = run.subgroups[run.subgroups["model"] == reference].set_index(["factor", "level"])["rmse"]
    for row in run.subgroups[run.subgroups["model"] == run.settings.featured].itertuples():
        rows.append(
            [
                f"{run.outcome.label if row.factor == 'score' else row.factor.capitalize()}: {row.level}",
                f"{row.people:.0f}",
                interval(row.rmse, row.rmse_low, row.rmse_high),
                interval(row.bias, row.bias_low, row.bias_high, True),
                run.outcome.number(without_images[row.factor, row.level]),
            ]
        )
    header = [
        "Group",
        "People",
        "RMSE (95% interval)",
        "Bias (95% interval)",
        f"RMSE of: {MODEL_NAMES[reference]}",
    ]
    return Table(header, rows)


def regions_table(run: Run) -> Table | None:
    """None unless some region is highlighted: a ranking of noise would read as a finding."""
    if not run.regions["highlighted"].any():
        return None
    top = run.regions.head(_REGIONS)
    rows = [
        [
            row.region,
            f"{row.strength / top['strength'].max():.0%}",
            "darker" if row.pattern > 0 else "brighter",
            f"{row.share_highlighted:.0%}" if row.highlighted else "none",
        ]
        for row in top.itertuples()
    ]
    header = [
        "Region",
        "Strength of the pattern",
        "With a lower prediction it is",
        "Voxels that survive the test",
    ]
    return Table(header, rows, [k for k, flag in enumerate(top["highlighted"]) if flag])


def coverage_table(run: Run) -> Table:
    own = run.predictions[run.predictions["model"] == run.settings.featured].reset_index(drop=True)
    covered = pd.Series(covered_out_of_fold(own, run.outcome.limits))
    bands = covered.groupby(run.outcome.bands(own["observed"].to_numpy()), observed=True)
    rows = [
        [str(band), str(len(inside)), f"{inside.mean():.0%}"]
        for band, inside in [*bands, ("Everyone", covered)]
    ]
    return Table([f"Observed {run.outcome.label}", "Scans", "Inside the 90% interval"], rows, [len(rows) - 1])


def _describe(column: pd.Series, person: pd.Series) -> str:
    if pd.api.types.is_numeric_dtype(column):
        if column.isna().all():
            return "not recorded"
        if column.dropna().between(19000101, 21001231).all():
            return "not shown, as it may hold dates"
        missing = f"; missing for {column.isna().sum()}" if column.isna().any() else ""
        mean, sd, low, high = map(_short, column.agg(["mean", "std", "min", "max"]))
        return f"{mean} ({sd}), {low} to {high}{missing}"
    if column.nunique() > _MAX_LEVELS:
        return f"distinct values: {column.nunique()}"
    return "; ".join(
        f"{level}: {count}" for level, count in pool_small(column, person).value_counts().items()
    )


def _plain(value: float) -> str:
    return "" if pd.isna(value) else f"{value:z.2f}".replace("-", "\N{MINUS SIGN}")


def _short(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
