"""Vigilant D-EXP3 for each context: the paper's Algorithm 1, with a pair of distributions for each.

It ignores features, and no context learns from another's duels. Default rates are those of
vigilant_dexp3 for an even share of the horizon. With `shared_multipliers`, all contexts pay one
price, so budget can move between them. Without it, each paces itself to B/T a round.
"""

import math
from typing import NamedTuple

from numpy.random import Generator

from duelbudget.model.contract import Context, ContextSpace, Setting, kernel
from duelbudget.model.pending import Ticket
from duelbudget.policies import vigilant_dexp3
from duelbudget.policies.kernels.exp3 import Exp3
from duelbudget.policies.kernels.state import allocate_for_contexts, floats
from duelbudget.support.arrays import Floats

CONTEXTUAL = True
advise = vigilant_dexp3.advise
nanoseconds = vigilant_dexp3.nanoseconds


class Parameters(vigilant_dexp3.Parameters):
    shared_multipliers: bool = True


class State(NamedTuple):
    template: vigilant_dexp3.State  # has the rates; each context puts in its own arrays
    distributions: Floats = floats("contexts", 2, 3, "arms")  # each slot's three arrays of an Exp3
    multipliers: Floats = floats("multipliers", 2, "resources")  # by context, or once for all


def start(setting: Setting, parameters: Parameters, contexts: ContextSpace) -> State:
    visits = math.ceil(setting.horizon / contexts.count)
    share = Setting(setting.arms, visits, setting.budget * (visits / setting.horizon))
    template = vigilant_dexp3.start(share, parameters)
    if parameters.shared_multipliers:
        template = template._replace(dual_step=parameters.dual_scale / math.sqrt(setting.horizon))
    count = 1 if parameters.shared_multipliers else contexts.count
    state = allocate_for_contexts(
        "vigilant_per_context", State(template), setting, contexts, multipliers=count
    )
    state.distributions[:] = template.qx.exponents, template.qx.weights, template.qx.partial_sums
    return state


@kernel
def select(state: State, context: Context, rng: Generator) -> tuple[int, int]:
    return vigilant_dexp3.select(_learner(state, context.number), rng)


@kernel
def update(state: State, context: Context, x: int, y: int, won: bool, u: Floats, v: Floats) -> None:
    vigilant_dexp3.update(_learner(state, context.number), x, y, won, u, v)


@kernel
def draw_chances(state: State, context: Context, x: int, y: int) -> tuple[float, float]:
    return vigilant_dexp3.draw_chances(_learner(state, context.number), context, x, y)


@kernel
def update_late(state: State, ticket: Ticket, won: float, u: Floats, v: Floats) -> None:
    vigilant_dexp3.update_late(_learner(state, ticket.context.number), ticket, won, u, v)


@kernel
def _learner(state: State, context: int) -> vigilant_dexp3.State:
    """The context's own learner. Its arrays are views, so updating it updates `state`."""
    template, qx, qy = state.template, state.template.qx, state.template.qy
    first, second = state.distributions[context, 0], state.distributions[context, 1]
    row = min(context, len(state.multipliers) - 1)
    return vigilant_dexp3.State(
        Exp3(qx.eta, qx.gamma, qx.floor, first[0], first[1], first[2]),
        Exp3(qy.eta, qy.gamma, qy.floor, second[0], second[1], second[2]),
        state.multipliers[row, 0],
        state.multipliers[row, 1],
        template.z_x,
        template.z_y,
        template.dual_step,
        template.share,
        template.cost_scale,
    )
