"""A stand-in for an ADNI download, with a planted effect, and the paper's simulation."""

from air.synthetic._download import cohort_config, write_scans, write_tables
from air.synthetic._people import SITES
from air.synthetic._spec import SyntheticSpec

FOLDER = "synthetic"  # under a run's output

__all__ = ["FOLDER", "SITES", "SyntheticSpec", "cohort_config", "write_scans", "write_tables"]
