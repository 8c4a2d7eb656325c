"""From a figure's name to the figure."""

from matplotlib.figure import Figure
from numpy.typing import NDArray

from air.errors import InputError
from air.maps import map_names
from air.report import _error_figures as errors
from air.report import _map_figures as brains
from air.report._brain import Backdrop
from air.report._contents import figure_names, linear_models
from air.report._style import use_style
from air.run import Run


def draw(run: Run, name: str) -> Figure:
    names = [each for group in figure_names(run.settings).values() for each in group]
    if name not in names:
        raise InputError(f"This run has no figure {name}. It has: {', '.join(names)}.")
    use_style()
    featured = run.settings.featured
    match name:
        case "cohort":
            return errors.cohort_figure(run.cohort["outcome"], run.qc, run.outcome)
        case "predicted_observed":
            return errors.predicted_observed_figure(run.predictions, run.metrics, run.outcome)
        case "ablation":
            return errors.ablation_figure(run.metrics, run.comparisons, run.outcome)
        case "error_by_score":
            return errors.error_by_score_figure(run.subgroups, featured, run.outcome)
        case "findings":
            return brains.findings_figure(
                run.work.map(featured, "pattern"), run.highlighted, backdrop_of(run)
            )
        case "coefficients":
            weights = {model: run.work.map(model, "C") for model in linear_models(run.settings)}
            return brains.coefficients_figure(weights, backdrop_of(run))
    model, _, kind = name.rpartition("_")
    if kind == "maps":
        return brains.maps_figure(model, maps_of(run, model), backdrop_of(run))
    predictor, study = run.work.refit(model)
    return brains.attention_figure(
        model, predictor.estimator, predictor.adjusted(study), run.work.map(model, "W"), backdrop_of(run)
    )


def footer_of(run: Run, name: str) -> str:
    untested = "" if name in figure_names(run.settings)["overview"] else "Untested: these maps include noise."
    return f"{untested} {run.settings.footer}".strip()


def maps_of(run: Run, model: str) -> dict[str, NDArray]:
    return {name: run.work.map(model, name) for name in map_names(model)}


def backdrop_of(run: Run) -> Backdrop:
    """The anatomy on which the cohort's maps are drawn."""
    space = run.work.space
    return Backdrop(space.grid, space.anatomy if run.settings.cohort.space == "aligned" else None)
