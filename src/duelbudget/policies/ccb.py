"""Copeland Confidence Bound: Zoghi, Karnin, Whiteson and de Rijke, NeurIPS 2015, Algorithm 1.

It seeks a Copeland winner and is blind to costs. Without a budget, and with α above 1/2, its
regret is O(K² + (C + L) K log T), for C winners that each lose to L arms. Its hypotheses depend
only on which bounds exclude 1/2, so we revise them when that changes, and other rounds cost O(K).

Where no arm on the candidate's shortlist is in doubt, its opponent comes from all arms.
"""

import math
from typing import NamedTuple

from numpy.random import Generator

from duelbudget.model.contract import Setting, kernel
from duelbudget.model.pending import WarmStart
from duelbudget.policies.kernels import leads
from duelbudget.policies.kernels.draws import any_arm, best_arm
from duelbudget.policies.kernels.leads import Tally
from duelbudget.policies.kernels.state import allocate, flags, floats, ints
from duelbudget.support.arrays import Flags, Floats, Ints

AIM = "copeland"
STALE = -1.0
Parameters = leads.Confidence


class State(NamedTuple):
    tally: Tally
    upper: Ints = ints("arms")  # the bounds on each arm's Copeland score
    lower: Ints = ints("arms")
    may_win: Flags = flags("arms", fill=True)  # B
    shortlist: Flags = flags("arms", "arms")  # row i is B^i, those that are thought to beat i
    doubtful: Ints = ints("pairs")  # the shortlists' pairs whose bounds contain 1/2, as i K + j
    doubtful_count: Ints = ints(1)
    valid_until: Floats = floats(1, fill=STALE)  # the α ln t from which those six must be revised
    values: Floats = floats("arms")


def nanoseconds(arms: int, resources: int) -> float:
    return 20 + 12 * arms


def start(setting: Setting, parameters: Parameters) -> State:
    return allocate(State(Tally(parameters.alpha)), arms=setting.arms, pairs=setting.arms**2)


@kernel
def select(state: State, rng: Generator) -> tuple[int, int]:
    arms, level = len(state.values), leads.level(state.tally)
    if level >= state.valid_until[0]:
        _bound_scores(state, level)
        _revise_hypotheses(state, level, rng)
        _list_doubtful(state, level)
    if state.doubtful_count[0] and rng.random() < 1 / 4:
        return divmod(int(state.doubtful[any_arm(state.doubtful_count[0], rng)]), arms)
    bonus = 0.5 if rng.random() < 2 / 3 else 0.0  # narrows the best upper scores to those in B
    for i in range(arms):
        state.values[i] = state.upper[i] + bonus * state.may_win[i]
    x = best_arm(state.values, rng)
    return x, _opponent(state, x, level, rng)


@kernel
def _bound_scores(state: State, level: float) -> None:
    arms, defeat = len(state.values), state.tally.defeat
    state.upper[:], state.lower[:], state.valid_until[0] = arms - 1, 0, math.inf
    for i in range(arms):
        for j in range(arms):
            if defeat[i, j] > level:
                state.lower[j] += 1
                state.upper[i] -= 1
                state.valid_until[0] = min(state.valid_until[0], defeat[i, j])


@kernel
def _revise_hypotheses(state: State, level: float, rng: Generator) -> None:
    arms, upper, lower, defeat = len(state.values), state.upper, state.lower, state.tally.defeat
    best_upper = best_lower = 0
    for i in range(arms):  # A: reset disproven hypotheses
        best_upper, best_lower = max(best_upper, upper[i]), max(best_lower, lower[i])
        for j in range(arms):
            if state.shortlist[i, j] and defeat[j, i] > level:
                state.may_win[:], state.shortlist[:] = True, False
    left = 0
    for i in range(arms):  # B: remove arms that cannot win. Until then a shortlist is empty.
        if state.may_win[i] and upper[i] < best_lower:
            state.may_win[i] = False
            for j in range(arms):
                state.shortlist[i, j] = defeat[i, j] > level
        left += state.may_win[i]
    if left == 0:
        state.may_win[:], state.shortlist[:], state.valid_until[0] = True, False, STALE
    if best_lower == best_upper:  # C: add Copeland winners, which lose to L_C arms
        for i in range(arms):
            if lower[i] == best_upper:
                state.may_win[i], state.shortlist[i] = True, False
            _keep(state.shortlist[i], arms - best_upper, rng)


@kernel
def _keep(shortlist: Flags, wanted: int, rng: Generator) -> None:
    """Keep `wanted` members at random, which is L_C + 1, or none if there are fewer."""
    members = 0
    for j in range(len(shortlist)):
        members += shortlist[j]
    for j in range(len(shortlist)):
        if shortlist[j] and members != wanted:
            shortlist[j] = wanted < members and rng.random() * members < wanted
            members, wanted = members - 1, wanted - shortlist[j]


@kernel
def _list_doubtful(state: State, level: float) -> None:
    arms, count = len(state.values), 0
    for i in range(arms):
        for j in range(arms):
            if state.shortlist[i, j] and state.tally.defeat[i, j] <= level:
                state.doubtful[count] = i * arms + j
                count += 1
    state.doubtful_count[0] = count


@kernel
def _opponent(state: State, x: int, level: float, rng: Generator) -> int:
    """The arm with the highest upper bound against x, of those whose bounds contain 1/2."""
    if state.lower[x] == state.upper[x]:
        return x
    arms, wins, defeat, shortlisted = len(state.values), state.tally.wins, state.tally.defeat, False
    for j in range(arms):
        duels = wins[j, x] + wins[x, j]
        if j == x or max(defeat[x, j], defeat[j, x]) > level:
            state.values[j] = -1.0
        else:  # as in RUCB, x/0 is 1, in the mean and in the radius
            state.values[j] = wins[j, x] / duels + math.sqrt(level / duels) if duels else 2.0
            shortlisted |= state.shortlist[x, j]
    if shortlisted and rng.random() < 1 / 2:
        for j in range(arms):
            if not state.shortlist[x, j]:
                state.values[j] = -1.0
    return best_arm(state.values, rng)


@kernel
def update(state: State, x: int, y: int, won: bool, u: Floats, v: Floats) -> None:
    defeat, level = state.tally.defeat, leads.level(state.tally)
    before = max(defeat[x, y], defeat[y, x])
    leads.record(state.tally, x, y, won)
    if x != y and (before >= state.valid_until[0] or max(defeat[x, y], defeat[y, x]) > level):
        state.valid_until[0] = STALE


def warm_start(state: State, earlier: WarmStart) -> None:
    leads.record_earlier(state.tally, earlier)
