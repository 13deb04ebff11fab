"""Double Thompson Sampling: Wu and Liu, NeurIPS 2016, Algorithm 1.

It seeks the Copeland winner, which is the Condorcet winner where there is one, and is blind to
costs. Without a budget its regret is O(K² log T). For the first arm we draw only whether each
posterior sample is above 1/2, and only where it matters. The pair's distribution is the paper's.

With `plus` it is D-TS+, which breaks ties for the first arm as its authors' code does.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from duelbudget.model.contract import Setting, kernel
from duelbudget.model.pending import WarmStart
from duelbudget.policies.kernels import leads
from duelbudget.policies.kernels.draws import best_arm
from duelbudget.policies.kernels.leads import Tally, kl_from_half
from duelbudget.policies.kernels.state import allocate, flags, floats, ints
from duelbudget.support.arrays import Flags, Floats, Ints

AIM = "copeland"


class Parameters(leads.Confidence):
    plus: bool = False


class State(NamedTuple):
    plus: bool
    tally: Tally
    above_half: Floats = floats("arms", "arms", fill=0.5)  # the chance that P[i, j] > 1/2
    density: Floats = floats("arms", "arms", fill=0.25)  # its step: 1 / (2^(a + b) B(a, b))
    candidate: Flags = flags("arms")
    values: Floats = floats("arms")
    theta: Floats = floats("arms", "arms")  # D-TS+: a sample of the candidates' P[i, j], for i > j
    scores: Ints = ints("arms")  # D-TS+: the Copeland scores of that sample


def nanoseconds(arms: int, resources: int) -> float:
    return 60 * arms + 3 * arms * arms


def start(setting: Setting, parameters: Parameters) -> State:
    return allocate(State(parameters.plus, Tally(parameters.alpha)), arms=setting.arms)


@kernel
def select(state: State, rng: Generator) -> tuple[int, int]:
    level, wins = leads.level(state.tally), state.tally.wins
    x = _first_arm(state, level, rng)
    for i in range(len(state.values)):
        if i == x:
            state.values[i] = 0.5
        elif state.tally.defeat[x, i] > level:
            state.values[i] = -1.0  # i is known to beat x, so there is nothing to learn
        else:
            state.values[i] = rng.beta(wins[i, x] + 1, wins[x, i] + 1)
    return x, best_arm(state.values, rng)


@kernel
def _first_arm(state: State, level: float, rng: Generator) -> int:
    """Among the arms that may still beat the most others, the one that does so in a sample."""
    arms, values, candidate = len(state.values), state.values, state.candidate
    fewest, candidates = float(arms), 0
    for i in range(arms):
        defeats = 0
        for j in range(arms):
            defeats += state.tally.defeat[i, j] > level
        values[i] = defeats
        fewest = min(fewest, defeats)
    for i in range(arms):
        candidate[i] = values[i] == fewest
        candidates += candidate[i]
        values[i] = 0.0 if candidate[i] else -math.inf
    if candidates > 1 and state.plus:
        _rank_by_regret(state, rng)
    elif candidates > 1:
        for i in range(arms):
            for j in range(i):
                if candidate[i] or candidate[j]:
                    above = rng.random() < state.above_half[i, j]
                    values[i] += above
                    values[j] += not above
    return best_arm(values, rng)


@kernel
def _rank_by_regret(state: State, rng: Generator) -> None:
    """Value each candidate that ties for a sample's best score at −Σⱼ rᵢⱼ / KL(θᵢⱼ, 1/2)."""
    arms, candidate, theta, scores = len(state.values), state.candidate, state.theta, state.scores
    scores[:] = 0
    for i in range(arms):
        for j in range(i):
            if candidate[i] or candidate[j]:
                theta[i, j] = rng.beta(state.tally.wins[i, j] + 1, state.tally.wins[j, i] + 1)
                scores[i if theta[i, j] > 0.5 else j] += 1
            else:
                scores[i if rng.random() < state.above_half[i, j] else j] += 1
    best, tied = 0, 0
    for i in range(arms):
        best = max(best, scores[i] * candidate[i])
    for i in range(arms):
        candidate[i] &= scores[i] == best
        tied += candidate[i]
    for i in range(arms):
        state.values[i] = 0.0 if candidate[i] else -math.inf
        if candidate[i] and tied > 1:
            for j in range(arms):
                sample = theta[max(i, j), min(i, j)]
                if scores[j] != best and sample != 0.5:
                    state.values[i] -= (best - scores[j]) / kl_from_half(sample)


@kernel
def update(state: State, x: int, y: int, won: bool, u: Floats, v: Floats) -> None:
    if x != y:
        i, j = (x, y) if won else (y, x)
        # The recurrence of the incomplete beta function, as Beta(a, b) becomes Beta(a + 1, b).
        a, b = state.tally.wins[i, j] + 1, state.tally.wins[j, i] + 1
        state.above_half[i, j] += state.density[i, j] / a
        state.above_half[j, i] = 1 - state.above_half[i, j]
        state.density[i, j] *= (a + b) / (2 * a)
        state.density[j, i] = state.density[i, j]
    leads.record(state.tally, x, y, won)


def warm_start(state: State, earlier: WarmStart) -> None:
    from scipy.special import betainc, betaln

    leads.record_earlier(state.tally, earlier)
    a, b = state.tally.wins + 1, state.tally.wins.T + 1
    state.above_half[:] = betainc(b, a, 0.5)
    state.density[:] = np.exp(-(a + b) * math.log(2) - betaln(a, b))
