"""The linear program in which each context or phase has its own mixture, under one budget.

Written out, it has a variable for each situation, slot and arm, and a solver's time grows faster
than their number. So it is solved by column generation. A column plays one pair in each situation,
and PuLP solves the restricted master program, which mixes the columns found so far. Its shadow
prices give the best new column in one pass. When that gains nothing, the mixture is optimal.
Since its columns are pairs, it also solves the objectives that reward a pair as a whole.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from duelbudget.model.problem import Problem
from duelbudget.model.solution import Mixture
from duelbudget.optimum.mixture_program import best_mixture
from duelbudget.optimum.solver import (
    INACCURATE,
    TOLERANCE,
    BudgetedProgram,
    budget_usage,
    situation_mixture,
    total,
)
from duelbudget.support.arrays import Floats, Ints
from duelbudget.support.errors import InputError

SMALLEST_GAIN = 1e-11  # a new column's reduced cost, as a share of the master's reward
MOST_COLUMNS = 5_000


class Column(NamedTuple):
    """A pair for each of the first `len(pairs)` situations, and its mean reward and usage."""

    pairs: Ints  # by situation and slot
    reward: float
    usage: Floats


class MasterSolution(NamedTuple):
    columns: list[Column]
    shares: Floats
    reward: float
    prices: Floats


@dataclass(frozen=True)
class SituationProgram:
    problem: Problem
    weights: Floats
    rewards: Floats  # by situation and arm, or by situation and pair of arms
    usage: Floats  # by situation, slot, arm and resource, from `budget_usage`

    def full(self) -> Mixture | None:
        """The best mixture that lasts all rounds."""
        return self._mixture(self._best([len(self.weights)]))

    def even_split(self) -> float | None:
        """The value of `full` if each slot has half of the budget, as resources of its own."""
        halves = [self.usage * slot[:, None, None] for slot in 2 * np.eye(2)]
        master = replace(self, usage=np.concatenate(halves, axis=3))._best([len(self.weights)])
        return master.reward * self.problem.horizon if master else None

    def fixed(self) -> Mixture | None:
        """The best mixture that is the same in every situation."""
        problem, weights = self.problem, self.weights
        if self.rewards.ndim == 2:
            usage = budget_usage(problem, problem.costs.mean + problem.fee / 2)
            mixture = best_mixture(problem, weights @ self.rewards, usage)
            if not mixture or not problem.has_phases:
                return mixture
            earned = problem.horizon * weights * (self.rewards @ np.add(mixture.x, mixture.y))
            return replace(mixture, by_phase=earned.tolist())
        means = (np.tensordot(weights[None], each, axes=1) for each in (self.rewards, self.usage))
        if not (master := SituationProgram(problem, np.ones(1), *means)._best([1])):
            return None
        everywhere = [c._replace(pairs=c.pairs.repeat(len(weights), 0)) for c in master.columns]
        return self._mixture(master._replace(columns=everywhere))

    def early_stop(self) -> Mixture | None:
        """The best mixture that may stop. It skips no context, and no phase before its last."""
        if not self.problem.has_phases:
            return self._mixture(self._best([0, len(self.weights)]))
        # Each last phase is a program of its own. Any prices bound them all, so few are solved.
        bounds, last = np.full(len(self.weights), np.inf), 0
        best = master = self._best([0, 1])
        while best:
            if master:
                best = master if master.reward > best.reward else best
                totals = self._price_out(master.prices)[1] + master.prices.sum()
                bounds = np.minimum(bounds, np.maximum(totals[:-1], totals[1:]))
                bounds[last] = -np.inf
            else:
                bounds[last:] = -np.inf
            if not (left := np.flatnonzero(bounds > best.reward * (1 + TOLERANCE))).size:
                break
            # Halving the phases that are left finds the last affordable one quickly.
            last = int(left[len(left) // 2])
            master = self._best([last, last + 1])
        return self._mixture(best)

    def _best(self, lengths: Sequence[int]) -> MasterSolution | None:
        """The best mixture of columns that play any of these numbers of situations."""
        start, length = [self._column(np.zeros((0, 2), dtype=np.int64))], min(lengths)
        if length:
            # Phase one. With these rewards, a mixture earns the share of it that does not stop.
            alike = np.full(self.rewards.shape[:2], 0.5 / self.weights[:length].sum())
            master = replace(self, rewards=alike)._generate(start, [length])
            if master is None or master.reward < 1 - TOLERANCE:
                return None
            start = [self._column(column.pairs) for column in master.columns[1:]]
        return self._generate(start, lengths)

    def _generate(self, columns: list[Column], lengths: Sequence[int]) -> MasterSolution | None:
        while master := _solve_master(columns):
            pairs, totals = self._price_out(master.prices)
            new = self._column(pairs[: max(lengths, key=lambda length: totals[length])])
            *known, net = (each.reward - each.usage @ master.prices for each in (*columns, new))
            if net <= max(known) + SMALLEST_GAIN * master.reward:
                return master
            if len(columns) > MOST_COLUMNS:
                raise InputError(INACCURATE)
            columns = [*columns, new]
        return None

    def _price_out(self, prices: Floats) -> tuple[Ints, Floats]:
        """The best pairs at these prices, and the net reward of playing 0, 1, ... situations."""
        spend = np.einsum("csar,r->csa", self.usage, prices)
        if self.rewards.ndim == 2:
            net = self.rewards[:, None] - spend
            pairs, best = net.argmax(axis=2), net.max(axis=2).sum(axis=1)
        else:
            net = (self.rewards - spend[:, 0, :, None] - spend[:, 1, None]).reshape(len(spend), -1)
            pairs = np.column_stack(np.divmod(net.argmax(axis=1), spend.shape[2]))
            best = net.max(axis=1)
        return pairs, np.concatenate([[0], np.cumsum(self.weights * best)])

    def _column(self, pairs: Ints) -> Column:
        played, weights = np.arange(len(pairs))[:, None], self.weights[: len(pairs)]
        usage = weights @ self.usage[played, [0, 1], pairs].sum(axis=1)
        return Column(pairs.astype(np.int16), float(weights @ self._earned(pairs)), usage)

    def _earned(self, pairs: Ints) -> Floats:
        """A round's reward, in each of the first situations, when it plays its pair."""
        played, (x, y) = np.arange(len(pairs)), pairs.T
        if self.rewards.ndim == 2:
            return np.asarray(self.rewards[played, x] + self.rewards[played, y])
        return np.asarray(self.rewards[played, x, y])

    def _mixture(self, master: MasterSolution | None) -> Mixture | None:
        if master is None:
            return None
        shares, earned = np.zeros(self.usage.shape[:3]), np.zeros(len(self.weights))
        for column, share in zip(master.columns, master.shares, strict=True):
            played = np.arange(len(column.pairs))
            shares[played[:, None], [0, 1], column.pairs] += share
            earned[played] += share * self._earned(column.pairs)
        prices = master.prices * self.problem.horizon / self.problem.budget
        return situation_mixture(self.problem, self.weights, shares, earned, prices)


def _solve_master(columns: list[Column]) -> MasterSolution | None:
    usage = np.array([column.usage for column in columns])
    rewards = np.array([column.reward for column in columns])
    # Each variable counts in the share of its column that the budget could buy.
    units = 1 / np.maximum(1, usage.max(axis=1))
    scale = float((rewards * units).max()) or 1.0
    program = BudgetedProgram(usage * units[:, None])
    reward = total(program.plays, rewards / scale * units)
    if not (solved := program.maximise(reward, [total(program.plays, units) == 1])):
        return None
    shares = units * solved[0]
    return MasterSolution(columns, shares, float(shares @ rewards), scale * solved[1])
