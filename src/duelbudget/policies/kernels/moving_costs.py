"""A local-level Kalman filter for each arm's cost in each slot, which follows a random walk."""

import math
from typing import NamedTuple

import numpy as np

from duelbudget.model.contract import kernel
from duelbudget.model.pending import WarmStart
from duelbudget.policies.kernels import spending
from duelbudget.policies.kernels.spending import POOLED_PLAYS, Spending
from duelbudget.policies.kernels.state import floats
from duelbudget.support.arrays import Floats

# The variance that a mean gains in a round, and in a whole reset of the filters, in squares
# of the average cost of a play.
DRIFT_VARIANCE, RESET_VARIANCE = 5e-6, 0.1


class MovingCosts(NamedTuple):
    """It moves the means of a `Spending`, whose squares are then half the squared steps."""

    variance: Floats = floats(2, "resources", "arms")  # of each mean
    latest: Floats = floats(2, "resources", "arms")  # the last cost seen


def record_earlier(costs: MovingCosts, totals: Spending, earlier: WarmStart) -> None:
    spending.record_earlier(totals, earlier)
    plays = np.maximum(totals.plays, 1)[:, None, :]
    costs.latest[:], costs.variance[:] = totals.means, totals.squares / plays / plays
    totals.errors[:] = np.sqrt(costs.variance)


@kernel
def record(costs: MovingCosts, totals: Spending, x: int, y: int, u: Floats, v: Floats) -> None:
    spending.pay(totals, x, y, u, v)
    for slot in range(2):
        arm = y if slot else x
        earlier = totals.plays[slot, arm]
        totals.plays[slot, arm] += 1
        totals.repeats[0] += earlier > 0
        for r in range(len(u)):
            cost = v[r] if slot else u[r]
            # Steps between plays measure noise; deviations from a mean would count drift too.
            step = cost - costs.latest[slot, r, arm] if earlier > 0 else 0.0
            costs.latest[slot, r, arm] = cost
            totals.squares[slot, r, arm] += step * step / 2
            totals.all_squares[r] += step * step / 2
            # Until plays repeat, costs are taken to vary by as much as their mean.
            average = totals.spent[r] / (2 * totals.rounds[0])
            common = (totals.all_squares[r] + average * average) / (totals.repeats[0] + 1)
            squares = totals.squares[slot, r, arm] + POOLED_PLAYS * common
            noise, variance = squares / (earlier + POOLED_PLAYS), costs.variance[slot, r, arm]
            weight = max(variance / (variance + noise + 1e-300), 1 / (earlier + 1))
            totals.means[slot, r, arm] += weight * (cost - totals.means[slot, r, arm])
            costs.variance[slot, r, arm] = weight * noise
            totals.errors[slot, r, arm] = math.sqrt(weight * noise)


@kernel
def age(costs: MovingCosts, totals: Spending, elapsed: int, reset: float) -> None:
    """Add the process noise of `elapsed` rounds, and that of a `reset`."""
    for r in range(len(totals.spent)):
        average = totals.spent[r] / (2 * totals.rounds[0])
        growth = average * average * (DRIFT_VARIANCE * elapsed + RESET_VARIANCE * reset)
        for slot in range(2):
            for arm in range(costs.variance.shape[2]):
                costs.variance[slot, r, arm] += growth
                totals.errors[slot, r, arm] = math.sqrt(costs.variance[slot, r, arm])
