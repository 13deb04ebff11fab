"""The environment: each round's context or phase, and who wins its duel.

A plain problem is the case of one situation.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from duelbudget.model.contract import kernel
from duelbudget.model.problem import Problem
from duelbudget.support.arrays import Floats, compact_floats


class Environment(NamedTuple):
    in_order: bool  # phases, and not contexts
    ends: Floats  # of each phase in rounds, or of each context's interval of [0, 1)
    matrices: Floats
    features: Floats  # by context. Phases are shown as one context with none
    ties: float
    first_side_odds: float


def new_environment(problem: Problem) -> Environment:
    situations, ends, features = problem.situations, problem.weights.cumsum(), np.zeros((1, 0))
    if situations and situations.in_order:
        ends = situations.phase_ends(problem.horizon)
    elif situations:
        features = compact_floats(situations.features)
    matrices, odds = compact_floats(problem.preferences.matrices), math.exp(problem.first_side_bias)
    return Environment(problem.has_phases, ends, matrices, features, float(problem.ties), odds)


@kernel
def draw_situation(environment: Environment, rounds: int, rng: Generator) -> int:
    """The context or phase of the round that follows this many duels."""
    ends = environment.ends
    if len(ends) == 1:
        return 0
    if environment.in_order:
        phase = _bisect(ends, float(rounds))
        if ends[phase] >= rounds + 1:
            return phase
    # A round that straddles two phases falls to each by its share, so the weights hold exactly.
    return _bisect(ends, rounds * environment.in_order + rng.random())


@kernel
def _bisect(ends: Floats, point: float) -> int:
    """The first interval that ends after `point`, or the last one."""
    low, high = 0, len(ends) - 1
    while low < high:
        middle = (low + high) // 2
        if point < ends[middle]:
            high = middle
        else:
            low = middle + 1
    return low


@kernel
def verdict(environment: Environment, chance: float, rng: Generator) -> tuple[float, bool]:
    """The first side's share of the win, and whether it won if a fair coin decides a tie.

    Ties take as much from one side as from the other, so the mean share stays `chance`. A lopsided
    pair therefore ties at most 2 min(p, 1 − p) of the time.
    """
    if environment.first_side_odds != 1:
        favoured = chance * environment.first_side_odds
        chance = favoured / (favoured + 1 - chance)
    point, ties = rng.random(), environment.ties
    x_won = bool(point < chance)
    if ties > 0 and abs(point - chance) < min(ties / 2, chance, 1 - chance):
        return 0.5, x_won
    return 1.0 * x_won, x_won
