"""Maps as NIfTI files, and the findings."""

from dataclasses import asdict

import numpy as np

from air import maps
from air.files import write_arrays, write_json, write_tsv
from air.imaging import MEASURES, Atlas
from air.models import MODELS
from air.run import Run


def atlas(run: Run, files: maps.AtlasFiles | None) -> None:
    """`files` is None for an aligned cohort."""
    space = run.work.space
    found = maps.load_atlas(space.grid, files.image, files.labels) if files else maps.fitted_atlas(space)
    found = found or Atlas(np.zeros(0, int), {})
    names = np.array(list(found.names.values()), str)
    fitted = {} if found.fitted is None else {"fitted": found.fitted}
    write_arrays(run.files.atlas, labels=found.labels, numbers=list(found.names), names=names, **fitted)


def model_maps(run: Run, model: str) -> None:
    space, out_of_fold = run.work.space, run.work.out_of_fold(model)["predicted"].to_numpy()
    for name, values in maps.model_maps(*run.work.refit(model), out_of_fold).items():
        maps.write_map(run.files.map(model, name), values, space.grid, space.measures)


def findings(run: Run, model: str, permutations: int) -> None:
    work, space, (predictor, study) = run.work, run.work.space, run.work.refit(model)
    verdict, fits = (
        run.judge(model, predictor.recipe.adjust != "none", permutations),
        work.fold_predictors(model),
    )
    found = maps.find(predictor, fits, study, space, work.map(model, "pattern"), work.atlas, verdict.skilled)
    maps.write_map(run.files.association, found.evidence, space.grid, space.measures)
    write_tsv(run.files.regions, found.regions)
    write_tsv(run.files.clusters, found.clusters)
    write_json(run.files.findings, asdict(verdict) | asdict(found.counts))


def factors(run: Run) -> None:
    """Whether there are factors is known only now, so the rule lists none of their files but the summary."""
    work, files, verdict, found = run.work, run.files, run.work.json(run.files.findings), None
    stems = [files.map(model, name) for model in MODELS for name in maps.FACTORS]
    of_measures = [file for stem in stems for file in maps.map_files(stem, list(MEASURES))]
    for earlier in (files.interaction, *stems, *of_measures):
        earlier.unlink(missing_ok=True)
    if verdict["individualizing_helped"]:
        refit, study = work.refit(verdict["individualized"])
        found = maps.find_interaction(refit, work.fold_predictors(verdict["individualized"]), study)
    if found:
        write_tsv(files.interaction, found.table[["id", *maps.FACTORS]])
        for name, values in zip(maps.FACTORS, found.maps, strict=True):
            maps.write_map(files.map(found.model, name), values, work.space.grid, work.space.measures)
    write_json(
        files.factors,
        found and {"model": found.model, "share": found.share, "one_pattern": found.one_pattern},
    )
