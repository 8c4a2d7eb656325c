"""Prepared scans, named by their content so that any number of runs can share them.

A scan has one entry for its place on the grid, and one for what each kind of registration derives from that.
Nothing stored names a path. A refusal does, and costs no registration, so it is not stored.
"""

from __future__ import annotations

import hashlib
import stat
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from air.errors import InputError
from air.files import atomic
from air.imaging._atlas import Regions
from air.imaging._derive import Derived, derive, regions_for_volumes
from air.imaging._files import ScanError, scan_checksum, scan_stamp
from air.imaging._header import check_header
from air.imaging._place import Placed, place_scan
from air.imaging._prepare import Prepared, combine
from air.imaging._settings import Preprocessing
from air.progress import progress

# Raise this with any change to the entries' layout or to the numbers that `prepare_scan` returns.
CACHE_VERSION = 8


def prepare_batch(
    paths: Iterable[str | Path], preprocessing: Preprocessing, cache: str | Path, label: str = "Scans"
) -> None:
    """Prepare the scans that `cache` lacks. A bad scan does not stop the batch; `assemble` reports it."""
    for path in progress(list(paths), label):
        with suppress(ScanError):
            fetch(path, preprocessing, cache)


def fetch(path: str | Path, preprocessing: Preprocessing, cache: str | Path) -> Prepared:
    """What `prepare_scan` returns or raises, from the cache if a scan with the same bytes is there."""
    check_header(path, preprocessing.orientation)  # the same bytes may be refused under another name
    memo = _file(cache, str(Path(path).absolute()), scan_stamp(path))  # spares hashing an unchanged file
    remembered = _load(memo).get("checksum")
    checksum = remembered or scan_checksum(path)
    key = (
        checksum,
        preprocessing.space,
        preprocessing.orientation,
        preprocessing.normalize,
        preprocessing.seed,
    )

    def kept(file: Path, make: Callable[[], dict[str, Any]]) -> dict[str, Any]:
        if not (entry := _load(file)):
            entry = make()
            if scan_checksum(path) == checksum:  # or else the scan was replaced while it was read
                _store(file, entry)
        return entry

    placed = Placed(**kept(_file(cache, *key), lambda: vars(place_scan(path, preprocessing))))
    derived = None
    if preprocessing.segments:
        make = partial(derive, path, preprocessing, placed, partial(_regions, cache))
        entry = kept(_file(cache, *key, preprocessing.registration), lambda: make().to_entry())
        derived = Derived.from_entry(entry)
    if not remembered:
        _store(memo, {"checksum": checksum})
    return combine(placed, derived, preprocessing)


def _regions(cache: str | Path) -> Regions:
    """Unpacking the atlas takes as long as warping a head, so only the first job does it."""
    file = _file(cache, "atlas")
    if not (entry := _load(file)):
        entry = regions_for_volumes().to_arrays()
        _store(file, entry)
    return Regions.from_arrays(entry)


def _file(cache: str | Path, *key: object) -> Path:
    name = hashlib.sha256(repr((CACHE_VERSION, *key)).encode()).hexdigest()[:32]
    return Path(cache) / name[:2] / f"{name}.npz"


def _load(file: Path) -> dict[str, Any]:
    """The entry, or nothing if it is absent or damaged. The archive's checksums catch altered bytes."""
    with suppress(Exception), file.open("rb") as stream:  # NumPy raises errors of many kinds for damage
        arrays = np.load(stream, allow_pickle=False)
        return {name: array if array.ndim else array.item() for name, array in arrays.items()}
    return {}


def _store(file: Path, entry: dict[str, Any]) -> None:
    """Entries take the permissions of the cache's folder, so that no user's umask shuts out the others."""
    try:
        with atomic(file) as draft:
            np.savez_compressed(draft, allow_pickle=False, **entry)
            mode = stat.S_IMODE(file.parents[1].stat().st_mode) & ~stat.S_ISVTX
            with suppress(OSError):  # the subfolder may be another user's, and some disks have no modes
                draft.chmod(mode & 0o666)
                file.parent.chmod(mode)
    except OSError as error:
        raise InputError(
            f"The cache in {file.parents[1]} cannot be written ({error.strerror or error}). "
            "Free some space or mend the folder's permissions, then run again."
        ) from error
