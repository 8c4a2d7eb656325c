"""The saved models, and the test set that they score."""

from dataclasses import replace

import numpy as np

from air import evaluation
from air.errors import InputError
from air.evaluation import Analysis, Familiarity, Intervals, TableRules, TrainedModel
from air.files import write_tsv
from air.imaging import KnownBrains, Preprocessing, Slab, read_signatures
from air.run import Run, Work


def save(
    run: Run,
    preprocessing: Preprocessing,
    slab: Slab | None,
    site_column: str | None,
    rules: TableRules,
    footer: str,
    units: str | None,
    labels: dict[str, str],
    permutations: int,
    model: str,
) -> None:
    work, predictor = run.work, run.work.predictor(model)
    study, outcome = work.study(predictor.recipe.uses_columns), work.described_outcome(units, labels)
    ranges = evaluation.training_ranges(study.table, None if outcome.is_diagnosis else outcome.name)
    volumes = work.numbers(run.files.volumes, ["id"]) if preprocessing.nonlinear else None
    gain, verdict = (
        run.difference(model, "mean"),
        run.judge(model, predictor.recipe.adjust != "none", permutations),
    )
    accuracy = (
        gain.people,
        gain.reference_error + gain.value,
        gain.reference_error,
        gain.better,
        verdict.skilled,
    )
    qc = run.qc.set_index("id").loc[study.id]
    further = {"accuracy": np.array(accuracy, float), "voxel_mm": np.percentile(qc["voxel_mm"], (0, 100))}
    if outcome.is_diagnosis:
        further["recognised"] = run.errors(model)[["sensitivity", "specificity"]].to_numpy(float)
    trained = TrainedModel(
        predictor=predictor,
        preprocessing=preprocessing,
        slab=slab,
        grid=work.space.grid,
        outcome=outcome,
        training_mean=float(study.y.mean()),
        site_column=site_column,
        footer=footer,
        intervals=None if outcome.is_diagnosis else Intervals.calibrate(work.out_of_fold(model)),
        familiarity=Familiarity.learn(study.X, list(qc["digest"])),
        rules=replace(rules, ranges=ranges),
        brains=KnownBrains.learn(_signatures(work), study.person),
        atlas=work.atlas,
        reference=evaluation.cohort_percentiles(study.y, volumes) | further,
    )
    evaluation.save_model(run.files.model(model), trained)


def check_test(run: Run) -> None:
    work, test = run.work, run.work.test
    if not test.space.grid.matches(work.space.grid):
        raise InputError("The test scans are not on the grid of the training scans. Resample them to it.")
    train, new = (
        part.table(part.files.kept).merge(part.table(part.files.qc)[["id", "digest"]], on="id")
        for part in (work, test)
    )
    evaluation.check_ids_apart(work.matched, test.matched)
    evaluation.check_brains_apart(train, _signatures(work), new, _signatures(test))


def score_test(run: Run, models: list[str], analysis: Analysis) -> None:
    work, test = run.work, run.work.test
    study = test.study_of(test.with_volumes(test.cohort))
    trained = {model: evaluation.load_model(work.checked(run.files.model(model))) for model in models}
    found = evaluation.score_test(trained, work.with_volumes(work.cohort), study, analysis)
    for name, table in found._asdict().items():
        write_tsv(getattr(test.files, name), table)


def _signatures(work: Work) -> np.ndarray:
    return np.asarray(read_signatures(work.checked(work.files.slices)))
