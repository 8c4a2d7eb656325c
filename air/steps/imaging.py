"""From image files to the slices."""

from typing import Any

from air.files import read_tsv, write_json, write_tsv
from air.imaging import assemble, prepare_batch
from air.preflight import preprocessing_of, slab_of
from air.results import Results
from air.slices import write_slices


def prepare(results: Results, settings: dict[str, Any], batch: str, batches: str) -> None:
    paths = read_tsv(results.matched)["path"][int(batch) :: int(batches)]
    label = f"Preparing scans, batch {int(batch) + 1} of {batches}"
    prepare_batch(paths, preprocessing_of(settings), results.cache, label)


def slices(results: Results, settings: dict[str, Any]) -> None:
    scans, cohort = read_tsv(results.matched), settings["cohort"]
    stack = assemble(
        scans,
        preprocessing_of(settings),
        slab_of(settings),
        results.cache,
        cohort["include"],
        cohort["max_excluded"],
    )
    write_slices(results.slices, stack)
    write_tsv(results.qc, stack.qc)
    write_tsv(results.rejected, stack.excluded)
    write_json(results.image_notes, stack.notes)
