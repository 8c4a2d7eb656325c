"""A fitted model as maps, regions, findings and explanations for one person."""

from air.maps._clusters import find_clusters
from air.maps._coefficients import coefficient_maps, patch_numbers, relation_effects, strongest_pairs
from air.maps._findings import Findings, find, map_names, model_maps, voxel_test
from air.maps._interaction import FACTORS, Interaction, find_interaction
from air.maps._nifti import map_files, read_map, write_map
from air.maps._pattern import SHUFFLES, association, haufe_pattern, significant
from air.maps._person import Explanation, explain, individual_deviation
from air.maps._regions import AtlasFiles, check_atlas, fitted_atlas, load_atlas, rank_regions

__all__ = [
    "FACTORS",
    "SHUFFLES",
    "AtlasFiles",
    "Explanation",
    "Findings",
    "Interaction",
    "association",
    "check_atlas",
    "coefficient_maps",
    "explain",
    "find",
    "find_clusters",
    "find_interaction",
    "fitted_atlas",
    "haufe_pattern",
    "individual_deviation",
    "load_atlas",
    "map_files",
    "map_names",
    "model_maps",
    "patch_numbers",
    "rank_regions",
    "read_map",
    "relation_effects",
    "significant",
    "strongest_pairs",
    "voxel_test",
    "write_map",
]
