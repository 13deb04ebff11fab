"""ECW-RMED: Komiyama, Honda and Nakagawa, ICML 2016, Algorithm 1.

Efficient Copeland Winners Relative Minimum Empirical Divergence is blind to costs. It loops over
an empirical Copeland winner against itself, and the pairs that would bring the evidence for that
winner up to ln t with the least regret. Without a budget its regret is O(log T).

Our readings: line 4 comes before every round, as the paper's text has it, and line 15 also admits
an arm against itself. Pairs go in arm order, ties go to the first arm, and ln t is at least ln 3.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from pydantic import Field

from duelbudget.model.contract import Setting, kernel
from duelbudget.policies.kernels.leads import kl_from_half
from duelbudget.policies.kernels.state import allocate, flags, floats, ints
from duelbudget.support.arrays import Flags, Floats, Ints
from duelbudget.support.schema import Real, Section

AIM = "copeland"
TAKES_DELAY = False  # each pair follows from the outcome of the last


class Parameters(Section):
    alpha: Real = Field(3.0, gt=0)
    beta: Real = Field(0.01, ge=0)


class State(NamedTuple):
    alpha: float
    beta: float
    due: Floats  # for i ≥ j, the number of the pair's loop, L_R's or L_N's; or infinity
    by_evidence: Ints  # each arm's rivals, as last sorted
    by_cost: Ints
    wins: Floats = floats("arms", "arms")
    beats: Flags = flags("arms", "arms")
    losses: Ints = ints("arms")  # L̂
    kl: Floats = floats("arms", "arms")  # KL(win rate, 1/2)
    evidence: Floats = floats("arms", "arms")  # N · KL
    quota: Floats = floats("arms", "arms")  # q* · KL, by the pair's winner and loser
    pair: Ints = ints(2, fill=(1, 0))  # the next to play
    forced: Flags = flags(1, fill=True)  # whether line 4 chose it
    rounds: Ints = ints(1)
    settled_until: Floats = floats(1)  # before this round, every loop is one arm against itself
    costs: Floats = floats("arms")


def nanoseconds(arms: int, resources: int) -> float:
    return 20 + arms * arms


def start(setting: Setting, parameters: Parameters) -> State:
    arms = setting.arms
    due, order = np.where(np.tri(arms, k=-1), 0.0, math.inf), np.tile(np.arange(arms), (arms, 1))
    return allocate(State(parameters.alpha, parameters.beta, due, order, order.copy()), arms=arms)


@kernel
def select(state: State, rng: Generator) -> tuple[int, int]:
    return state.pair[0], state.pair[1]


@kernel
def update(state: State, x: int, y: int, won: bool, u: Floats, v: Floats) -> None:
    state.rounds[0] += 1
    if x != y:
        _record(state, x if won else y, y if won else x)
    elif state.rounds[0] + 1 < state.settled_until[0]:
        return
    _choose_pair(state, 0.0 if state.forced[0] else _plan(state))


@kernel
def _record(state: State, i: int, j: int) -> None:
    state.wins[i, j] += 1
    duels = state.wins[i, j] + state.wins[j, i]
    kl = kl_from_half(max(state.wins[i, j], state.wins[j, i]) / duels)
    for a, b in ((i, j), (j, i)):
        state.losses[b] -= state.beats[a, b]
        state.beats[a, b] = state.wins[a, b] > state.wins[b, a]
        state.losses[b] += state.beats[a, b]
        state.kl[a, b], state.evidence[a, b] = kl, duels * kl
        _sort(state.by_evidence[a], state.evidence[a])


@kernel
def _choose_pair(state: State, plan_lasts: float) -> None:
    """Line 4, or else the first pair of the earliest loop."""
    log_t = math.log(max(state.rounds[0] + 1, 3))
    enough, near = state.alpha * math.sqrt(log_t), state.beta / math.log(log_t)
    earliest, rarest, queued = math.inf, math.inf, 0
    state.settled_until[0] = 0.0
    for i in range(len(state.losses)):
        for j in range(i + 1):
            duels = state.wins[i, j] + state.wins[j, i] if j < i else math.inf
            forced = duels < enough or (j < i and abs(state.wins[i, j] / duels - 0.5) < near)
            if forced or state.due[i, j] < earliest:
                state.pair[0], state.pair[1], state.forced[0] = i, j, forced
                earliest = state.due[i, j]
            if forced:
                return
            rarest, queued = min(rarest, duels), queued + (state.due[i, j] < math.inf)
    if queued == 1:  # e^(7²) is beyond any horizon
        state.settled_until[0] = math.exp(min(plan_lasts, min(rarest / state.alpha, 7.0) ** 2))


@kernel
def _plan(state: State) -> float:
    """Lines 7 to 15. Return the ln t up to which, with no new duel, they would add no more."""
    arms, due, log_t = len(state.losses), state.due, math.log(max(state.rounds[0], 3))
    next_loop = due[state.pair[0], state.pair[1]] + 1
    due[state.pair[0], state.pair[1]] = math.inf
    fewest, second, most = arms, arms, 0.0
    for i in range(arms):
        fewest, second = min(fewest, state.losses[i]), min(second, max(fewest, state.losses[i]))
        most = max(most, state.evidence[i, state.by_evidence[i, arms - 1]])
    winner, least = 0, math.inf
    for i in range(arms):
        if state.losses[i] == fewest:
            evidence = _evidence(state, i, second) if most <= log_t else 0.0
            if evidence >= log_t:  # test (3), whose set also limits each pair's N · KL to ln t
                due[i, i] = min(due[i, i], next_loop)
                return evidence
            regret = solve(state, i)
            if regret < least:
                winner, least = i, regret
    if second == fewest:  # there are several winners, and `quota` is the last one's
        solve(state, winner)
    due[winner, winner], lasts = min(due[winner, winner], next_loop), most
    for i in range(arms):
        for j in range(arms):
            if state.quota[i, j]:
                lasts = min(lasts, state.evidence[i, j] / state.quota[i, j])
                if state.evidence[i, j] < state.quota[i, j] * log_t:
                    due[max(i, j), min(i, j)] = min(due[max(i, j), min(i, j)], next_loop)
    return lasts


@kernel
def _evidence(state: State, winner: int, second: int) -> float:
    """The least Σ N · KL over the sets of pairs in (2), whose reversal puts a rival ahead."""
    least, fewest, beats = math.inf, state.losses[winner], state.beats
    for rival in range(len(state.losses)):
        if rival == winner:
            continue
        for limit in range(max(0, fewest - 1), second + 1):  # the paper's l
            # The winner is to lose more than `limit` pairs, and the rival at most that many.
            more, fewer = limit + 1 - fewest, state.losses[rival] - limit
            for mutual in range(1 + (beats[winner, rival] and more > 0)):
                total = mutual * state.evidence[winner, rival]
                total += _weakest(state, winner, beats[winner], rival, more - mutual)
                total += _weakest(state, rival, beats[:, rival], winner, fewer - mutual)
                least = min(least, total)
    return least


@kernel
def _weakest(state: State, arm: int, among: Flags, but: int, count: int) -> float:
    """The sum of the arm's `count` smallest N · KL, which is infinite if it has too few."""
    total = 0.0
    for j in state.by_evidence[arm]:
        if count > 0 and among[j] and j != but:
            total, count = total + state.evidence[arm, j], count - 1
    return total if count <= 0 else math.inf


