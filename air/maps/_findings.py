"""What a model's maps show beyond chance."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from air.evaluation import Predictor, Study
from air.imaging import Space
from air.maps._coefficients import coefficient_maps, sign_agreement
from air.maps._pattern import association, haufe_pattern, significant
from air.maps._regions import REGION_COLUMNS, AtlasFiles, load_atlas, rank_regions
from air.models import MODELS


@dataclass(frozen=True)
class Findings:
    voxels: int  # that were tested
    highlighted: int
    sign_agreement: float | None
    unharmonized: int  # scans that were predicted by a model with no estimate for their site


def map_names(model: str) -> list[str]:
    return [*MODELS[model].coefficients, "pattern"]


def model_maps(predictor: Predictor, study: Study, out_of_fold: NDArray) -> dict[str, NDArray]:
    """The maps of `map_names`, from the refit on everyone in `study`."""
    X = predictor.adjusted(study)
    pattern = haufe_pattern(X, out_of_fold, study.person, predictor.confounds(study.table))
    return coefficient_maps(predictor, X) | {"pattern": pattern}


def find(
    predictor: Predictor,
    fits: dict[int, Predictor],
    study: Study,
    space: Space,
    pattern: NDArray,
    atlas: AtlasFiles | None,
    skilled: bool,
) -> tuple[NDArray, pd.DataFrame, Findings]:
    """The voxel test's map, the regions that `atlas` names, and the counts. `fits` are by held-out fold."""
    confounds, seed = predictor.confounds(study.table), predictor.recipe.seed
    evidence = association(predictor.adjusted(study), study.y, study.person, confounds, space.mask, seed)
    highlighted = significant(evidence) & skilled
    regions = pd.DataFrame(columns=REGION_COLUMNS)
    if atlas:
        regions = rank_regions(
            load_atlas(space.grid, atlas.image, atlas.labels), pattern, highlighted, space.mask
        )
    unharmonized = sum(
        np.sum(~study.table["site"][study.fold == fold].isin(fit.sites.names))
        for fold, fit in fits.items()
        if fit.sites is not None
    )
    agreement = sign_agreement(list(fits.values()))
    return (
        evidence,
        regions,
        Findings(int(space.mask.sum()), int(highlighted.sum()), agreement, int(unharmonized)),
    )
