"""The anatomical scans of a BIDS dataset, or of a derivative such as fMRIPrep's or Clinica's CAPS."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path

from air.cohort._paths import images_among, list_folder, mark_copies, stem, walk
from air.cohort._records import Ledger, Scan, Why
from air.cohort._spec import CohortSpec
from air.cohort._words import some
from air.errors import InputError

PREFERENCES = ("has no contrast agent", "is not a repeat", "has the plainest name")
# The entities that tell acquisitions apart. Any other, such as space or desc, marks a processed version.
_ACQUISITION = {"sub", "ses", "task", "acq", "ce", "rec", "run", "echo", "part", "chunk", "suffix"}
_SAME_CONTENT = {"space", "cohort", "res", "desc"}  # unlike segm or label, which name a tissue
_TEMPLATES = ("MNI152NLin2009cAsym", "MNI152NLin2009cSym", "MNI152NLin2009", "MNI152", "Ixi549", "MNI", "")
_UNITS = {1: ("d", "day"), 7: ("w", "wk", "week"), 30: ("m", "mo", "month"), 365: ("y", "yr", "year")}
_DAYS = {word: days for days, words in _UNITS.items() for word in words}

Entities = dict[str, str]
Version = tuple[tuple[str, str], ...]


def subjects_folder(root: Path) -> Path:
    """The folder that holds the sub-* folders. CAPS keeps them in ``subjects``."""
    return root / "subjects" if (root / "subjects").is_dir() else root


def find_scans(root: Path, spec: CohortSpec, ledger: Ledger) -> list[Scan]:
    wanted = {"suffix": "T1w", **spec.entities}
    files = dict(_image_files(subjects_folder(root)))
    named = {
        _to_scan(path, entities): entities
        for path, entities in files.items()
        if _fits(entities, wanted, "suffix")
    }
    if not named:
        raise InputError(_why_none(root, str(wanted["suffix"]), files))
    for scan, entities in named.items():
        if failed := [key for key in wanted if not _fits(entities, wanted, key)]:
            scan.problem = Why("not selected", f"Its {failed[0]} does not fit cohort.entities.")
    if all(scan.problem and scan.problem.cause == "not selected" for scan in named):
        raise InputError(
            f"No scan fits cohort.entities, {dict(spec.entities)}. The scans are named like "
            f"{some((scan.id for scan in named), 4)}."
        )
    _keep_one_version({scan: _version(named[scan]) for scan in named if not scan.problem}, spec.space, ledger)
    mark_copies(named)
    return list(named)


def _image_files(folder: Path) -> Iterator[tuple[str, Entities]]:
    """Only sub-* is searched, which passes over ``derivatives`` and ``sourcedata``."""
    for subject in list_folder(str(folder))[0]:
        for path, names in walk(subject.path) if subject.name.startswith("sub-") else ():
            for name in images_among(names):
                *pairs, suffix = stem(name).split("_")
                entities = {
                    key: value for key, dash, value in (pair.partition("-") for pair in pairs) if dash
                }
                yield f"{path}/{name}", entities | {"suffix": suffix}


def _fits(entities: Entities, wanted: Mapping[str, str | int | None], key: str) -> bool:
    have, want = entities.get(key), wanted[key]
    if isinstance(want, int):
        return have is not None and have.isdecimal() and int(have) == want
    return have == want


def _to_scan(path: str, entities: Entities) -> Scan:
    *folders, name = path.split("/")
    at = max(index for index, folder in enumerate(folders) if folder.startswith("sub-"))
    person = folders[at]
    in_folder = next((folder[4:] for folder in folders[at:] if folder.startswith("ses-")), "")
    session = entities.get("ses", in_folder)
    problem = None
    if f"sub-{entities.get('sub')}" != person or in_folder not in ("", session):
        problem = Why("conflicting names", "Its name and its folders give different subjects or sessions.")
    elif entities.get("part", "mag") != "mag":
        problem = Why("not a T1", f"It is the {entities['part']} part of a scan, not its magnitude.")
    run = entities.get("run", "")
    return Scan(
        id=stem(name),
        path=path,
        person=person,
        session=session,
        rank=(
            "ce" in entities,
            "repe" in entities.get("acq", "").lower(),
            len({"acq", "rec"} & set(entities)),
        ),
        number=(int(run) if run.isdecimal() else 0,),
        problem=problem,
        facts={"session": session},
    )


def _version(entities: Entities) -> Version:
    return tuple((key, value) for key, value in entities.items() if key not in _ACQUISITION)


def _keep_one_version(versions: Mapping[Scan, Version], space: str, ledger: Ledger) -> None:
    """Take everyone from the same processed version, so that templates and resolutions are never mixed."""
    people = Counter(version for version, _ in {(version, scan.person) for scan, version in versions.items()})
    if len(people) < 2:
        return
    if len({tuple(pair for pair in version if pair[0] not in _SAME_CONTENT) for version in people}) > 1:
        raise InputError(
            f"The images are of several kinds: {some(sorted(map(_spell, people)), 8)}. "
            "Choose one with cohort.entities."
        )

    def rank(version: Version) -> tuple[object, ...]:
        template = dict(version).get("space", "T1w")
        is_native = template in ("T1w", "anat", "orig", "fsnative", "individual")
        known = next(at for at, start in enumerate(_TEMPLATES) if template.startswith(start))
        return is_native != (space == "native"), -people[version], known, len(version), version

    best, *others = sorted(people, key=rank)
    for scan, version in versions.items():
        if version != best:
            scan.problem = Why("other version", f"The cohort uses the version {_spell(best)}.")
    ledger.notes.append(
        f"The scans come in several versions, and with space {space} this one was used: {_spell(best)}. "
        f"To take another ({some(map(_spell, others), 5)}), set cohort.entities."
    )


def _spell(version: Version) -> str:
    return "_".join(f"{key}-{value}" for key, value in version) or "with no space or desc"


def _why_none(root: Path, suffix: str, files: Mapping[str, Entities]) -> str:
    if files:
        suffixes = some(sorted({entities["suffix"] for entities in files.values()}), 10)
        return (
            f"No image under {root} ends in _{suffix}. They end in: {suffixes}. "
            "To use one of those, set cohort.entities to {suffix: ...}."
        )
    return (
        f"There is no image in a sub-* folder of {root}. Set cohort.images to the folder that holds sub-* "
        "(or, for CAPS, subjects). DICOM must be converted first, with dcm2niix."
    )


@cache
def session_key(label: str) -> str:
    """A session's label without ``ses-``. Clinica's M00 and M000 are the same month."""
    label = label.removeprefix("ses-")
    return f"M{int(label[1:]):03d}" if re.fullmatch(r"M\d{2,3}", label) else label


def session_order(scans: Sequence[Scan], ledger: Ledger) -> dict[Scan, tuple[object, ...]]:
    """Sort keys that put each person's sessions in order: by date if all have one, or else by label."""
    undated = {scan.person for scan in scans if scan.day is None}
    labels = sorted({scan.session for scan in scans if scan.person in undated} - {""}, key=_label_order)
    if len({re.sub(r"\d+", "", label) for label in labels}) > 1:
        ledger.notes.append(
            f"Sessions without an acq_time were taken to be in this order: {some(labels, 12)}."
        )
    return {scan: (0 if scan.person in undated else scan.day, _label_order(scan.session)) for scan in scans}


@cache
def _label_order(label: str) -> tuple[object, ...]:
    label = label.lower()
    opening = re.fullmatch(r"sc|screen.*|bl|base.*|pre.*|test|init.*|first", label)
    closing = re.fullmatch(r"fu\d*|follow.*|post.*|retest|final|end", label)
    pieces = re.split(r"(\d+)", label)
    unit = _DAYS.get("".join(pieces[::2]).removesuffix("s"), 0) if len(pieces) == 3 else 0
    days = unit and unit * int(pieces[1])
    return (
        not opening,
        bool(closing),
        days,
        [int(piece) if at % 2 else piece for at, piece in enumerate(pieces)],
    )
