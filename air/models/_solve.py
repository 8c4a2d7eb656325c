"""The choice of solver. A model without a heterogeneous term has nothing to alternate."""

from air.models._als import solve_als
from air.models._lbfgs import Stopping
from air.models._objective import solve_lbfgs
from air.models._options import Penalties
from air.models._training import Solution, TrainingSet


def solve(
    training: TrainingSet, penalties: Penalties, stopping: Stopping, start: Solution | None = None
) -> Solution:
    alternate = training.options.solver == "als" and training.has_term(penalties)
    return (solve_als if alternate else solve_lbfgs)(training, penalties, stopping, start)
