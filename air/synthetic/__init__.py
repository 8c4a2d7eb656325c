"""A stand-in for an ADNI download, with a planted effect, and the paper's simulation."""

from air.synthetic._download import cohort_config, write_scans, write_tables
from air.synthetic._spec import SyntheticSpec

__all__ = ["SyntheticSpec", "cohort_config", "write_scans", "write_tables"]
