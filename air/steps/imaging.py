"""From image files to the slices."""

from air.files import read_tsv, write_json, write_tsv
from air.imaging import Preprocessing, Slab, assemble, prepare_batch
from air.results import Results
from air.slices import write_slices
from air.steps import Settings


def prepare(results: Results, settings: Settings, batch: str, batches: str) -> None:
    paths = read_tsv(results.matched)["path"][int(batch) :: int(batches)]
    label = f"Preparing scans, batch {int(batch) + 1} of {batches}"
    prepare_batch(paths, Preprocessing.from_config(settings), results.cache, label)


def slices(results: Results, settings: Settings) -> None:
    scans, cohort = read_tsv(results.matched), settings["cohort"]
    stack = assemble(
        scans,
        Preprocessing.from_config(settings),
        Slab.from_config(settings),
        results.cache,
        cohort["include"],
        cohort["max_excluded"],
    )
    write_slices(results.slices, stack)
    write_tsv(results.qc, stack.qc)
    write_tsv(results.rejected, stack.excluded)
    write_json(results.image_notes, stack.notes)
