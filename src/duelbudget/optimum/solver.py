"""What the linear programs share: a row for each resource, HiGHS, and a check of its answer."""

from collections.abc import Iterable

import numpy as np
import pulp

from duelbudget.model.problem import Problem
from duelbudget.model.solution import Mixture
from duelbudget.support.arrays import Floats
from duelbudget.support.errors import InputError

TOLERANCE = 1e-9
_RESIDUAL = 1e-6  # by which an answer may miss a constraint
# HiGHS refuses larger coefficients. A play that dear could add only a trillionth to the reward.
_UNAFFORDABLE = 1e12
INACCURATE = (
    "HiGHS could not solve the linear program accurately. Check for costs or budgets that differ "
    "from the others by many orders of magnitude."
)


def budget_usage(problem: Problem, costs: Floats) -> Floats:
    """cost · T / B. The solver's tolerances are absolute, so every limit is made 1."""
    with np.errstate(all="ignore"):
        usage = costs * (problem.horizon / problem.budget)
    if not np.isfinite(usage).all():
        raise InputError(INACCURATE)
    return usage


def total(variables: np.ndarray, coefficients: Floats) -> pulp.LpAffineExpression:
    return pulp.LpAffineExpression(zip(variables.flat, coefficients.ravel().tolist(), strict=True))


class BudgetedProgram:
    """A variable for each play, whose `usage` of each resource is along the last axis."""

    def __init__(self, usage: Floats) -> None:
        self.lp = pulp.LpProblem("opt", pulp.LpMinimize)  # solvers then agree on the duals' signs
        is_barred = usage.max(axis=-1) > _UNAFFORDABLE
        self.usage = np.where(is_barred[..., None], 0.0, usage)
        plays = [
            self.lp.add_variable(f"play{number:07}", 0, 0 if barred else None)
            for number, barred in enumerate(is_barred.flat)
        ]
        self.plays = np.reshape(plays, is_barred.shape)

    def maximise(
        self,
        reward: pulp.LpAffineExpression,
        constraints: Iterable[pulp.LpConstraint],
        split: bool = False,
    ) -> tuple[Floats, Floats] | None:
        """The plays' amounts and the resources' shadow prices, or None if it is infeasible.

        With `split`, the plays end in the axes slot and arm, and each slot gets half of the budget.
        """
        lp, plays = self.lp, self.plays
        lp += -reward
        for constraint in constraints:
            lp += constraint
        names = [f"resource{resource}" for resource in range(self.usage.shape[-1])]
        for name, used in zip(names, np.moveaxis(self.usage, -1, 0), strict=True):
            lp += total(plays, used) <= 1, name
            for slot in range(2) if split else ():
                lp += total(plays[..., slot, :], used[..., slot, :]) <= 0.5
        # `threads` is left unset: HiGHS fixes it for the whole process, and then refuses any other.
        solver = pulp.HiGHS(
            msg=False, primal_feasibility_tolerance=TOLERANCE, dual_feasibility_tolerance=TOLERANCE
        )
        if lp.solve(solver) == pulp.LpStatusInfeasible:
            return None
        amounts = np.reshape([max(0.0, play.value() or 0.0) for play in plays.flat], plays.shape)
        overspent = np.tensordot(amounts, self.usage, amounts.ndim).max() > 1 + _RESIDUAL
        if lp.sol_status != pulp.LpSolutionOptimal or overspent or not lp.valid(_RESIDUAL):
            raise InputError(INACCURATE)
        return amounts, np.array([abs(lp.get_constraint_by_name(name).pi) for name in names])


def situation_mixture(
    problem: Problem, weights: Floats, shares: Floats, earned: Floats, prices: Floats
) -> Mixture:
    """`shares` are by situation, slot and arm, and `earned` is a round's reward in each."""
    totals = problem.horizon * weights * earned
    x, y = np.einsum("c,csa->sa", weights, shares).tolist()
    where, arms = np.nonzero(shares.sum(axis=1))
    rows = zip(where.tolist(), arms.tolist(), shares[where, :, arms].tolist(), strict=True)
    return Mixture(
        float(totals.sum()),
        x,
        y,
        prices.tolist(),
        by_situation=[[situation, arm, *slots] for situation, arm, slots in rows],
        by_phase=totals.tolist() if problem.has_phases else [],
    )
