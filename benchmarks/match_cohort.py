"""CPU time of `match_cohort`, which runs at every start of Snakemake, on made-up cohorts of empty files.

python benchmarks/match_cohort.py [--scans 10000]
"""

import argparse
import tempfile
import time
from datetime import date, timedelta
from pathlib import Path

from air.cohort import CohortSpec, match_cohort

ADNIMERGE_COLUMNS = 116


def write(path: Path, lines: tuple[str, ...] | list[str] = ()) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{line}\n" for line in lines))


def files_cohort(folder: Path, scans: int) -> CohortSpec:
    """One scan a person."""
    for number in range(scans):
        write(folder / f"scans/P{number:05d}.nii.gz")
    rows = [f"P{number:05d},{number % 31},{60 + number % 300 / 10},F" for number in range(scans)]
    write(folder / "scores.csv", ["ID,MMSE,age,sex", *rows])
    return CohortSpec(layout="files", images=f"{folder}/scans/{{id}}.nii.gz", table=f"{folder}/scores.csv")


def adni_cohort(folder: Path, scans: int) -> CohortSpec:
    """Four scans and six rows a person, in a table as wide as ADNIMERGE."""
    others = range(ADNIMERGE_COLUMNS - 7)
    rows = ["RID,PTID,EXAMDATE,EXAMDATE_bl,AGE,PTGENDER,MMSE" + "".join(f",X{at}" for at in others)]
    filler = ',"1.5"' * len(others)
    for rid in range(scans // 4):
        ptid, start = f"{rid % 60:03d}_S_{rid:04d}", date(2006, 1, 1) + timedelta(rid)
        for visit in range(6):
            day, image = start + timedelta(365 * visit), 10 * rid + visit
            rows.append(f"{rid},{ptid},{day},{start},70.5,Male,{rid % 31}{filler}")
            if visit < 4:
                name = f"ADNI_{ptid}_MR_MPR__N3__Scaled_Br_20080411093015123_S{image}_I{image}.nii"
                write(folder / f"ADNI/{ptid}/MPR__N3__Scaled/{day}_10_20_30.0/I{image}/{name}")
    write(folder / "ADNIMERGE.csv", rows)
    return CohortSpec(layout="adni", images=f"{folder}/ADNI", table=f"{folder}/ADNIMERGE.csv", visits="all")


def bids_cohort(folder: Path, scans: int) -> CohortSpec:
    """Two sessions and a sessions file a person."""
    subjects = [f"sub-{number:05d}" for number in range(scans // 2)]
    for subject in subjects:
        rows = ["session_id\tMMSE\tage", "ses-1\t28\t70.5", "ses-2\t25\t71.5"]
        write(folder / subject / f"{subject}_sessions.tsv", rows)
        for session in ("ses-1", "ses-2"):
            write(folder / subject / session / f"anat/{subject}_{session}_T1w.nii.gz")
    write(folder / "participants.tsv", ["participant_id\tsex", *(f"{subject}\tF" for subject in subjects)])
    return CohortSpec(layout="bids", images=str(folder), visits="all")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scans", type=int, default=10_000)
    scans = parser.parse_args().scans
    for build in (files_cohort, adni_cohort, bids_cohort):
        with tempfile.TemporaryDirectory() as folder:
            spec = build(Path(folder), scans)
            start = time.process_time()
            cohort = match_cohort(spec)
            print(
                f"{spec.layout}: {len(cohort.scans)} scans in {time.process_time() - start:.2f} CPU-seconds"
            )


if __name__ == "__main__":
    main()
