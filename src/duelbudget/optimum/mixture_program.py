"""The paper's linear program: one mixture of arms for each slot."""

import math

import numpy as np
import pulp

from duelbudget.model.problem import Problem
from duelbudget.model.solution import Mixture
from duelbudget.optimum.solver import TOLERANCE, BudgetedProgram, total
from duelbudget.support.arrays import Floats


def best_mixture(
    problem: Problem, scores: Floats, usage: Floats, may_stop: bool = False, split: bool = False
) -> Mixture | None:
    """The best mixture, or None if the budget buys none. `usage` is by slot, arm and resource.

    With `may_stop` it need not last all rounds. With `split` each slot gets half of the budget.
    """
    least_usage = float(usage.min(axis=1).sum(axis=0).max())
    if not may_stop and least_usage > 1 + TOLERANCE:
        return None
    # When only a sliver of the rounds is affordable, that sliver becomes the unit of mass.
    unit = 1 / max(1.0, least_usage)
    program = BudgetedProgram(usage * unit)
    x, y = map(pulp.lpSum, program.plays)
    masses = x == y, (x <= 1 / unit if may_stop else x == 1 / unit)
    # The solver's tolerances are absolute, so the best score is brought between 0.1 and 10.
    scale = 10.0 ** math.trunc(math.log10(scores.max() or 1))
    reward = total(program.plays, np.tile(scores / scale, 2))
    if not (solved := program.maximise(reward, masses, split)):
        return None
    shares, prices = (unit * part for part in solved)
    if np.array_equal(*usage):  # of the equally good ways to fill two like slots, the even one
        shares[:] = shares.mean(axis=0)
    return Mixture(
        value=float(problem.horizon * (shares * scores).sum()),
        x=shares[0].tolist(),
        y=shares[1].tolist(),
        shadow_prices=(scale * prices * problem.horizon / problem.budget).tolist(),
    )
