"""The paper's simulation studies."""

from typing import Any

import numpy as np

from air import paper
from air.errors import InputError
from air.files import write_arrays, write_text, write_tsv
from air.paper import Trial, plan
from air.results import Results
from air.steps import Settings

_FORMAT = 1


def fit(results: Results, settings: Settings, case: str, di: str, repetition: str, method: str) -> None:
    found = paper.run_trial(Trial(int(case), float(di), int(repetition), method), *_seed_and_sizes(settings))
    write_arrays(plan.PaperFiles(results.root).fit(case, di, repetition, method), format=_FORMAT, **found)


def table(results: Results, settings: Settings) -> None:
    files = plan.PaperFiles(results.root)
    fits = _load(files, plan.table_trials(settings["paper"]))
    errors = paper.rmse_table(fits)
    write_tsv(files.table, errors)
    write_text(files.markdown, paper.markdown_table(errors))
    write_tsv(files.recovery, paper.recovery_table(fits, settings["seed"]))


def coefficients(results: Results, settings: Settings, case: str) -> None:
    from air.paper import figures

    files, trials = plan.PaperFiles(results.root), plan.coefficient_trials(settings["paper"], int(case))
    fits = {trial.method: found for trial, found in _load(files, trials).items()}
    truth = trials[0].simulate(*_seed_and_sizes(settings))
    figures.coefficients(truth, fits, files.figure(f"coefficients_case{case}"))


def ablation(results: Results, settings: Settings) -> None:
    from air.paper import figures

    files = plan.PaperFiles(results.root)
    errors = paper.rmse_table(_load(files, plan.ablation_trials(settings["paper"])))
    write_tsv(files.ablation, errors)
    figures.ablation(errors, files.figure("ablation"))


def convergence(results: Results, settings: Settings) -> None:
    from air.paper import figures

    files = plan.PaperFiles(results.root)
    errors = paper.convergence_study(*_seed_and_sizes(settings), settings["paper"]["sweeps"])
    write_tsv(files.convergence, errors)
    figures.convergence(errors, files.figure("convergence"))


def _seed_and_sizes(settings: Settings) -> tuple[int, int, int]:
    return settings["seed"], settings["paper"]["n_train"], settings["paper"]["n_test"]


def _load(files: plan.PaperFiles, trials: list[Trial]) -> dict[Trial, dict[str, Any]]:
    fits = {}
    for trial, path in zip(trials, files.fits(trials), strict=True):
        with np.load(path) as stored:
            fits[trial] = dict(stored)
        if fits[trial].get("format") != _FORMAT:
            raise InputError(f"{path} was written by another version of AIR. Delete it and run again.")
    return fits
