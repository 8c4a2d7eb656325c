"""A resolved config as typed records. The fields are its keys, and the properties what each package takes."""

from dataclasses import asdict, dataclass
from pathlib import Path

import msgspec

from air.cohort import CohortSpec
from air.config._resolve import Config
from air.evaluation import Recipe
from air.imaging import Preprocessing, Slab
from air.maps import AtlasFiles
from air.models import MODELS
from air.paper import Studies
from air.synthetic import FOLDER, SyntheticSpec, cohort_config


@dataclass(frozen=True)
class CohortKeys:
    """The keys under ``cohort`` that matter after the join, whose own are in `Settings.join`."""

    layout: str
    covariates: list[str]
    site_column: str | None
    space: str
    orientation: str | None
    max_gap_days: int
    visits: str
    max_excluded: float
    include: list[str]


@dataclass(frozen=True)
class AirOptions:
    patch: int | list[int]
    attention: str
    solver: str
    key_rank: int | None
    value_rank: int | None
    spatial: str | None


@dataclass(frozen=True)
class Settings:
    config: Config  # as it is recorded and shown
    output: str
    cache: str | None
    seed: int
    cohort: CohortKeys
    normalize: bool
    sample: str
    slices: Slab
    models: list[str]
    air: AirOptions
    folds: int
    inner_folds: int
    validation: str
    adjust: str
    harmonize: bool
    permutations: int
    featured: str
    explain: list[str]
    show_ids: bool
    units: str | None
    credit: str | None
    atlas: AtlasFiles
    synthetic: SyntheticSpec
    paper: Studies

    @classmethod
    def from_config(cls, config: Config) -> "Settings":
        return msgspec.convert(config | {"config": config}, cls)

    @property
    def is_synthetic(self) -> bool:
        return self.cohort.layout == "synthetic"

    @property
    def adjusted(self) -> bool:
        return self.adjust != "none"

    @property
    def join(self) -> CohortSpec:
        made = cohort_config(SyntheticSpec(), Path(self.output, FOLDER)) if self.is_synthetic else {}
        return CohortSpec.from_config(self.config["cohort"] | made)

    @property
    def preprocessing(self) -> Preprocessing:
        return Preprocessing(self.cohort.space, self.cohort.orientation, self.normalize)

    @property
    def slab(self) -> Slab | None:
        """None stands for the whole volume."""
        return None if self.sample == "volume" else self.slices

    @property
    def footer(self) -> str:
        """What every figure says about its data."""
        synthetic = "Data are synthetic, not real people." if self.is_synthetic else ""
        return " ".join(filter(None, [synthetic, self.credit]))

    def recipe(self, model: str) -> Recipe:
        options = {key: asdict(self.air)[key] for key in MODELS[model].options}
        return Recipe(model, options, self.sample, self.adjust, self.harmonize, self.inner_folds, self.seed)
