"""``air check``: what a config would run on, from names, tables and headers alone."""

from collections import defaultdict
from pathlib import Path

from nibabel import aff2axcodes

from air.cohort import match_cohort, summarize
from air.config import Settings, read_config
from air.errors import InputError
from air.imaging import ScanError, check_header
from air.run import preflight

_EXAMPLES = 3


def check(config: Path) -> None:
    """Print the account of the cohort. Raises `InputError` if the run would stop."""
    settings, cohort = Settings.from_config(read_config(config)), None
    if settings.is_synthetic:
        print(f"The cohort is synthetic: {settings.synthetic.people} people, made when the workflow runs.")
    else:
        cohort = match_cohort(settings.join)
        print(summarize(cohort))
        _check_headers(list(cohort.scans["path"]), settings.cohort.orientation, settings.cohort.max_excluded)
    preflight(settings, cohort, [config])
    print("\nReady to run. Voxels, registration and QC are checked then.")


def _check_headers(paths: list[str], orientation: str | None, max_excluded: float) -> None:
    refused, overruled = defaultdict(list), []
    for path in paths:
        try:
            affine = check_header(path, orientation).affine
            if orientation and (stated := "".join(aff2axcodes(affine))) != orientation.upper():
                overruled.append(f"{path} states {stated}")
        except ScanError as error:
            refused[error.cause].append(str(error))
    count = sum(map(len, refused.values()))
    print(f"\nHeaders: {len(paths) - count} of {len(paths)} matched scans can be used.")
    for cause, reasons in refused.items():
        print(f"  {len(reasons)} left out: {cause}", *reasons[:_EXAMPLES], sep="\n    ")
    if overruled:
        print(
            f"Note: `cohort.orientation` is {orientation}, but {len(overruled)} scans state another, which is used: "
            f"{overruled[0]}. If a header is wrong, correct it."
        )
    if count > max_excluded * len(paths):
        raise InputError(
            f"{count} of {len(paths)} scans cannot be used, more than `cohort.max_excluded` ({max_excluded:g}) "
            "allows. Mend them, or raise it."
        )
