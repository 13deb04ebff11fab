"""The early-stop linear program, small and quick enough to solve inside the duel loop.

It maximises the score of a mixture of pairs whose mass is at most 1 and whose cost is at most a
given rate of each resource. The revised simplex method never lists the K² pairs: at any prices,
the pair that gains most is the best arm of each slot. Playing nothing is feasible, so there is no
first phase, and a solution mixes at most d + 1 pairs.
"""

import math
from typing import NamedTuple

from numpy.random import Generator

from duelbudget.model.contract import kernel
from duelbudget.policies.kernels.state import allocate, floats, ints
from duelbudget.support.arrays import Floats, Ints

SLACK = -1
TOLERANCE = 1e-9
# A spent budget counts as this much of the dearest play, so that the mixture is never empty.
LEAST_RATE = 1e-12
# Only cycling could use these up, and every basis on the way is feasible.
PIVOTS_PER_ROW = 100


class Program(NamedTuple):
    """Fill in the first three, then call `solve`. Rows are the resources, then the mass."""

    scores: Floats = floats(2, "arms")
    costs: Floats = floats(2, "resources", "arms")
    rates: Floats = floats("resources")
    pairs: Ints = ints("rows", 2, fill=SLACK)  # the basis, with SLACK where a row holds no pair
    shares: Floats = floats("rows")
    prices: Floats = floats("rows")
    net: Floats = floats(2, "arms")  # the score less the priced cost
    units: Floats = floats("rows", fill=1)  # each slack's size, so that tolerances are relative
    inverse: Floats = floats("rows", "rows")
    column: Floats = floats("rows")
    direction: Floats = floats("rows")


def new_program(arms: int, resources: int) -> Program:
    return allocate(Program(), arms=arms, resources=resources, rows=resources + 1)


@kernel
def solve(program: Program) -> None:
    solve_over(program, True)


@kernel
def solve_over(program: Program, self_duels: bool) -> None:
    """Solve over all pairs, or over only those of two different arms."""
    _play_nothing(program)
    mass, column = len(program.rates), program.column
    for _ in range(PIVOTS_PER_ROW * (mass + 1)):
        x, y = _best_net(program, 0), _best_net(program, 1)
        if x == y and not self_duels:
            x, y = _best_with_another(program.net, x)
        gain = program.net[0, x] + program.net[1, y] - program.prices[mass]
        loosened = SLACK
        for row in range(mass + 1):
            if -program.prices[row] * program.units[row] > gain:
                loosened, gain = row, -program.prices[row] * program.units[row]
        if gain <= TOLERANCE:
            break
        if loosened == SLACK:
            for r in range(mass):
                column[r] = program.costs[0, r, x] + program.costs[1, r, y]
            column[mass] = 1.0
        else:
            x = y = SLACK
            for row in range(mass + 1):
                column[row] = program.units[row] if row == loosened else 0.0
        _pivot(program, x, y, gain)


@kernel
def played_mass(program: Program) -> float:
    """The share of the rounds that the solution plays; below 1 if it stops early."""
    mass = 0.0
    for row in range(len(program.shares)):
        if program.pairs[row, 0] != SLACK:
            mass += program.shares[row]
    return mass


@kernel
def draw_pair(program: Program, rng: Generator) -> tuple[int, int]:
    """A pair from the solution, or the first arm twice if no pair has a positive score."""
    point = rng.random() * played_mass(program)
    x = y = 0
    for row in range(len(program.shares)):
        if program.pairs[row, 0] != SLACK and point >= 0:
            x, y = program.pairs[row, 0], program.pairs[row, 1]
            point -= program.shares[row]
    return x, y


@kernel
def _play_nothing(program: Program) -> None:
    """The first basis: every slack, and no pair."""
    mass = len(program.rates)
    for r in range(mass):
        max_cost = 0.0
        for arm in range(program.scores.shape[1]):
            max_cost = max(max_cost, program.costs[0, r, arm] + program.costs[1, r, arm])
        program.units[r] = max_cost if max_cost > 1e-200 else 1.0
        # No pair costs more than two units, so any larger rate is as good as three.
        program.shares[r] = max(min(program.rates[r] / program.units[r], 3.0), LEAST_RATE)
    program.shares[mass] = 1.0
    for row in range(mass + 1):
        program.pairs[row, 0] = program.pairs[row, 1] = SLACK
        program.prices[row] = 0.0
        for other in range(mass + 1):
            program.inverse[row, other] = 0.0
        program.inverse[row, row] = 1 / program.units[row]


@kernel
def _best_net(program: Program, slot: int) -> int:
    """Pricing: fill in the slot's net scores at the current prices, and return the best arm."""
    best, most = 0, -math.inf
    for arm in range(program.scores.shape[1]):
        net = program.scores[slot, arm]
        for r in range(len(program.rates)):
            net -= program.prices[r] * program.costs[slot, r, arm]
        program.net[slot, arm] = net
        if net > most:
            best, most = arm, net
    return best


@kernel
def _best_with_another(net: Floats, best: int) -> tuple[int, int]:
    """The best pair of different arms, where one arm is the best in both slots."""
    x, y, most = best, best, -math.inf
    for arm in range(net.shape[1]):
        if arm != best and net[0, best] + net[1, arm] > most:
            x, y, most = best, arm, net[0, best] + net[1, arm]
        if arm != best and net[0, arm] + net[1, best] > most:
            x, y, most = arm, best, net[0, arm] + net[1, best]
    return x, y


@kernel
def _pivot(program: Program, x: int, y: int, gain: float) -> None:
    """Bring `column` into the basis. One unit of it adds `gain` to the objective."""
    rows, inverse, direction = len(program.shares), program.inverse, program.direction
    leaving, step = SLACK, math.inf
    for row in range(rows):
        along = 0.0
        for other in range(rows):
            along += inverse[row, other] * program.column[other]
        direction[row] = along
        if along > TOLERANCE and program.shares[row] < step * along:
            leaving, step = row, program.shares[row] / along
    if leaving == SLACK:
        return  # the program is bounded, so the gain was rounding error
    for other in range(rows):
        inverse[leaving, other] /= direction[leaving]
        program.prices[other] += gain * inverse[leaving, other]
    for row in range(rows):
        if row != leaving:
            program.shares[row] = max(0.0, program.shares[row] - step * direction[row])
            for other in range(rows):
                inverse[row, other] -= direction[row] * inverse[leaving, other]
    program.shares[leaving] = step
    program.pairs[leaving, 0], program.pairs[leaving, 1] = x, y
