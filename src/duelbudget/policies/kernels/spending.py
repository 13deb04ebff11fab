"""A learner's account of its budget: what it has spent, what is pending, and what arms cost.

The policies that plan with the early-stop program also pace it from here. A pending duel counts as
played, at its likely cost. Arrays with a first axis of 2 are by slot.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from duelbudget.model.contract import kernel
from duelbudget.model.pending import Ticket, WarmStart
from duelbudget.policies.kernels.simplex import Program
from duelbudget.policies.kernels.state import floats, ints
from duelbudget.support.arrays import Floats, Ints

# An arm's own variance is pooled with this many plays' worth of all arms' variance. Otherwise a
# noisy arm whose first few costs happened to agree would look certain.
POOLED_PLAYS = 2
UNSEEN_COST = 0.5  # before any cost has come: the middle of their range
LEAST_SCORE = 0.01  # in a plan, since any duel is worth more than none
PLAN_SHARE = 0.125  # a plan expires once this share of the rounds or of a budget left has gone
# Swaps that have overspent by one unit of reward raise the price by a twentieth, and by half at
# most. The debt is forgotten over about 200 rounds.
MARKUP, LARGEST_MARKUP, DEBT_KEPT = 0.05, 0.5, 0.995


class Spending(NamedTuple):
    horizon: int
    budget: Floats
    rounds: Ints = ints(1)  # the duels whose outcomes have come
    spent: Floats = floats("resources")
    max_cost: Floats = floats("resources")  # the most that one duel has cost
    plays: Floats = floats(2, "arms")
    means: Floats = floats(2, "resources", "arms")  # 0 until tried
    squares: Floats = floats(2, "resources", "arms")  # summed squared deviations from the mean
    errors: Floats = floats(2, "resources", "arms")  # of the means, as of `revise_errors`
    all_squares: Floats = floats("resources")
    repeats: Floats = floats(1)  # plays that were not an arm's first in their slot
    pending_duels: Ints = ints(1)
    pending: Floats = floats(2, "arms")
    next_plan: Ints = ints(1)  # the plan expires when so many duels have been given
    replan_below: Floats = floats("resources")  # or when less than this is left
    debt: Floats = floats("resources")  # what recent swaps have cost beyond the plan


@kernel
def given(spending: Spending) -> int:
    """The duels that are told or pending."""
    return int(spending.rounds[0] + spending.pending_duels[0])


@kernel
def rounds_left(spending: Spending) -> int:
    return max(1, spending.horizon - given(spending))


@kernel
def left(spending: Spending, resource: int) -> float:
    return float(spending.budget[resource] - spending.spent[resource])


@kernel
def pay(spending: Spending, x: int, y: int, u: Floats, v: Floats) -> None:
    """Count a duel and what it cost, without learning from it."""
    _expire_if_untried(spending, x, y)
    spending.rounds[0] += 1
    for r in range(len(u)):
        spending.spent[r] += u[r] + v[r]
        spending.max_cost[r] = max(spending.max_cost[r], u[r] + v[r])


@kernel
def record(spending: Spending, x: int, y: int, u: Floats, v: Floats) -> None:
    """Pay for a duel, and update its arms' mean costs by Welford's method."""
    pay(spending, x, y, u, v)
    _record_slot(spending, 0, x, u)
    _record_slot(spending, 1, y, v)


def record_earlier(spending: Spending, earlier: WarmStart) -> None:
    """Start from costs that were seen before. Each counts in both slots, and none is spent."""
    for arm in np.unique(earlier.plays[:, 0]):
        costs = earlier.costs[earlier.plays[:, 0] == arm]
        squares = len(costs) * costs.var(axis=0)
        spending.plays[:, arm], spending.means[:, :, arm] = len(costs), costs.mean(axis=0)
        spending.squares[:, :, arm] = squares
        spending.all_squares[:] += squares
        spending.repeats[0] += len(costs) - 1


@kernel
def _record_slot(spending: Spending, slot: int, arm: int, cost: Floats) -> None:
    spending.repeats[0] += spending.plays[slot, arm] > 0
    spending.plays[slot, arm] += 1
    for r in range(len(cost)):
        deviation = cost[r] - spending.means[slot, r, arm]
        spending.means[slot, r, arm] += deviation / spending.plays[slot, arm]
        square = deviation * (cost[r] - spending.means[slot, r, arm])
        spending.squares[slot, r, arm] += square
        spending.all_squares[r] += square


@kernel
def revise_errors(spending: Spending, arm: int) -> None:
    """Recompute the standard errors of the arm's mean costs, from a partly pooled variance."""
    for r in range(len(spending.spent)):
        # Until plays repeat, costs are taken to vary by as much as their mean, whatever the unit.
        mean = spending.spent[r] / (2 * spending.rounds[0] + 1)
        common = (spending.all_squares[r] + mean * mean) / (spending.repeats[0] + 1)
        for slot in range(2):
            plays = spending.plays[slot, arm]
            if plays > 0:
                squares = spending.squares[slot, r, arm] + POOLED_PLAYS * common
                variance = squares / (plays - 1 + POOLED_PLAYS)
                spending.errors[slot, r, arm] = math.sqrt(variance / plays)


