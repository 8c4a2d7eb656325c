"""One small file a scan, holding what `prepare_scan` returned or why it refused."""

from __future__ import annotations

import dataclasses
import hashlib
import json
import zipfile
import zlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from air.errors import InputError
from air.files import atomic
from air.imaging._files import AccessError, ScanError, scan_checksum, scan_stamp
from air.imaging._prepare import Prepared, prepare_scan
from air.imaging._settings import Preprocessing
from air.progress import progress

# Raise this with any change to the entries' layout or to the numbers that `prepare_scan` returns.
CACHE_VERSION = 2


def prepare_batch(
    paths: Iterable[str | Path], preprocessing: Preprocessing, cache: str | Path, label: str = "Scans"
) -> None:
    """Prepare the scans that `cache` lacks. A bad scan does not stop the batch; `assemble` reports it."""
    for path in progress(list(paths), label):
        with suppress(ScanError):
            fetch(path, preprocessing, cache)


def fetch(path: str | Path, preprocessing: Preprocessing, cache: str | Path) -> Prepared:
    """What `prepare_scan` returns or raises, from the cache if it is there and still true."""
    file = _entry_file(path, preprocessing, cache)
    stamp = scan_stamp(path)  # taken first, so that a scan replaced while it is read is noticed next time
    entry = _load(file)
    if entry.get("stamp") != stamp:
        # A file that was only touched or copied back keeps its result.
        if "checksum" not in entry or entry["checksum"] != scan_checksum(path):
            entry = _prepare(path, preprocessing)
        _store(file, entry | {"stamp": stamp})
    if "refusal" in entry:
        raise ScanError(entry["refusal"], entry["cause"])
    return Prepared(**{field.name: entry[field.name] for field in dataclasses.fields(Prepared)})


def _entry_file(path: str | Path, preprocessing: Preprocessing, cache: str | Path) -> Path:
    key = json.dumps([CACHE_VERSION, dataclasses.asdict(preprocessing), str(Path(path).absolute())])
    name = hashlib.sha256(key.encode()).hexdigest()[:32]
    return Path(cache) / name[:2] / f"{name}.zip"


def _prepare(path: str | Path, preprocessing: Preprocessing) -> dict[str, Any]:
    try:
        return dataclasses.asdict(prepare_scan(path, preprocessing))
    except AccessError:
        raise
    except ScanError as error:
        return {"refusal": str(error), "cause": error.cause}


def _load(file: Path) -> dict[str, Any]:
    """The entry, or nothing if it is absent or damaged. The archive's checksums catch altered bytes."""
    try:
        with zipfile.ZipFile(file) as archive:
            entry = json.loads(archive.read("facts.json"))
            for name, (dtype, shape) in entry.pop("arrays").items():
                entry[name] = np.frombuffer(archive.read(name), dtype).reshape(shape).copy()
    except (OSError, EOFError, KeyError, ValueError, RuntimeError, zipfile.BadZipFile, zlib.error):
        return {}
    return entry


def _store(file: Path, entry: dict[str, Any]) -> None:
    arrays = {name: value for name, value in entry.items() if isinstance(value, np.ndarray)}
    facts = {name: value for name, value in entry.items() if name not in arrays}
    facts["arrays"] = {name: (array.dtype.str, array.shape) for name, array in arrays.items()}
    try:
        with (
            atomic(file) as partial,
            zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        ):
            archive.writestr("facts.json", json.dumps(facts))
            for name, array in arrays.items():
                archive.writestr(name, array.tobytes())
    except OSError as error:
        raise InputError(
            f"The cache in {file.parents[1]} cannot be written ({error.strerror or error}). "
            "Free some space or mend the folder's permissions, then run again."
        ) from error
