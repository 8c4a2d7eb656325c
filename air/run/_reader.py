"""A finished run, as Python sees it."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import nibabel as nib
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from air.config import Settings, with_defaults
from air.errors import InputError
from air.evaluation import COVARIATE, Difference, Outcome, Verdict, covariate_columns, judge, load_model
from air.maps import map_names, read_map, significant
from air.run._paths import Results
from air.run._work import Work

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def load_run(folder: str | Path) -> Run:
    """Open the ``output`` folder of a run, by this or any earlier AIR. Each file is read when first asked for."""
    files = Results(Path(folder).expanduser())
    if not files.cohort.exists():
        raise InputError(f"{folder} holds no run, as it has no cohort.tsv. Name the `output` of a config.")
    return Run(Work(files))


class Run:
    """The data frames are the tables of the same names. docs/python.md lists what is public."""

    def __init__(self, work: Work) -> None:
        self.work, self.files = work, work.files

    def __repr__(self) -> str:
        return f"<AIR run in {self.files.root}>"

    @cached_property
    def settings(self) -> Settings:
        return Settings.from_config(with_defaults(self.work.json(self.files.provenance)["config"]))

    @cached_property
    def outcome(self) -> Outcome:
        if self.work.has(self.files.outcome):
            outcome = self.work.outcome
        else:  # work/ may be deleted
            outcome = load_model(self.work.checked(self.files.model(self.settings.featured))).outcome
        return replace(outcome, spread=float(self.cohort["outcome"].std()), given_units=self.settings.units)

    @cached_property
    def cohort(self) -> pd.DataFrame:
        if self.work.has(self.files.description):
            return self.work.cohort
        text = self.work.table(self.files.cohort)
        measured = [name for name in ("outcome", "age", "gap_days", *covariate_columns(text)) if name in text]
        return self.work.table(self.files.cohort, [name for name in measured if _is_numeric(text, name)])

    @cached_property
    def excluded(self) -> pd.DataFrame:
        return self.work.table(self.files.excluded)

    @cached_property
    def qc(self) -> pd.DataFrame:
        return self.work.table(self.files.qc, ["score"], flags=["passed", "forced"])

    @cached_property
    def predictions(self) -> pd.DataFrame:
        return self.work.numbers(self.files.predictions, ["id", "person", "model"]).astype({"fold": int})

    @cached_property
    def metrics(self) -> pd.DataFrame:
        return self.work.numbers(self.files.metrics, ["model"])

    @cached_property
    def comparisons(self) -> pd.DataFrame:
        return self.work.numbers(self.files.comparisons, ["model", "reference"])

    @cached_property
    def subgroups(self) -> pd.DataFrame:
        return self.work.numbers(self.files.subgroups, ["model", "factor", "level"])

    @cached_property
    def regions(self) -> pd.DataFrame:
        return self.work.numbers(self.files.regions, ["region"], flags=["highlighted"])

    @cached_property
    def verdict(self) -> Verdict:
        return self.judge(self.settings.featured, self.settings.adjusted, self.settings.permutations)

    def map(self, model: str, name: str) -> nib.Nifti1Image:
        """One of a model's maps, such as ``run.map("air_centered", "C")``."""
        if model not in self.settings.models:
            raise InputError(f"This run has no model {model}. It has: {', '.join(self.settings.models)}.")
        if name not in map_names(model):
            raise InputError(f"{model} has no map {name}. It has: {', '.join(map_names(model))}.")
        return nib.Nifti1Image.from_filename(self.work.checked(self.files.map(model, name)))

    def figure(self, name: str) -> Figure:
        """One of the figures, drawn anew. `name` is its file's, such as "findings"."""
        from air import report

        return report.draw(self, name)

    def judge(self, model: str, adjusted: bool, permutations: int) -> Verdict:
        chance = (
            self.work.numbers(self.files.permutations)["rmse"].to_numpy() if permutations else np.empty(0)
        )
        return judge(model, self.metrics, self.comparisons, adjusted, chance)

    @cached_property
    def highlighted(self) -> NDArray[np.bool_]:
        """The voxels that count as a finding, shaped like one scan."""
        evidence = read_map(self.work.checked(self.files.association), self.work.space.grid)
        return significant(evidence) & self.verdict.skilled

    @property
    def covariates(self) -> list[str]:
        return [name.removeprefix(COVARIATE) for name in covariate_columns(self.cohort)]

    def errors(self, model: str) -> pd.Series:
        return self.metrics.set_index("model").loc[model]

    def difference(self, model: str, reference: str) -> Difference:
        return Difference.between(self.comparisons, model, reference)


def _is_numeric(cohort: pd.DataFrame, name: str) -> bool:
    """Whether a column of text holds measurements, and not words or the codes of sites."""
    cells = cohort[name][cohort[name] != ""]
    is_site = "site" in cohort and cohort[name].equals(cohort["site"])
    return not is_site and bool(pd.to_numeric(cells, errors="coerce").notna().all())