@kernel
def count_pending(state: Any, ticket: Ticket, change: int) -> None:
    """This step and the next serve any state that has `spending`."""
    state.spending.pending_duels[0] += change
    state.spending.pending[0, ticket.x] += change
    state.spending.pending[1, ticket.y] += change
    _expire_if_untried(state.spending, ticket.x, ticket.y)


@kernel
def count_waste(state: Any, cost: Floats) -> None:
    for r in range(len(cost)):
        state.spending.spent[r] += cost[r]
    state.spending.next_plan[0] = 0


@kernel
def _expire_if_untried(spending: Spending, x: int, y: int) -> None:
    """An untried arm counts as free, so its first duel calls for a new plan."""
    if spending.plays[0, x] == 0 or spending.plays[1, y] == 0:
        spending.next_plan[0] = 0


@kernel
def expire_if_low(spending: Spending) -> None:
    """Call for a new plan if PLAN_SHARE of some budget has gone since the last."""
    for r in range(len(spending.spent)):
        if left(spending, r) < spending.replan_below[r]:
            spending.next_plan[0] = 0


@kernel
def typical_cost(spending: Spending, resource: int) -> float:
    """The mean cost of the arms tried so far, which is the guess for one whose cost is awaited."""
    total, tried = 0.0, 0
    for slot in range(2):
        for arm in range(spending.plays.shape[1]):
            if spending.plays[slot, arm] > 0:
                total += spending.means[slot, resource, arm]
                tried += 1
    return total / tried if tried else UNSEEN_COST


@kernel
def pending_cost(spending: Spending, resource: int, guess: float) -> float:
    """What the pending duels are likely to cost. An untried arm is taken to cost `guess`."""
    total = 0.0
    for slot in range(2):
        for arm in range(spending.plays.shape[1]):
            cost = spending.means[slot, resource, arm] if spending.plays[slot, arm] > 0 else guess
            total += spending.pending[slot, arm] * cost
    return total


@kernel
def impute_costs(spending: Spending, program: Program, resource: int) -> float:
    """Give the typical cost to arms whose first is pending. Return the pending duels' cost."""
    if spending.pending_duels[0] == 0:
        return 0.0
    guess = typical_cost(spending, resource)
    for slot in range(2):
        for arm in range(spending.plays.shape[1]):
            if spending.plays[slot, arm] == 0 and spending.pending[slot, arm] > 0:
                program.costs[slot, resource, arm] = guess
    return pending_cost(spending, resource, guess)


@kernel
def set_arm(
    spending: Spending, program: Program, slot: int, arm: int, score: float, optimism: float
) -> None:
    """Plan with this score, and with mean costs less `optimism` standard errors."""
    program.scores[slot, arm] = max(LEAST_SCORE, score)
    for r in range(len(program.rates)):
        cost = spending.means[slot, r, arm] - optimism * spending.errors[slot, r, arm]
        program.costs[slot, r, arm] = max(0.0, cost)


@kernel
def set_rates(spending: Spending, program: Program) -> None:
    """Plan to spend what is left evenly over the rounds left."""
    for r in range(len(program.rates)):
        spending.replan_below[r] = left(spending, r) * (1 - PLAN_SHARE)
        free = left(spending, r) - impute_costs(spending, program, r)
        # One duel's cost is held back: overspending would forfeit every round that is left.
        program.rates[r] = (free - spending.max_cost[r]) / rounds_left(spending)


@kernel
def has_run_out(program: Program) -> bool:
    """Whether the plan has nothing left to spend of some resource."""
    least = math.inf
    for r in range(len(program.rates)):
        least = min(least, program.rates[r])
    return least <= 0


@kernel
def surcharge(spending: Spending, prices: Floats, slot: int, utilities: Floats) -> None:
    """Charge each arm for the debt, at price · clip(MARKUP · price · debt) for a unit of cost.

    A plan's arms tie on net score, so unchecked swaps among them would undo its mixture.
    """
    for r in range(len(spending.debt)):
        markup = min(max(MARKUP * prices[r] * spending.debt[r], -LARGEST_MARKUP), LARGEST_MARKUP)
        extra_price = prices[r] * markup
        for arm in range(len(utilities)):
            utilities[arm] -= extra_price * spending.means[slot, r, arm]


@kernel
def record_swap(spending: Spending, slot: int, played: int, planned: int) -> None:
    """The debt is an exponentially discounted sum of the costs beyond the plan."""
    means, debt = spending.means, spending.debt
    for r in range(len(debt)):
        debt[r] = DEBT_KEPT * debt[r] + means[slot, r, played] - means[slot, r, planned]
