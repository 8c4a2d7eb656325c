"""Maps as NIfTI files, and the findings."""

from dataclasses import asdict

import numpy as np
import pandas as pd

from air import maps
from air.evaluation import Predictor, Study, judge, load_predictor
from air.files import write_json, write_tsv
from air.results import Results
from air.slices import read_space
from air.steps import Settings
from air.steps import _load as load


def model_maps(results: Results, settings: Settings) -> None:
    model, grid = settings["model"], read_space(results.slices).grid
    predictor, study = load.refit(results, model)
    X, predicted = predictor.adjusted(study), load.out_of_fold(results, model)["predicted"].to_numpy()
    pattern = maps.haufe_pattern(X, predicted, study.person, predictor.confounds(study.table))
    for name, values in (maps.coefficient_maps(predictor, X) | {"pattern": pattern}).items():
        maps.write_map(results.map(model, name), values, grid)


def findings(results: Results, settings: Settings) -> None:
    model, space = settings["featured"], read_space(results.slices)
    predictor, study = load.refit(results, model)
    chance = (
        load.numbers(results.permutations, ())["rmse"].to_numpy() if settings["permutations"] else np.empty(0)
    )
    verdict = judge(
        model,
        load.metrics(results),
        load.comparisons(results),
        adjusted=predictor.recipe.adjust != "none",
        chance=chance,
    )

    confounds = predictor.confounds(study.table)
    evidence = maps.association(
        predictor.adjusted(study), study.y, study.person, confounds, space.mask, settings["seed"]
    )
    highlighted = maps.significant(evidence) & verdict.skilled
    regions = pd.DataFrame(columns=maps.REGION_COLUMNS)
    if settings["cohort"]["space"] != "aligned":
        pattern = maps.read_map(results.map(model, "pattern"), space.grid)
        regions = maps.rank_regions(
            maps.load_atlas(space.grid, **settings["atlas"]), pattern, highlighted, space.mask
        )

    fits = [load_predictor(results.fit(model, fold)) for fold in np.unique(study.fold)]
    maps.write_map(results.association, evidence, space.grid)
    write_tsv(results.regions, regions)
    write_json(
        results.findings,
        {
            **asdict(verdict),
            "voxels": space.mask.sum(),
            "highlighted": highlighted.sum(),
            "sign_agreement": maps.sign_agreement(fits),
            "unharmonized": _unharmonized(fits, study),
        },
    )


def _unharmonized(fits: list[Predictor], study: Study) -> int:
    """How many scans were predicted by a model that had no estimate for their site."""
    return sum(
        int((~study.table["site"][study.fold == fold].isin(fit.sites.names)).sum())
        for fold, fit in zip(np.unique(study.fold), fits, strict=True)
        if fit.sites is not None
    )
