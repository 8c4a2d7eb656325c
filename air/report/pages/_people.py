"""Which people are shown, what may be drawn of them, and the page of one."""

import math
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from air import maps
from air.errors import InputError
from air.evaluation import Intervals, Outcome, Predictor, Scored, Study, TrainedModel, load_model
from air.files import write_text
from air.imaging import (
    Atlas,
    Prepared,
    Preprocessing,
    Slab,
    fetch,
    grid_for,
    measures_of,
    sharp_t1,
    split_measures,
)
from air.report._contents import figure_formats
from air.report._style import save_figure, styled
from air.report._words import listed
from air.report.figures import (
    Backdrop,
    Cut,
    by_measure,
    contribution_figure,
    contribution_limit,
    doubt_of_individual,
    relations_figure,
    worse_end,
)
from air.report.pages import _card as cards
from air.report.pages._card import Card, View
from air.report.pages._html import fill, image_url, picture_url
from air.report.pages._phrases import counted, measured
from air.run import Run

_FACELESS_SLICES = 20
_PIXELS_A_MM = 2
_NO_SKILL = (
    "This model showed no clear skill from the images, so its prediction may be no better than a guess."
)
_NOT_FROM_IMAGES = (
    "This model showed no clear skill beyond the covariates or the site, so the scan may add nothing."
)


@dataclass(frozen=True)
class _Person:
    """A scan, and the fit that predicts it."""

    label: str
    one: Study
    prepared: Prepared
    path: str
    predictor: Predictor
    explanation: maps.Explanation
    bounds: tuple[float, float]
    flags: list[str]


def is_faceless(model: TrainedModel, passed: bool) -> bool:
    """Whether a person's own scan may be drawn. The brain mask of one that failed QC may hold anything.

    Aligned scans may be whole heads. Their middle coronal slices lie well behind the face; others may not.
    """
    slab = model.slab
    in_the_middle = (
        slab is not None
        and slab.position is None
        and slab.axis == "coronal"
        and slab.count <= _FACELESS_SLICES
    )
    return passed and (model.preprocessing.space != "aligned" or in_the_middle)


def draw_examples(run: Run, folder: Path) -> list[Card]:
    """Explain a few predictions, each by the model that did not train on that person. The first is the report's."""
    settings, work = run.settings, run.work
    model = load_model(work.checked(run.files.model(settings.featured)))
    study = work.study(settings.recipe(settings.featured).uses_columns)
    passed = run.qc.set_index("id")["passed"][study.id].to_numpy()
    people = [_example(run, study[np.array([row])]) for row in _chosen(study, settings.explain, passed)]
    limit = contribution_limit([person.explanation.contribution for person in people], model.grid)
    backdrops = [_backdrop(person, model, work.space.mask) for person in people]
    shown = _cards(people, backdrops, model, run.outcome, run.atlas)
    with styled(settings.figures.font):
        for k, person in enumerate(people):
            backdrop, own = backdrops[k], shown[k].own_anatomy
            figures = {
                "figure": contribution_figure(
                    person.explanation.contribution,
                    backdrop,
                    run.outcome,
                    own=own,
                    limit=limit,
                    atlas=run.atlas,
                )
            }
            names = {"figure": f"{k + 1}_contribution"}
            if "air" in settings.models:
                doubt = doubt_of_individual(run, "air")
                cautions = [doubt and f"{doubt}.", "" if own else "On an average brain, not this person's."]
                fit = work.predictor("air", person.one.fold[0])
                figures["relations"] = relations_figure(
                    "", fit, person.one, backdrop, " ".join(filter(None, cautions)), faded=bool(doubt)
                )
                names["relations"] = f"{k + 1}_relations"
            for kind, figure in figures.items():
                stamp = f"{person.label}. {settings.footer}".strip()
                save_figure(figure, folder / names[kind], stamp, figure_formats(settings))
            shown[k] = replace(shown[k], figure=names["figure"], relations=names.get("relations"))
    return shown if settings.explain or worse_end(run) < 0 else shown[::-1]


