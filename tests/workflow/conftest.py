import subprocess
import sys

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
import yaml

from air.config import HOME
from air.files import read_tsv

MARKER = np.array([-30.0, 0.0, 9.0])  # millimetres: in the left hemisphere


class Project:
    """A folder outside the checkout, with a config, in which the workflow is run."""

    def __init__(self, folder, **config):
        self.folder, self.output = folder, folder / "my results"
        self.config = {"output": self.output.name, "folds": 2, "inner_folds": 2} | config
        folder.mkdir(exist_ok=True)

    def command(self, *arguments, **changes):
        (self.folder / "my.yaml").write_text(yaml.safe_dump(self.config | changes))
        start = [sys.executable, "-m", "snakemake", "-s", HOME / "Snakefile"]
        return [*start, *arguments, "--cores", "2", "--configfile", "my.yaml"]

    def run(self, *arguments, fails=False, **changes):
        command = self.command(*arguments, **changes)
        done = subprocess.run(
            command, cwd=self.folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )
        assert bool(done.returncode) == fails, done.stdout
        return done.stdout

    def pending(self, *targets, **changes):
        """The number of jobs that a run would start, by rule."""
        lines = [line.split() for line in self.run(*targets, "--dry-run", **changes).splitlines()]
        return {line[0]: int(line[1]) for line in lines if len(line) == 2 and line[1].isdigit()}

    def snakemake_log(self):
        return max((self.folder / ".snakemake" / "log").iterdir()).read_text()

    def table(self, name, *numeric):
        return read_tsv(self.output / f"{name}.tsv", numeric)


def write_marked_cohort(folder, people=30, outcome="MMSE"):
    """Aligned slabs in three storage orders, whose score is the brightness of a spot on the left."""
    rng = np.random.default_rng(0)
    affine = nib.affines.from_matvec(3 * np.eye(3), [-70.5, -13.5, -70.5])
    where = nib.affines.apply_affine(affine, np.moveaxis(np.indices((48, 10, 48)), 0, -1))
    brain = (np.hypot(where[..., 0], where[..., 2]) < 60) * (
        1 + 0.3 * np.cos(where[..., 2] / 6) * np.cos(where[..., 0] / 9)
    )
    spot = np.hypot(*(where - MARKER)[..., [0, 2]].T).T < 7
    (folder / "scans").mkdir(parents=True)
    ids, scores = [f"ID{k:03d}x" for k in range(people)], rng.integers(14, 31, people)
    for k, (name, score) in enumerate(zip(ids, scores, strict=True)):
        voxels = brain * (1 + spot * (score - 30) / 40 + 0.03 * rng.normal(size=brain.shape))
        order = nib.orientations.axcodes2ornt(("RAS", "LAS", "PIL")[k % 3])
        stored = nib.orientations.ornt_transform(nib.orientations.axcodes2ornt("RAS"), order)
        image = nib.Nifti1Image(voxels.astype(np.float32), affine).as_reoriented(stored)
        image.to_filename(folder / "scans" / f"{name}.nii.gz")
    table = pd.DataFrame({"id": ids, outcome: scores, "age": rng.normal(70, 5, people).round(1)})
    table.assign(centre=["north", "<i>south</i>"] * (people // 2)).to_csv(folder / "scores.csv", index=False)
    return {
        "layout": "files",
        "images": "scans/{id}.nii.gz",
        "table": "scores.csv",
        "id_column": "id",
        "space": "aligned",
    }


@pytest.fixture(scope="session")
def make_project(tmp_path_factory):
    """Makes a project on the synthetic cohort or, given `marked`, on the marked one with those cohort keys."""

    def make(marked=None, **config):
        folder = tmp_path_factory.mktemp("workflow") / "a study"
        if marked is not None:
            config["cohort"] = write_marked_cohort(folder, outcome=marked.get("outcome", "MMSE")) | marked
        return Project(folder, **config)

    return make


@pytest.fixture(scope="session")
def marker():
    return MARKER
