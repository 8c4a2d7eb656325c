"""The paper's simulation studies, as plain functions. `air.paper.figures` draws their results."""

from air.paper._convergence import convergence_study
from air.paper._plan import PaperFiles, Studies
from air.paper._tables import markdown_table, recovery_table, rmse_table
from air.paper._trials import METHODS, Trial, run_trial

__all__ = [
    "METHODS",
    "PaperFiles",
    "Studies",
    "Trial",
    "convergence_study",
    "markdown_table",
    "recovery_table",
    "rmse_table",
    "run_trial",
]