def write_scored(
    model: TrainedModel, name: str, scored: Scored, explanation: maps.Explanation, stem: Path, page: Path
) -> None:
    """The figure, at `stem`, and the page of one scan that a saved model has scored."""
    assert scored.study
    assert scored.prepared
    bounds, path = (scored.row["lower"], scored.row["upper"]), scored.study.table["path"].item()
    flags = scored.flags + _doubts(model)
    person = _Person(name, scored.study, scored.prepared, path, model.predictor, explanation, bounds, flags)
    atlas = model.atlas or _default_atlas(model.preprocessing, model.slab)
    backdrop = _backdrop(person, model)
    (card,) = _cards([person], [backdrop], model, _with_spread(model, bounds), atlas)
    with styled():
        own = card.own_anatomy
        figure = contribution_figure(explanation.contribution, backdrop, model.outcome, own=own, atlas=atlas)
        save_figure(figure, stem, f"For research, not for diagnosis. {model.footer}".strip())
    write_text(page, _page(model, name, card, picture=picture_url(Path(f"{stem}.png"))))


def write_unscored(model: TrainedModel, name: str, path: str, scored: Scored, page: Path) -> None:
    """The page of a scan that has no prediction, with the reason."""
    reasons = [flag.replace(path, Path(path).name) for flag in scored.flags]
    write_text(page, _page(model, name, None, flags=list(map(cards.flag_sentence, reasons))))


def _page(model: TrainedModel, name: str, card: Card | None, **values: object) -> str:
    extent = "the whole brain"
    if model.slab is not None:
        extent = f"only {counted(model.slab.count, f'{model.slab.axis} slice')}"
    return fill(
        "person.html",
        label=name,
        person=card,
        outcome=model.outcome,
        seen=f"{listed([measure.label for measure in measures_of(model.preprocessing)])} in {extent}",
        accuracy=_accuracy(model),
        model=model.predictor.recipe.kind.label,
        footer=model.footer,
        **values,
    )


def _accuracy(model: TrainedModel) -> str:
    if "accuracy" not in model.reference:
        return "This model's file does not say how accurate it was. The report of its run does."
    outcome, (count, *errors) = model.outcome, model.reference["accuracy"]
    name = "Brier score (lower is better)" if outcome.is_diagnosis else "typical error"
    own, guessed = (measured(outcome, outcome.metric, value) for value in errors[:2])
    return (
        f"In cross-validation on {count:,.0f} people, the model's {name} was {own}, "
        f"against {guessed} for giving everyone the same guess."
    )


def _doubts(model: TrainedModel) -> list[str]:
    """A model without skill would otherwise get as confident a page as a good one."""
    if "accuracy" not in model.reference:
        return []
    *_, beats_mean, skilled = model.reference["accuracy"]
    return [] if skilled else [_NOT_FROM_IMAGES if beats_mean else _NO_SKILL]


def _with_spread(model: TrainedModel, bounds: tuple[float, float]) -> Outcome:
    """A file of release 0.1 lacks the outcome's spread, which decides the digits. The interval's width stands in."""
    spread = (bounds[1] - bounds[0]) / 2
    if model.reference or not 0 < spread < math.inf:
        return model.outcome
    return replace(model.outcome, spread=spread)


@cache
def _default_atlas(preprocessing: Preprocessing, slab: Slab | None) -> Atlas | None:
    """For a model of release 0.1, whose file holds none."""
    return None if preprocessing.space == "aligned" else maps.load_atlas(grid_for(None, preprocessing, slab))


