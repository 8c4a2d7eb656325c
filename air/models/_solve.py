"""The choice of solver. A model without a heterogeneous term has nothing to alternate."""

from air.models._als import solve_als
from air.models._fast import solve_fast
from air.models._options import Penalties
from air.models._problem import Problem, Solution


def solve(
    problem: Problem, penalties: Penalties, tol: float, max_iter: int, start: Solution | None = None
) -> Solution:
    alternate = problem.options.solver == "als" and problem.has_term(penalties)
    return (solve_als if alternate else solve_fast)(problem, penalties, tol, max_iter, start)
