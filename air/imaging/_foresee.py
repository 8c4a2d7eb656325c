"""What a run would refuse, told from the headers alone."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from air.imaging._checks import Entry, check_common_grid
from air.imaging._files import ScanError
from air.imaging._header import check_header
from air.imaging._place import check_field_of_view, grid_for
from air.imaging._settings import Preprocessing


def foresee_refusals(paths: Iterable[str | Path], preprocessing: Preprocessing) -> dict[str, ScanError]:
    """The scans that `assemble` would leave out for their headers, by path, in its words.

    Raises `InputError`, as it would, if ``aligned`` scans have no grid in common.
    """
    entries = [Entry("", "", str(path)) for path in paths]
    for entry in entries:
        try:
            header = check_header(entry.path, preprocessing.orientation)
            if preprocessing.space == "aligned":
                entry.grid = grid_for(header, preprocessing, None)
            else:
                check_field_of_view(entry.path, header)
        except ScanError as error:
            entry.leave_out(str(error), error.cause)
    if on_a_grid := [entry for entry in entries if entry.grid]:
        check_common_grid(on_a_grid)
    return {entry.path: ScanError(entry.reason, entry.cause) for entry in entries if entry.cause}
