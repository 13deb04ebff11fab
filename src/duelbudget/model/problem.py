"""One constrained dueling bandit problem."""

from dataclasses import dataclass, field

import numpy as np

from duelbudget.model.costs import Costs
from duelbudget.model.objectives import DEFAULT_OBJECTIVES, OBJECTIVES
from duelbudget.model.preferences import Preferences
from duelbudget.model.situations import Situations
from duelbudget.support.arrays import Floats
from duelbudget.support.errors import InputError, suggest


@dataclass(frozen=True, eq=False)
class Problem:
    """Preferences, costs, a number of rounds, and a budget for each resource in the costs' units.

    With `stopping="before_overspend"` the duel that would pass a budget earns nothing and ends the
    run. With `"after_overspend"` that duel still counts. `benchmark` names the optimum that
    regret is measured against, if it is not the default one. The policy is told a duel's outcome
    and costs once `delay` more duels have been played, and only after every `batch` rounds.

    Each vote costs `fee` besides its arms. The mix that a policy recommends must keep the mean cost
    of a call within `serving_budget`. `ties` is the share of duels that are tied, and
    `first_side_bias` the log odds that are added for the side shown first.
    """

    preferences: Preferences
    costs: Costs
    horizon: int
    budget: Floats
    stopping: str = "before_overspend"
    benchmark: str | None = None
    delay: int = 0
    batch: int = 1
    objectives: tuple[str, ...] = DEFAULT_OBJECTIVES  # that its runs are scored by
    fee: Floats = field(default_factory=lambda: np.zeros(1))
    serving_budget: Floats = field(default_factory=lambda: np.full(1, np.inf))
    ties: float = 0.0
    first_side_bias: float = 0.0

    @property
    def is_delayed(self) -> bool:
        return self.delay > 0 or self.batch > 1

    @property
    def arms(self) -> tuple[str, ...]:
        return self.preferences.arms

    @property
    def situations(self) -> Situations | None:
        """The contexts or phases, if there are any."""
        return self.preferences.situations

    @property
    def has_phases(self) -> bool:
        return bool(self.situations and self.situations.in_order)

    @property
    def weights(self) -> Floats:
        """Each context's or phase's share of the rounds. A plain problem has one."""
        return self.situations.weights if self.situations else np.ones(1)

    @property
    def situation_costs(self) -> Floats:
        """Mean costs by context or phase, slot, arm and resource. A plain problem has one."""
        tables = self.costs.by_situation(len(self.weights))
        return tables.mean[tables.table]

    @property
    def round_costs(self) -> Floats:
        """`situation_costs`, with half of the fee in each slot: what the budget pays."""
        return self.situation_costs + self.fee / 2

    def scores(self, objective: str) -> Floats:
        """By context or phase, and arm. All are NaN if any matrix has no such scores."""
        own, names = self.preferences.own_scores, self.preferences.own_objectives
        if own is not None and objective in names:
            return np.asarray(own[names.index(objective)])
        if objective not in OBJECTIVES:
            advice = suggest(objective, [*OBJECTIVES, *names])
            raise InputError(f"unknown objective {objective!r}. {advice}")
        scores = OBJECTIVES[objective].scores(self.preferences.matrices)
        return np.full_like(scores, np.nan) if np.isnan(scores).any() else scores
