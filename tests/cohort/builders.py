"""Cohorts on disk, in the working directory. The scans are empty files, since the join opens none."""

import re
from pathlib import Path

import pytest

from air.cohort import CohortSpec, match_cohort
from air.errors import InputError

SCALED = "MPR__GradWarp__B1_Correction__N3__Scaled"


def write(path, content=""):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return str(path)


def touch(*paths):
    for path in paths:
        write(path)


def tsv(path, *rows):
    return write(path, "".join(row.replace(" ", "\t") + "\n" for row in rows))


def dangling(path):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).symlink_to("../.git/annex/objects/absent")


def files(table, ids=(), **settings):
    """Match the given table, as text or bytes, with one scan for each of `ids`."""
    touch(*(f"scans/{id_}.nii.gz" for id_ in ids))
    defaults = {"images": "scans/{id}.nii.gz", "id_column": "ID"}
    return match_cohort(CohortSpec(layout="files", table=write("scores.csv", table), **defaults | settings))


def people(columns, /, **settings):
    """Match a table of these columns with the scans P000, P001, ... Without a score, they are given one."""
    size = len(next(iter(columns.values())))
    ids = [f"P{at:03d}" for at in range(size)]
    columns = {"ID": ids, "MMSE": [at**2 * 7 % 31 for at in range(size)]} | columns
    rows = zip(*([name, *cells] for name, cells in columns.items()), strict=True)
    return files("".join("\t".join(map(str, row)) + "\n" for row in rows), ids, **settings)


def adni_scan(ptid, date, image, description=SCALED, series=None, folder=None, extension=".nii", root="ADNI"):
    name = f"ADNI_{ptid}_MR_{description}_Br_20091111093015123_S{series or image}_I{image}{extension}"
    return write(f"{root}/{ptid}/{description}/{date}_10_20_30.0/{folder or f'I{image}'}/{name}")


def adni(table, **settings):
    defaults = {"images": "ADNI", "table": write("ADNIMERGE.csv", table)}
    return match_cohort(CohortSpec(layout="adni", **defaults | settings))


def t1(name, root="bids", kind="anat"):
    """A BIDS image, in the folders that its name calls for."""
    folders = re.findall(r"\b(sub-[^_]+)|_(ses-[^_]+)", name)
    return write(Path(root, *map("".join, folders), kind, f"{name}.nii.gz"))


def bids(**settings):
    return match_cohort(CohortSpec(layout="bids", **{"images": "bids"} | settings))


def column(cohort, name):
    return dict(zip(cohort.scans["id"], cohort.scans[name], strict=True))


def outcomes(cohort):
    return column(cohort, "outcome")


def causes(cohort, kind="scan"):
    """The cause for each scan left out, by id, or for each score left out, by row number."""
    rows = cohort.excluded[cohort.excluded["kind"] == kind]
    keys = rows["id"] if kind == "scan" else [int(place.split()[-1]) for place in rows["score_row"]]
    return dict(zip(keys, rows["cause"], strict=True))


def noted(cohort, text):
    return any(text in note for note in cohort.notes)


def refused(*parts):
    """Expect an InputError whose message has each of the parts."""
    return pytest.raises(InputError, match="(?s)" + "".join(f"(?=.*{re.escape(part)})" for part in parts))
