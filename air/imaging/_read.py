"""Reading a scan's voxels: verified, finite, and turned to RAS."""

from __future__ import annotations

import hashlib
import math
from pathlib import Path

import nibabel as nib
import numpy as np

from air.imaging._files import CHUNK, ScanError, damaged, open_image, scan_files
from air.imaging._header import Header, check_header
from air.imaging._volume import Volume


def read_scan(path: str | Path, orientation: str | None = None) -> Volume:
    """The scan as float32, its axes swapped and flipped to the nearest of RAS. NaN and infinity become 0."""
    header = check_header(path, orientation)
    stored = _read_stored(scan_files(path)[-1], header)
    turn = nib.orientations.io_orientation(header.affine)
    with np.errstate(over="ignore", invalid="ignore"):
        data = np.array(nib.orientations.apply_orientation(stored, turn), np.float32, order="C")
        data *= np.float32(header.slope)
        data += np.float32(header.intercept)  # adding zero also turns -0.0 into 0.0, for the digest
    data[~np.isfinite(data)] = 0
    if data.min() == data.max():
        raise ScanError(f"{path} is blank: every voxel is {data.flat[0]:g}. Convert it again.", "blank image")
    return Volume(data, header.affine @ nib.orientations.inv_ornt_aff(turn, header.shape))


def voxel_digest(scan: Volume) -> str:
    """The same for the same voxels, whatever the container, number type, byte order or axis order."""
    digest = hashlib.sha256(repr(scan.data.shape).encode())
    digest.update(scan.data.data)
    return digest.hexdigest()


def _read_stored(file: Path, header: Header) -> np.ndarray:
    size = math.prod(header.shape) * header.dtype.itemsize
    with open_image(file) as stream:
        stream.seek(header.offset)
        content = stream.read(size)
        while stream.read(CHUNK):  # gzip tests its checksum only at the end of the stream
            pass
    if len(content) < size:
        raise damaged(file, "it is cut short")
    return np.frombuffer(content, header.dtype).reshape(header.shape, order="F")
