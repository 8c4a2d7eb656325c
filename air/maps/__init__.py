"""A fitted model as maps, regions, findings and explanations for one person."""

from air.maps._coefficients import coefficient_maps, patch_numbers, relation_effects, strongest_pairs
from air.maps._findings import Findings, find, map_names, model_maps
from air.maps._nifti import read_map, write_map
from air.maps._pattern import SHUFFLES, association, haufe_pattern, significant
from air.maps._person import Explanation, explain, individual_deviation
from air.maps._regions import AtlasFiles, check_atlas, load_atlas, rank_regions

__all__ = [
    "SHUFFLES",
    "AtlasFiles",
    "Explanation",
    "Findings",
    "association",
    "check_atlas",
    "coefficient_maps",
    "explain",
    "find",
    "haufe_pattern",
    "individual_deviation",
    "load_atlas",
    "map_names",
    "model_maps",
    "patch_numbers",
    "rank_regions",
    "read_map",
    "relation_effects",
    "significant",
    "strongest_pairs",
    "write_map",
]
