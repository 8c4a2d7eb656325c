"""A fitted model as maps, regions, relations and explanations for one person."""

from air.maps._coefficients import (
    coefficient_maps,
    patch_numbers,
    relation_effects,
    sign_agreement,
    strongest_pairs,
)
from air.maps._nifti import read_map, write_map
from air.maps._pattern import SHUFFLES, association, haufe_pattern, significant
from air.maps._person import Explanation, explain, individual_deviation
from air.maps._regions import REGION_COLUMNS, check_atlas, load_atlas, rank_regions

__all__ = [
    "REGION_COLUMNS",
    "SHUFFLES",
    "Explanation",
    "association",
    "check_atlas",
    "coefficient_maps",
    "explain",
    "haufe_pattern",
    "individual_deviation",
    "load_atlas",
    "patch_numbers",
    "rank_regions",
    "read_map",
    "relation_effects",
    "sign_agreement",
    "significant",
    "strongest_pairs",
    "write_map",
]
