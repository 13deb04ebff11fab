"""The von Neumann objective's linear program: the mixtures that earn most against a best reply.

Maximise Σ_c w_c v_c, where v_c ≤ Σ_a (x_ca + y_ca) P_c[a, k] for every reply k, under the budget.
"""

from dataclasses import dataclass

import numpy as np
import pulp

from duelbudget.model.costs import no_costs
from duelbudget.model.preferences import Preferences
from duelbudget.model.problem import Problem
from duelbudget.model.solution import Mixture
from duelbudget.optimum.solver import TOLERANCE, BudgetedProgram, situation_mixture, total
from duelbudget.support import limits
from duelbudget.support.arrays import Floats
from duelbudget.support.errors import InputError


@dataclass(frozen=True)
class MaximinProgram:
    """The fields and methods are those of `SituationProgram`. `rewards` are preference matrices."""

    problem: Problem
    weights: Floats
    rewards: Floats
    usage: Floats

    def __post_init__(self) -> None:
        if self.rewards.size > limits.MAXIMIN_ENTRIES:
            raise InputError(
                f"`von_neumann` takes matrices of at most {limits.MAXIMIN_ENTRIES:,} entries in "
                f"all, and these have {self.rewards.size:,}. Use fewer arms, contexts or phases, "
                "or another objective."
            )

    def full(self) -> Mixture | None:
        return self._solve()

    def even_split(self) -> float | None:
        mixture = self._solve(split=True)
        return mixture.value if mixture else None

    def fixed(self) -> Mixture | None:
        return self._solve(fixed=True)

    def early_stop(self) -> Mixture | None:
        if not self.problem.has_phases:
            return self._solve(cut=slice(None))
        best = None
        # A round earns at most 1, so an earlier end soon cannot do better.
        for last, most in reversed([*enumerate(self.problem.horizon * self.weights.cumsum())]):
            if best and best.value >= most:
                break
            found = self._solve(cut=slice(last, last + 1))
            best = found if found and (not best or found.value > best.value) else best
        return best

    def _solve(
        self, cut: slice | None = None, split: bool = False, fixed: bool = False
    ) -> Mixture | None:
        """The situations in `cut` are played for one share of their rounds, and no later ones."""
        count, usage = len(self.weights), self.weights[:, None, None, None] * self.usage
        whole, shortened = np.ones(count), np.zeros(count)
        if cut:
            whole[cut.start or 0 :], shortened[cut] = 0, 1
        if (whole @ usage.min(axis=2).sum(axis=1)).max() > 1 + TOLERANCE:
            return None

        program = BudgetedProgram(usage.sum(axis=0, keepdims=True) if fixed else usage)
        values = [program.lp.add_variable(f"value{index:06}") for index in range(count)]
        length, rows = program.lp.add_variable("length", 0, 1), []
        for index, own in enumerate(np.broadcast_to(program.plays, usage.shape[:3])):
            rows += [pulp.lpSum(slot) == whole[index] + shortened[index] * length for slot in own]
            rows += [total(own, np.tile(k, 2)) >= values[index] for k in self.rewards[index].T]
        if not (solved := program.maximise(pulp.lpDot(values, self.weights.tolist()), rows, split)):
            return None

        shares = np.broadcast_to(solved[0], usage.shape[:3])
        if np.array_equal(usage[:, 0], usage[:, 1]):  # two like slots are filled evenly
            shares = (shares + shares[:, ::-1]) / 2
        earned = np.einsum("csa,cak->ck", shares, self.rewards).min(axis=1)
        prices = solved[1] * self.problem.horizon / self.problem.budget
        return situation_mixture(self.problem, self.weights, shares, earned, prices)


def von_neumann_winner(preferences: Preferences) -> Floats | None:
    """A mix that no arm beats on average, or None if the program for it is past its limit."""
    arms, matrices = len(preferences.arms), preferences.matrix[None]
    if (champion := preferences.condorcet_winner) is not None:
        return np.eye(1, arms, champion).ravel()
    if matrices.size > limits.MAXIMIN_ENTRIES:
        return None
    problem = Problem(preferences, no_costs(arms), 1, np.ones(1))
    mixture = MaximinProgram(problem, np.ones(1), matrices, problem.costs.mean[None]).full()
    assert mixture is not None
    return np.array(mixture.x).round(9)  # the solver's precision
