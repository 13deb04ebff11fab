"""Optimistic Borda scores and costs, for the policies that come from bandits with knapsacks.

There, playing an arm shows its reward. Here it shows one duel, and an arm against itself shows
nothing. So the slots take turns to be optimistic. The other slot uses the means, and leans toward
opponents that the optimistic arm has seldom met, since a Borda score counts every rival.
"""

import math
from typing import NamedTuple

from pydantic import Field

from duelbudget.model.contract import Setting, kernel
from duelbudget.model.pending import WarmStart
from duelbudget.policies.kernels import beliefs, simplex, spending
from duelbudget.policies.kernels.beliefs import NOISE, Beliefs
from duelbudget.policies.kernels.functions import growth
from duelbudget.policies.kernels.simplex import Program
from duelbudget.policies.kernels.spending import PLAN_SHARE, Spending
from duelbudget.policies.kernels.state import allocate, floats, ints
from duelbudget.support.arrays import Floats, Ints
from duelbudget.support.schema import Real, Section

GROWTH = 0.01  # bounds expire once the history has grown by this share, if not before


class BoundParameters(Section):
    width: Real = Field(0.6, ge=0, le=1e6)  # a bound is this times √(ln T) standard deviations
    information: Real = Field(60.0, ge=0, le=1e6)  # the bonus for opponents seldom met


class Bounds(NamedTuple):
    width: float
    information: float
    spending: Spending
    program: Program  # holds the bounds, as its scores and costs
    beliefs: Beliefs = Beliefs()
    revisions: Ints = ints(1)
    sd: Floats = floats("arms")  # of each score
    pending_cost: Floats = floats("resources")  # what the pending duels are likely to cost
    net: Floats = floats("arms")  # for ucb_lp: each opponent's net score, less a surcharge


def start(setting: Setting, parameters: BoundParameters) -> Bounds:
    bounds = Bounds(
        width=parameters.width * math.sqrt(math.log(setting.horizon)),
        information=parameters.information / math.sqrt(setting.arms),
        spending=Spending(setting.horizon, setting.budget),
        program=simplex.new_program(setting.arms, setting.resources),
    )
    return allocate(bounds, arms=setting.arms, resources=setting.resources)


def warm_start(bounds: Bounds, earlier: WarmStart) -> None:
    beliefs.observe_all(bounds.beliefs, earlier.win_matrix(len(bounds.sd)), True)
    spending.record_earlier(bounds.spending, earlier)


@kernel
def update(bounds: Bounds, x: int, y: int, won: float, u: Floats, v: Floats) -> None:
    beliefs.observe(bounds.beliefs, x, y, 1.0 * won)
    spending.record(bounds.spending, x, y, u, v)


@kernel
def usable_budget(bounds: Bounds, resource: int) -> float:
    """The budget left, less the pending duels and one more, since overspending ends the run."""
    held = bounds.spending.max_cost[resource] + bounds.pending_cost[resource]
    return float(spending.left(bounds.spending, resource) - held)


@kernel
def duels_left(bounds: Bounds) -> float:
    """The rounds left, or as many as the budget left buys at the pace so far."""
    totals = bounds.spending
    duels = float(spending.rounds_left(totals))
    for r in range(len(totals.spent)):
        bought = spending.left(totals, r) * (totals.rounds[0] + 1)
        if bought < duels * totals.spent[r]:
            duels = bought / totals.spent[r]
    return max(1.0, duels)


@kernel
def refresh(bounds: Bounds) -> bool:
    """Recompute the confidence bounds if they have expired, and return whether they had."""
    model, totals, program = bounds.beliefs, bounds.spending, bounds.program
    given, rounds = spending.given(totals), totals.rounds[0]
    if given < totals.next_plan[0]:
        return False
    totals.next_plan[0] = given + 1 + int(min(rounds * GROWTH, duels_left(bounds) * PLAN_SHARE))
    bounds.revisions[0] += 1
    # Idle arms take turns, since their rivals' strengths move.
    model.stale[bounds.revisions[0] % len(bounds.sd)] = True
    for arm in range(len(bounds.sd)):
        if model.stale[arm]:
            model.stale[arm] = False
            beliefs.revise(model, arm)
            spending.revise_errors(totals, arm)
    beliefs.centre(model)
    beliefs.fit_variances(model)
    # In a long run a bound gains the 2 ln t of UCB, without which an unlucky arm never returns.
    optimism = math.sqrt(bounds.width * bounds.width + 2 * math.log(growth(rounds)))
    for arm in range(len(bounds.sd)):
        # Pending duels narrow a bound as if observed, or one arm would be given them all.
        variance = beliefs.borda_variance(model, arm)
        pending = totals.pending[0, arm] + totals.pending[1, arm]
        sd = bounds.sd[arm] = math.sqrt(variance / (1 + variance * pending / NOISE))
        for slot in range(2):
            width = 0.0 if slot == opponent_slot(bounds) else optimism
            spending.set_arm(totals, program, slot, arm, model.borda[arm] + width * sd, width)
    for r in range(len(totals.spent)):
        bounds.pending_cost[r] = spending.impute_costs(totals, program, r)
    return True


@kernel
def opponent_slot(bounds: Bounds) -> int:
    """The slot that is not optimistic."""
    return int(1 - bounds.revisions[0] % 2)


@kernel
def with_opponent(bounds: Bounds, x: int, y: int, net: Floats) -> tuple[int, int]:
    """Keep the optimistic slot's arm. The other maximises `net` plus a bonus for rare pairs."""
    slot, totals = opponent_slot(bounds), bounds.spending
    kept, planned = (x, y) if slot else (y, x)
    voi = bounds.information * bounds.sd[kept] * spending.rounds_left(totals) / totals.horizon
    voi *= growth(totals.rounds[0])  # or an overrated leader would never be found out
    # Among few arms, rivals' bounds are as wide as the kept arm's and would cancel. Its optimism
    # could then hold it in duels with itself for ever, so those are charged for it.
    self_penalty = 2 * bounds.width * bounds.sd[kept] / (len(bounds.sd) - 1) ** 3
    best, most = planned, -math.inf
    for arm in range(len(bounds.sd)):
        novelty = beliefs.shrinkage(bounds.beliefs, kept, arm)
        utility = net[arm] + (-self_penalty if arm == kept else voi * novelty * novelty)
        utility += 1e-6 if arm == planned else 0.0
        if utility > most:
            best, most = arm, utility
    return (kept, best) if slot else (best, kept)