def _example(run: Run, one: Study) -> _Person:
    settings, name, fold = run.settings, one.id[0], one.fold[0]
    predictor, path = run.work.predictor(settings.featured, fold), run.cohort.set_index("id")["path"][name]
    prepared = fetch(path, settings.preprocessing, run.files.cache)
    bounds = math.nan, math.nan
    if not run.outcome.is_diagnosis:
        others = run.predictions[
            (run.predictions["model"] == settings.featured) & (run.predictions["fold"] != fold)
        ]
        lower, upper = Intervals.calibrate(others).around(predictor.predict(one), run.outcome.limits)
        bounds = float(lower[0]), float(upper[0])
    # The run's verdict on a scan also draws on the rest of the cohort.
    flags = [] if run.qc.set_index("id")["passed"][name] else ["failed QC"]
    if not run.verdict.skilled:
        flags.append(_NO_SKILL)
    label = run.work.labels(settings.show_ids)[name]
    return _Person(label, one, prepared, path, predictor, maps.explain(predictor, one), bounds, flags)


def _cards(
    people: list[_Person],
    backdrops: list[Backdrop],
    model: TrainedModel,
    outcome: Outcome,
    atlas: Atlas | None,
) -> list[Card]:
    """One card a person, with all their bars on one scale."""
    totals = [by_measure(person.explanation.contribution, model.grid).sum(axis=0) for person in people]
    parts = cards.parts_of(outcome, [cards.sums_by_region(total, atlas) for total in totals])
    made = []
    for person, backdrop, regions in zip(people, backdrops, parts, strict=True):
        found, observed = person.explanation, float(person.one.y[0])
        start, end = (float(person.predictor.finish(value)) for value in (found.average, found.predicted))
        adjusted, percentiles = person.predictor.recipe.adjust != "none", model.reference.get("outcome")
        made.append(
            Card(
                label=person.label,
                prediction=cards.prediction_scale(
                    outcome, end, person.bounds, observed, model.training_mean, percentiles
                ),
                interval=cards.interval_words(outcome, *person.bounds),
                observed=cards.observed_words(outcome, observed),
                arithmetic=cards.arithmetic(outcome, found.average, found.predicted, start, end, adjusted),
                parts=regions,
                units="log-odds" if outcome.is_diagnosis else outcome.units,
                volumes=cards.volume_scales(person.prepared.volumes, model.reference),
                flags=list(map(cards.flag_sentence, person.flags)),
                views=_views(backdrop) if _shows_own(person, model) else [],
                warped=model.preprocessing.nonlinear,
            )
        )
    return made


def _shows_own(person: _Person, model: TrainedModel) -> bool:
    return is_faceless(model, "failed QC" not in person.flags)


def _backdrop(person: _Person, model: TrainedModel, mask: NDArray | None = None) -> Backdrop:
    if _shows_own(person, model):
        return Backdrop(model.grid, sharp_t1(person.path, model.preprocessing, person.prepared), mask)
    average = None
    if model.preprocessing.space == "aligned":
        average = next(iter(split_measures(model.familiarity.mean, model.preprocessing.measures).values()))
    return Backdrop(model.grid, average, mask).without_surface()


def _views(backdrop: Backdrop) -> list[View]:
    """Colour hides the very anatomy that moved the prediction, so the scan is also shown bare."""
    cuts = backdrop.spread(3)
    if not backdrop.is_slab:
        cuts = [Cut(axis, backdrop.grid.shape[axis] // 2) for axis in (1, 2, 0)]
    pictures = [Image.fromarray(backdrop.paint(cut, None, _PIXELS_A_MM)[::-1]) for cut in cuts]
    return [
        View(image_url(picture), cut.sides, picture.width / picture.height)
        for cut, picture in zip(cuts, pictures, strict=True)
    ]


def _chosen(study: Study, ids: list[str], passed: NDArray) -> list[int]:
    """The rows with `ids`, or else those at the 5th, 50th and 95th percentile of the outcome that `passed` QC."""
    if missing := [name for name in ids if name not in study.id]:
        raise InputError(
            f"`explain` lists {missing[0]}, which is not in cohort.tsv. Choose a scan from there."
        )
    if ids:
        return [list(study.id).index(name) for name in ids]
    ranked = [row for row in np.argsort(study.y, kind="stable") if passed[row] or not passed.any()]
    return [int(ranked[round(share * (len(ranked) - 1))]) for share in (0.05, 0.5, 0.95)]
