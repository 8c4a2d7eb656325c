"""Writing the stand-in cohort."""

from air.results import Results
from air.steps import Settings
from air.synthetic import SyntheticSpec, write_scans, write_tables


def table(results: Results, settings: Settings) -> None:
    write_tables(SyntheticSpec(**settings["synthetic"]), settings["seed"], results.synthetic)


def scans(results: Results, settings: Settings, batch: str, batches: str) -> None:
    space = "native" if settings["cohort"]["space"] == "native" else "mni"
    spec = SyntheticSpec(**settings["synthetic"], space=space)
    # These scans replace those of a cohort that came in another number of batches, which is then no longer done.
    for marker in results.done("synthetic/table").parent.glob("*-of-*.done"):
        if not marker.stem.endswith(f"-of-{batches}"):
            marker.unlink(missing_ok=True)
    write_scans(spec, settings["seed"], results.synthetic, int(batch), int(batches))