@kernel
def solve(state: State, winner: int) -> float:
    """Fill in `quota` under (4) and (5) by Theorem 5, and return its regret C^E*."""
    arms, losses, costs = len(state.losses), state.losses, state.costs
    regret = 0.0
    state.quota[:] = 0.0
    for rival in range(arms):
        if state.beats[winner, rival]:
            state.quota[winner, rival] = 1.0
            regret += (losses[rival] - losses[winner]) / state.kl[winner, rival]
        k = losses[winner] - 1 - state.beats[winner, rival]
        if rival == winner or k < 0:
            continue
        for j in range(arms):
            excess = losses[j] + losses[rival] - 2 * losses[winner]
            costs[j] = excess / state.kl[j, rival] if state.beats[j, rival] else math.inf
        costs[winner] = math.inf
        order = state.by_cost[rival]
        _sort(order, costs)
        total, least, best = 0.0, math.inf, 0
        for h in range(1, arms):
            total += costs[order[h - 1]]
            if h > k and total / (h - k) < least:
                least, best = total / (h - k), h
        for j in order[:best]:
            state.quota[j, rival] = 1 / (best - k)
        regret += least
    return regret / (2 * (arms - 1))


@kernel
def _sort(order: Ints, keys: Floats) -> None:
    """Insertion sort, which allocates nothing and is linear on the last round's order."""
    for end in range(1, len(order)):
        arm, place = order[end], end
        while place and (keys[order[place - 1]], order[place - 1]) > (keys[arm], arm):
            order[place] = order[place - 1]
            place -= 1
        order[place] = arm
