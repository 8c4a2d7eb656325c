"""From image files to the slices."""

from air.files import write_json, write_tsv
from air.imaging import Preprocessing, Slab, assemble, prepare_batch, write_slices
from air.run import Run


def prepare(run: Run, preprocessing: Preprocessing, batch: int, batches: int) -> None:
    label = f"Preparing scans, batch {batch + 1} of {batches}"
    prepare_batch(run.work.matched["path"][batch::batches], preprocessing, run.files.cache, label)


def slices(
    run: Run, preprocessing: Preprocessing, slab: Slab | None, include: list[str], max_excluded: float
) -> None:
    stack = assemble(run.work.matched, preprocessing, slab, run.files.cache, include, max_excluded)
    write_slices(run.files.slices, stack)
    write_tsv(run.files.qc, stack.qc)
    write_tsv(run.files.rejected, stack.excluded)
    write_json(run.files.image_notes, stack.notes)
