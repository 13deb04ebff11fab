"""What the three forms of RMED share: Komiyama, Honda, Kashima and Nakagawa, COLT 2015.

Where the paper leaves the order open, loops run in arm order and ties go to the first arm.
"""

import math
from typing import NamedTuple

import numpy as np
from pydantic import Field

from duelbudget.model.contract import kernel
from duelbudget.policies.kernels.state import allocate, flags, floats, ints
from duelbudget.support.arrays import Flags, Floats, Ints
from duelbudget.support.schema import Real, Section


class Slack(Section):
    f_of_k: Real | None = Field(None, ge=0)  # by default 0.3 K^1.01, as in the paper's experiments


class Exploration(Slack):
    alpha: Real = Field(3.0, gt=0, le=1e6)  # both forms of RMED2 give each pair α ln ln t duels


class Rmed(NamedTuple):
    f_of_k: float
    initial_rounds: int
    toughest: Ints  # by arm: the rival against which it has the lowest win rate
    wins: Floats = floats("arms", "arms")
    win_rate: Floats = floats("arms", "arms", fill=0.5)
    pair_kl: Floats = floats("arms", "arms")  # N · KL(win rate, 1/2) where i trails j; elsewhere 0
    divergence: Floats = floats("arms")  # I, the row sums of `pair_kl`
    remaining: Flags = flags("arms", fill=True)  # L_R
    next_loop: Flags = flags("arms")  # L_N
    rounds: Ints = ints(1)
    initial_pair: Ints = ints(2, fill=(1, 0))  # the next pair of the first phase
    current: Ints = ints(1)  # l(t)
    leader: Ints = ints(1)  # i*(t)
    alone_until: Floats = floats(1)  # before this round, every loop holds only the leader


def new_rmed(arms: int, slack: Slack, sweeps: int = 1) -> Rmed:
    """The first phase goes through the pairs `sweeps` times, which is the paper's L."""
    f_of_k = 0.3 * math.pow(arms, 1.01) if slack.f_of_k is None else slack.f_of_k
    toughest = (np.arange(arms) == 0).astype(np.int64)
    return allocate(Rmed(f_of_k, sweeps * math.comb(arms, 2), toughest), arms=arms)


@kernel
def duels(state: Rmed, i: int, j: int) -> float:
    return float(state.wins[i, j] + state.wins[j, i])


@kernel
def is_opponent(state: Rmed, x: int, j: int) -> bool:
    return j != x and state.win_rate[x, j] <= 0.5


@kernel
def first_opponent(state: Rmed, x: int) -> int:
    """Algorithm 2: the leader, unless x beats it and trails another arm."""
    leader, toughest = state.leader[0], state.toughest[x]
    if is_opponent(state, x, leader) or not is_opponent(state, x, toughest):
        return int(leader)
    return int(toughest)


@kernel
def cheapest_eliminator(state: Rmed, x: int) -> int:
    """Equation 6: the arm that rules x out for the least regret, or the leader if none beats x."""
    leader = state.leader[0]
    best, least = leader, math.inf
    if state.divergence[x] > 0:
        for j in range(len(state.divergence)):
            if state.pair_kl[x, j] > 0:
                gaps = state.win_rate[leader, x] + state.win_rate[leader, j] - 1
                regret = gaps * duels(state, x, j) / state.pair_kl[x, j]
                if regret < least:
                    best, least = j, regret
    return int(best)


@kernel
def second_opponent(state: Rmed, x: int, eliminator: int, t: int) -> int:
    """Algorithm 3: the eliminator, while x has met the leader 1/ln ln t times as often."""
    if is_opponent(state, x, eliminator):
        allowed = duels(state, x, state.leader[0]) * math.log(math.log(t))
        if duels(state, x, eliminator) <= allowed:
            return eliminator
    return first_opponent(state, x)


@kernel
def record(state: Rmed, x: int, y: int, won: bool) -> None:
    state.rounds[0] += 1
    if x != y:
        state.wins[x if won else y, y if won else x] += 1
        _revise(state, x, y)
        _revise(state, y, x)
        leader = 0  # `argmin` would slow a run by a twentieth
        for i in range(len(state.divergence)):
            if state.divergence[i] < state.divergence[leader]:
                leader = i
        state.leader[0] = leader
        state.alone_until[0] = 0.0


@kernel
def _revise(state: Rmed, i: int, j: int) -> None:
    wins, losses = state.wins[i, j], state.wins[j, i]
    rate = state.win_rate[i, j] = wins / (wins + losses)
    pair_kl = 0.0
    if wins < losses:
        pair_kl = losses * math.log(2 * (1 - rate)) + (wins * math.log(2 * rate) if wins else 0.0)
    state.pair_kl[i, j] = pair_kl
    total, lowest = 0.0, math.inf  # summed afresh, so that an unbeaten arm has exactly 0
    for rival in range(len(state.divergence)):
        total += state.pair_kl[i, rival]
        if rival != i and state.win_rate[i, rival] < lowest:
            state.toughest[i], lowest = rival, state.win_rate[i, rival]
    state.divergence[i] = total


@kernel
def advance(state: Rmed) -> bool:
    """Algorithm 1: go on to the next pair or arm. Return whether a loop is about to begin."""
    pair = state.initial_pair
    if state.rounds[0] > state.initial_rounds:
        return state.rounds[0] < state.alone_until[0] or _advance_loop(state)
    if pair[1] + 1 < pair[0]:
        pair[1] += 1
    else:
        pair[0], pair[1] = pair[0] % (len(state.divergence) - 1) + 1, 0
    return bool(state.rounds[0] == state.initial_rounds)


@kernel
def _advance_loop(state: Rmed) -> bool:
    arms, remaining, next_loop = len(state.divergence), state.remaining, state.next_loop
    remaining[state.current[0]] = False
    least = state.divergence[state.leader[0]]
    limit = least + math.log(state.rounds[0]) + state.f_of_k
    following = arms
    for i in range(arms - 1, -1, -1):
        if remaining[i]:
            following = i
        elif state.divergence[i] <= limit:
            next_loop[i] = True
    if following < arms:
        state.current[0] = following
        return False
    size, nearest = 0, math.inf
    for i in range(arms - 1, -1, -1):  # the leader always qualifies, so the loop is never empty
        remaining[i], next_loop[i] = next_loop[i], False
        if remaining[i]:
            state.current[0], size = i, size + 1
        else:
            nearest = min(nearest, state.divergence[i])
    if size == 1:  # a little early, so that rounding cannot make it late
        state.alone_until[0] = math.exp(min(nearest - least - state.f_of_k, 100.0) - 1e-6)
    return True
