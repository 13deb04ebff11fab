"""A Bayesian change detector (Shiryaev's): the posterior odds that an arm's strength has jumped.

Each arm has odds for each of a few new strengths, its levels. Time adds the prior chance of a jump,
and a duel multiplies the odds by that level's likelihood ratio against the Kalman filters. A jump
keeps the arm's residuals, so a win that a cycle explains is no evidence of one.
"""

import math
from typing import NamedTuple

import numpy as np

from duelbudget.model.contract import kernel
from duelbudget.policies.kernels.draws import NO_ARM
from duelbudget.policies.kernels.filters import Filters, Scores, drift, likelihood
from duelbudget.policies.kernels.spending import Spending
from duelbudget.policies.kernels.state import floats, ints
from duelbudget.support.arrays import Floats, Ints

LEVELS, LEVEL_SD = np.linspace(-3, 3, 7), 1.5
# A power is exp(strength), so that P[i, j] = power_i / (power_i + power_j).
POWERS, DENSITY = np.exp(LEVELS), np.exp(-((LEVELS / LEVEL_SD) ** 2) / 2)
PRIOR = DENSITY / DENSITY.sum()
# Further jumps expected over the horizon for each alarm, and for each whole memory that is lost.
JUMPS_PER_ALARM, JUMPS_PER_MEMORY = 3.0, 1.5
COST_JUMPS = 0.2  # falls to the lowest cost, for each jump of strength
LEAST_LOSS = 0.04  # even a probe of an equal arm upsets the plan's spending


class Jumps(NamedTuple):
    horizon: int
    first_jumps: float  # expected over the horizon before any duel, among all arms
    alarms: Ints = ints(1)
    last_played: Ints = ints("arms")  # a round
    arm_power: Floats = floats("arms", fill=1)  # as the filters have it
    odds: Floats = floats("arms", len(LEVELS))
    level_score: Floats = floats(len(LEVELS))  # of an arm that jumped to each level


@kernel
def hazard(jumps: Jumps, filters: Filters) -> float:
    """The chance that a given arm jumps in a given round. Alarms and drift both raise it."""
    expected = jumps.first_jumps + JUMPS_PER_ALARM * jumps.alarms[0]
    rate = expected / jumps.horizon + JUMPS_PER_MEMORY * drift(filters)[1]
    return float(rate / len(jumps.odds))


@kernel
def age(jumps: Jumps, filters: Filters, kept: float, chance: float) -> None:
    """odds ← kept · odds + chance · prior, and the arms' powers are read from the filters."""
    for arm in range(len(jumps.odds)):
        strength = 0.0
        for f in range(len(filters.weights)):
            strength += filters.weights[f] * filters.strength[f, arm]
        jumps.arm_power[arm] = math.exp(strength)
        for level in range(len(LEVELS)):
            jumps.odds[arm, level] = kept * jumps.odds[arm, level] + chance * PRIOR[level]


@kernel
def observe(jumps: Jumps, arm: int, won: float, expected: float) -> float:
    """Multiply the arm's odds by the duel's likelihood ratios, and return their sum.

    `expected` is the chance of winning that the filters gave the arm.
    """
    total, unmoved = 0.0, likelihood(expected, won)
    for level in range(len(LEVELS)):
        lifted = expected * POWERS[level]
        chance = lifted / (lifted + (1 - expected) * jumps.arm_power[arm])
        jumps.odds[arm, level] *= likelihood(chance, won) / unmoved
        total += jumps.odds[arm, level]
    return total


@kernel
def choose_probe(
    jumps: Jumps, rate: float, scores: Scores, totals: Spending, net: Floats, future: float
) -> int:
    """The idle arm that is most due a duel, in case it has become better or cheaper; or NO_ARM.

    At the hazard `rate`, the expected loss from unseen changes grows by g in each idle round. If a
    probe loses l, the sum of both losses is least when it comes as that loss reaches about √(g l).
    """
    _score_levels(jumps, scores)
    best, least_cost = -math.inf, math.inf
    for arm in range(len(net)):
        best, least_cost = max(best, net[arm]), min(least_cost, scores.mean[arm] - net[arm])
    chosen, most = NO_ARM, 1.0
    for arm in range(len(net)):
        growth = COST_JUMPS * rate * max(0.0, scores.mean[arm] - least_cost - best)
        expected_loss = growth * (totals.rounds[0] - jumps.last_played[arm])
        for level in range(len(LEVELS)):
            gain = max(0.0, jumps.level_score[level] - scores.mean[arm] + net[arm] - best)
            expected_loss += jumps.odds[arm, level] * gain
            growth += rate * PRIOR[level] * gain
        # Pending duels will soon show what a probe would.
        expected_loss /= 1 + totals.pending[0, arm] + totals.pending[1, arm]
        probe_loss = best - net[arm] + LEAST_LOSS
        if net[arm] < best and growth > 0 and expected_loss * future > probe_loss:
            urgency = expected_loss / math.sqrt(growth * probe_loss)
            if urgency > most:
                chosen, most = arm, urgency
    return chosen


@kernel
def _score_levels(jumps: Jumps, scores: Scores) -> None:
    """The score that an arm would have after a jump to each level."""
    for level in range(len(LEVELS)):
        power, score = POWERS[level], 0.5
        for rival in range(len(scores.mean)):
            chance = power / (power + jumps.arm_power[rival])
            score += scores.rival_weight[rival] * (chance - 0.5)
        jumps.level_score[level] = score
