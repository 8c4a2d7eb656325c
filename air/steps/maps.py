"""Maps as NIfTI files, and the findings."""

from dataclasses import asdict

from air import maps
from air.files import write_json, write_tsv
from air.run import Run


def model_maps(run: Run, model: str) -> None:
    out_of_fold = run.work.out_of_fold(model)["predicted"].to_numpy()
    for name, values in maps.model_maps(*run.work.refit(model), out_of_fold).items():
        maps.write_map(run.files.map(model, name), values, run.work.space.grid)


def findings(run: Run, model: str, permutations: int, atlas: maps.AtlasFiles | None) -> None:
    work, (predictor, study) = run.work, run.work.refit(model)
    verdict = run.judge(model, predictor.recipe.adjust != "none", permutations)
    fits = {fold: work.predictor(model, fold) for fold in sorted(set(study.fold))}
    evidence, regions, counts = maps.find(
        predictor, fits, study, work.space, work.map(model, "pattern"), atlas, verdict.skilled
    )
    maps.write_map(run.files.association, evidence, work.space.grid)
    write_tsv(run.files.regions, regions)
    write_json(run.files.findings, asdict(verdict) | asdict(counts))
