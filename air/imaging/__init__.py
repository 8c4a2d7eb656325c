"""Reads, checks, registers, normalises and slices scans, and owns the grid and its inverse."""

from air.imaging._assemble import Stack, assemble
from air.imaging._cache import prepare_batch
from air.imaging._files import ScanError, scan_name, scan_stamp
from air.imaging._grid import Grid
from air.imaging._header import Header, check_header
from air.imaging._prepare import Prepared, cut, grid_for, prepare_scan
from air.imaging._settings import Preprocessing, Slab
from air.imaging._template import template_anatomy

__all__ = [
    "Grid",
    "Header",
    "Prepared",
    "Preprocessing",
    "ScanError",
    "Slab",
    "Stack",
    "assemble",
    "check_header",
    "cut",
    "grid_for",
    "prepare_batch",
    "prepare_scan",
    "scan_name",
    "scan_stamp",
    "template_anatomy",
]
