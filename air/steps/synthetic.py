"""Writing the stand-in cohort."""

from typing import Any

from air.results import Results
from air.synthetic import SyntheticSpec, write_scans, write_tables


def table(results: Results, settings: dict[str, Any]) -> None:
    write_tables(SyntheticSpec(**settings["synthetic"]), settings["seed"], results.synthetic)


def scans(results: Results, settings: dict[str, Any], batch: str, batches: str) -> None:
    space = "native" if settings["cohort"]["space"] == "native" else "mni"
    spec = SyntheticSpec(**settings["synthetic"], space=space)
    write_scans(spec, settings["seed"], results.synthetic, int(batch), int(batches))
