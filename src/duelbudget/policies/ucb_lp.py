"""An optimistic linear program, after Agrawal and Devanur's UCB for bandits with knapsacks.

It solves the early-stop program with upper bounds on the Borda scores and lower bounds on the
costs, and draws pairs from the solution. Their regret bound does not carry over to duels.

Our changes: the bounds are those of kernels/bounds.py, which also picks each opponent. The program
is for the budget and rounds left, and is solved again only when the bounds expire.
"""

from numpy.random import Generator

from duelbudget.model.contract import kernel
from duelbudget.model.pending import Ticket
from duelbudget.policies.kernels import bounds, simplex, spending
from duelbudget.policies.kernels.bounds import Bounds
from duelbudget.policies.kernels.functions import put
from duelbudget.support.arrays import Floats

Parameters = bounds.BoundParameters
start, update, warm_start = bounds.start, bounds.update, bounds.warm_start
count_pending, count_waste = spending.count_pending, spending.count_waste


def nanoseconds(arms: int, resources: int) -> float:
    return 130 + arms * (6 + 3 * resources) + 30 * resources


@kernel
def select(state: Bounds, rng: Generator) -> tuple[int, int]:
    program, totals, means = state.program, state.spending, state.spending.means
    if bounds.refresh(state):
        for r in range(len(program.rates)):
            program.rates[r] = bounds.usable_budget(state, r) / spending.rounds_left(totals)
        simplex.solve(program)
    slot = bounds.opponent_slot(state)
    put(state.net, 0, program.net[slot])
    spending.surcharge(totals, program.prices, slot, state.net)
    drawn_x, drawn_y = simplex.draw_pair(program, rng)
    x, y = bounds.with_opponent(state, drawn_x, drawn_y, state.net)
    for r in range(len(totals.debt)):
        cost, planned = means[0, r, x] + means[1, r, y], means[0, r, drawn_x] + means[1, r, drawn_y]
        totals.debt[r] = spending.DEBT_KEPT * totals.debt[r] + cost - planned
    return x, y


@kernel
def update_late(state: Bounds, ticket: Ticket, won: float, u: Floats, v: Floats) -> None:
    update(state, ticket.x, ticket.y, won, u, v)
