"""A cost model: each arm's expected cost in each slot and context, by hierarchical shrinkage.

An estimate starts from the arm's mean over all contexts, moves toward a linear trend in the
features, and then toward the context's own mean. Both weights are fitted to one-step-ahead errors,
so costs that ignore the context are pooled. Here a context's features are 1 and then any others, in
standard units.
"""

import math
from typing import NamedTuple

import numpy as np

from duelbudget.model.contract import Context, kernel
from duelbudget.model.pending import WarmStart
from duelbudget.policies.kernels import spending
from duelbudget.policies.kernels.spending import Spending
from duelbudget.policies.kernels.state import floats
from duelbudget.support.arrays import Floats

# Sums over the plays so far, each taken before the play was learnt from.
TREND_PRODUCTS, TREND_SQUARES, OWN_PRODUCTS, OWN_NOISE, OWN_SIZE = range(5)
# What follows from them: the weight of the trend, a context's variance as a share of the squared
# mean cost, and the plays after which a context's own mean has half the weight.
TREND_WEIGHT, CONTEXT_VARIANCE, PRIOR_PLAYS = range(5, 8)
STEP_DECAY = 0.3  # a trend's steps shrink as one over this many times its plays
TINY = 1e-100


class CostModel(NamedTuple):
    spending: Spending  # has the means over all contexts
    trends: Floats = floats(2, "arms", "resources", "columns")  # for each standard feature
    plays: Floats = floats("contexts", 2, "arms")
    means: Floats = floats("contexts", 2, "arms", "resources")
    fit: Floats = floats("resources", 8, fill=(0,) * PRIOR_PLAYS + (1 / TINY,))  # named above


@kernel
def predict(costs: CostModel, context: Context, slot: int, arm: int, r: int) -> tuple[float, float]:
    """The expected cost and its standard error. An arm that was never tried counts as free."""
    pooled, own = costs.spending.means[slot, r, arm], costs.means[context.number, slot, arm, r]
    trend = _trend(costs, context, slot, arm, r)
    cost = pooled + costs.fit[r, TREND_WEIGHT] * (trend - pooled)
    prior_plays = costs.fit[r, PRIOR_PLAYS]
    kept = prior_plays / (prior_plays + costs.plays[context.number, slot, arm])
    error = kept * costs.spending.errors[slot, r, arm]
    variance = error * error + kept * costs.fit[r, CONTEXT_VARIANCE] * pooled * pooled
    return kept * cost + (1 - kept) * own, math.sqrt(variance)


@kernel
def record(costs: CostModel, context: Context, x: int, y: int, u: Floats, v: Floats) -> None:
    for slot in range(2):
        arm = y if slot else x
        for r in range(len(u)):
            _learn(costs, context, slot, arm, r, v[r] if slot else u[r])
        costs.plays[context.number, slot, arm] += 1
    spending.record(costs.spending, x, y, u, v)


def record_earlier(costs: CostModel, earlier: WarmStart) -> None:
    """Start from costs that were seen before. Each counts in both slots."""
    spending.record_earlier(costs.spending, earlier)
    costs.trends[:, :, :, 0] = costs.spending.means.transpose(0, 2, 1)
    known = earlier.plays[:, 1] >= 0
    arms, contexts = earlier.plays[known].T
    for slot in range(2):
        np.add.at(costs.plays, (contexts, slot, arms), 1)
        np.add.at(costs.means, (contexts, slot, arms), earlier.costs[known])
    costs.means[:] /= np.maximum(costs.plays, 1)[..., None]


@kernel
def _trend(costs: CostModel, context: Context, slot: int, arm: int, r: int) -> float:
    total = 0.0
    for feature in range(len(context.features)):
        total += costs.trends[slot, arm, r, feature] * context.features[feature]
    return total


@kernel
def _learn(costs: CostModel, context: Context, slot: int, arm: int, r: int, cost: float) -> None:
    """Update the shrinkage weights, then a normalised least-mean-squares step on the trend."""
    fit, pooled = costs.fit, costs.spending.means[slot, r, arm]
    plays, plays_here = costs.spending.plays[slot, arm], costs.plays[context.number, slot, arm]
    own = costs.means[context.number, slot, arm, r]
    costs.means[context.number, slot, arm, r] += (cost - own) / (plays_here + 1)
    if plays == 0:
        costs.trends[slot, arm, r, 0] = cost
        return
    trend = _trend(costs, context, slot, arm, r)
    if plays_here > 0:
        expected = pooled + fit[r, TREND_WEIGHT] * (trend - pooled)
        fit[r, OWN_PRODUCTS] += (cost - expected) * (own - expected)
        fit[r, OWN_NOISE] += (cost - own) * (cost - own) * plays_here / (plays_here + 1)
        fit[r, OWN_SIZE] += pooled * pooled
        covariance = max(0.0, fit[r, OWN_PRODUCTS])
        fit[r, CONTEXT_VARIANCE] = min(1.0, covariance / (fit[r, OWN_SIZE] + TINY))
        fit[r, PRIOR_PLAYS] = (fit[r, OWN_NOISE] + TINY) / (covariance + TINY * TINY)
    fit[r, TREND_PRODUCTS] += (cost - pooled) * (trend - pooled)
    fit[r, TREND_SQUARES] += (trend - pooled) * (trend - pooled)
    slope = max(0.0, fit[r, TREND_PRODUCTS]) / (fit[r, TREND_SQUARES] + TINY)
    fit[r, TREND_WEIGHT] = min(1.0, slope)
    length = STEP_DECAY * plays
    for feature in range(len(context.features)):
        length += context.features[feature] * context.features[feature]
    for feature in range(len(context.features)):
        costs.trends[slot, arm, r, feature] += (cost - trend) * context.features[feature] / length
