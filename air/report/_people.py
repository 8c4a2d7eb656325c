"""Which people are drawn, and what may be drawn of them."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from air import maps
from air.errors import InputError
from air.evaluation import Study, TrainedModel
from air.imaging import Grid, Slab
from air.report._style import save_figure
from air.report.figures import Backdrop, backdrop_of, contribution_figure, relations_figure
from air.run import Run


@dataclass(frozen=True)
class Example:
    """A person in the report. `contribution` and `relations` name their figures."""

    label: str
    observed: float
    predicted: float
    unclipped: float
    average: float
    own_anatomy: bool
    contribution: str
    relations: str | None = None


def is_faceless(space: str, slab: Slab | None, grid: Grid, passed: bool) -> bool:
    """Whether a person's own scan may be drawn. The brain mask of one that failed QC may hold anything.

    Aligned scans may be whole heads. Their middle coronal slices lie well behind the face; others may not.
    """
    in_the_middle = (
        slab is not None and slab.position is None and slab.axis == "coronal" and grid.shape[1] <= 20
    )
    return passed and (space != "aligned" or in_the_middle)


def draw_examples(run: Run, folder: Path) -> list[Example]:
    """Explain a few predictions, each by the model that did not train on that person."""
    settings, work, labels = run.settings, run.work, run.work.labels(run.settings.show_ids)
    study = work.study(settings.recipe(settings.featured).uses_columns)
    passed, examples = run.qc.set_index("id")["passed"][study.id].to_numpy(), []
    for number, row in enumerate(_chosen(study, settings.explain, passed), start=1):
        one = study[np.array([row])]
        own = settings.show_ids or is_faceless(
            settings.cohort.space, settings.slab, work.space.grid, passed[row]
        )
        label, predictor = labels[one.id[0]], work.predictor(settings.featured, one.fold[0])
        backdrop = Backdrop(work.space.grid, one.X[0]) if own else backdrop_of(run).without_surface()
        found = maps.explain(predictor, one)
        figures = {
            "contribution": contribution_figure(
                found.contribution, backdrop, run.outcome, own=own, title=label
            )
        }
        if "air" in settings.models:
            figures["relations"] = relations_figure(label, work.predictor("air", one.fold[0]), one, backdrop)
        for name, figure in figures.items():
            save_figure(figure, folder / f"{number}_{name}", settings.footer)
        names, predicted = (
            [f"{number}_{name}" for name in figures],
            float(run.outcome.clip(np.array(found.predicted))),
        )
        examples.append(
            Example(label, one.y[0], predicted, found.predicted, found.average, bool(own), *names)
        )
    return examples


def draw_scored(
    model: TrainedModel, one: Study, explanation: maps.Explanation, passed: bool, stem: Path
) -> None:
    """The figure of one scan that a saved model has scored."""
    backdrop = Backdrop(model.grid, one.X[0])
    if not (own := is_faceless(model.preprocessing.space, model.slab, model.grid, passed)):
        backdrop = Backdrop(model.grid, model.familiarity.mean).without_surface()
    title = f"From {explanation.average:.3g} for the average brain to {explanation.predicted:.3g}"
    figure = contribution_figure(explanation.contribution, backdrop, model.outcome, own=own, title=title)
    save_figure(figure, stem, f"For research use, not for diagnosis. {model.footer}".strip())


def _chosen(study: Study, ids: list[str], passed: np.ndarray) -> list[int]:
    """The rows with `ids`, or else those at the 5th, 50th and 95th percentile of the score that `passed` QC."""
    if missing := [name for name in ids if name not in study.id]:
        raise InputError(
            f"`explain` lists {missing[0]}, which is not in cohort.tsv. Choose a scan from there."
        )
    if ids:
        return [list(study.id).index(name) for name in ids]
    ranked = [row for row in np.argsort(study.y, kind="stable") if passed[row] or not passed.any()]
    return [int(ranked[round(share * (len(ranked) - 1))]) for share in (0.05, 0.5, 0.95)]
