"""Reads, checks, registers, segments and slices scans, and owns the grid and its inverse."""

from air.imaging._assemble import Stack, assemble
from air.imaging._atlas import Regions
from air.imaging._cache import fetch, prepare_batch
from air.imaging._derive import sharp_t1
from air.imaging._files import ScanError, distinct_scans, scan_files, scan_name, scan_stamp
from air.imaging._foresee import foresee_refusals
from air.imaging._gaps import default_atlas
from air.imaging._grid import AXES, Grid
from air.imaging._header import Header, check_header
from air.imaging._identity import KnownBrains, join_people
from air.imaging._labels import Atlas
from air.imaging._locate import locate
from air.imaging._measures import MEASURES, Measure, join_measures, measures_of, split_measures
from air.imaging._place import grid_for
from air.imaging._prepare import Prepared, cut, prepare_scan
from air.imaging._seen import check_new_scan
from air.imaging._settings import Preprocessing, Slab
from air.imaging._slices import Space, read_scans, read_signatures, read_space, write_slices
from air.imaging._template import WORKING_SPACING, template_anatomy, template_file
from air.imaging._views import VIEW_SIDE, template_outline, without_features

__all__ = [
    "AXES",
    "MEASURES",
    "VIEW_SIDE",
    "WORKING_SPACING",
    "Atlas",
    "Grid",
    "Header",
    "KnownBrains",
    "Measure",
    "Prepared",
    "Preprocessing",
    "Regions",
    "ScanError",
    "Slab",
    "Space",
    "Stack",
    "assemble",
    "check_header",
    "check_new_scan",
    "cut",
    "default_atlas",
    "distinct_scans",
    "fetch",
    "foresee_refusals",
    "grid_for",
    "join_measures",
    "join_people",
    "locate",
    "measures_of",
    "prepare_batch",
    "prepare_scan",
    "read_scans",
    "read_signatures",
    "read_space",
    "scan_files",
    "scan_name",
    "scan_stamp",
    "sharp_t1",
    "split_measures",
    "template_anatomy",
    "template_file",
    "template_outline",
    "without_features",
    "write_slices",
]
