"""Telling image files by their names. A link whose target is absent still counts as a scan."""

import os
import re
from collections.abc import Container, Iterable, Iterator, Sequence
from pathlib import Path

from air.cohort._records import Scan, Why, grouped
from air.errors import InputError

_IMAGE = re.compile(r"\.(nii|hdr|img)(\.gz)?$|\.mg[hz]$", re.IGNORECASE)
_PAIR = re.compile(r"\.img(?=(\.gz)?$)", re.IGNORECASE)
_NOT_MAGNITUDE = re.compile(r"_(ph|phMag|real|imaginary|ADC|Raw|PS)[a-z]?(?=_|$)")  # as dcm2niix names them
_RESLICED = re.compile(r"_Eq(_\d+)?$")
IMAGE_KINDS = ".nii, .nii.gz, .hdr/.img or .mgz"
CONVERT_DICOM = "Convert it to NIfTI with dcm2niix, for example: dcm2niix -z y FOLDER."


def is_dicom(name: str) -> bool:
    return name.lower().endswith((".dcm", ".ima"))


def stem(name: str) -> str:
    return _IMAGE.sub("", name)


def images_among(paths: Sequence[str]) -> list[str]:
    """The image files, with a .hdr/.img pair counted once, by its header."""
    images = [path for path in paths if _IMAGE.search(path)]
    lowered = {path.lower() for path in images}
    return [
        path for path in images if not (_PAIR.search(path) and _PAIR.sub(".hdr", path).lower() in lowered)
    ]


def existing_folder(path: str | Path, setting: str) -> Path:
    folder = Path(path).expanduser()
    if not folder.is_dir():
        raise InputError(
            f"{setting} must be a folder, and {folder} is not one. "
            f"Paths are relative to the working directory, {Path.cwd()}."
        )
    return folder


def list_folder(folder: str) -> tuple[list[os.DirEntry[str]], list[str]]:
    """A folder's subfolders and file names, sorted, without hidden ones such as macOS's ._ files."""
    try:
        with os.scandir(folder) as listing:
            entries = sorted((entry for entry in listing if entry.name[0] != "."), key=lambda e: e.name)
    except OSError as error:
        raise InputError(f"The folder {folder} cannot be listed: {error.strerror}.") from None
    folders = [entry for entry in entries if _is_folder(entry)]
    return folders, [entry.name for entry in entries if not _is_folder(entry)]


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # a link that leads to itself, or to where we may not look
        return False


def walk(folder: str, followed: frozenset[str] = frozenset()) -> Iterator[tuple[str, list[str]]]:
    """Each folder with its file names. Links to folders are followed, but not round in a circle."""
    folders, names = list_folder(folder)
    yield folder, names
    for entry in folders:
        if not entry.is_symlink():
            yield from walk(entry.path, followed)
            continue
        target = Path(entry.path).resolve()
        if str(target) not in followed and not Path(folder).resolve().is_relative_to(target):
            yield from walk(entry.path, followed | {str(target)})


def images_beside(paths: Iterable[str]) -> list[str]:
    """Every image in the folders of these files."""
    folders = {path[: path.rfind("/") + 1] for path in paths}
    return [folder + name for folder in folders for name in images_among(list_folder(folder or ".")[1])]


def mark_lost_slices(scans: Iterable[Scan], images: Iterable[str]) -> None:
    """dcm2niix writes a second file, resliced and named _Eq, of a series whose slices are unevenly spaced."""
    uneven = {_RESLICED.sub("", name) for name in map(stem, images) if _RESLICED.search(name)}
    for scan in scans if uneven else ():
        if not scan.problem and _RESLICED.sub("", stem(scan.path)) in uneven:
            reason = "dcm2niix wrote an _Eq copy, so its slices are unevenly spaced. Fetch the series again."
            scan.problem = Why("missing slices", reason)


def not_magnitude(name: str) -> Why | None:
    part = _NOT_MAGNITUDE.search(name)
    return Why("not a T1", f"By the {part[0]} in its name, it is not a magnitude image.") if part else None


def mark_copies(scans: Iterable[Scan], doubtful: Container[Scan] = ()) -> None:
    """Of several files with one id, the shortest path that is not `doubtful` keeps it. The others become _copy2."""
    for twins in grouped(scans, lambda scan: scan.id).values():
        twins.sort(
            key=lambda scan: (bool(scan.problem), scan in doubtful, scan.rank, len(scan.path), scan.path)
        )
        for number, scan in enumerate(twins[1:], start=2):
            scan.id += f"_copy{number}"
            scan.problem = scan.problem or Why("duplicate file", f"It has the same id as {twins[0].path}.")
