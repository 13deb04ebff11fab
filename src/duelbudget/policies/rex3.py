"""REX3: Gajane, Urvoy and Clérot, ICML 2015, Algorithm 1, for a known horizon.

Both arms come from one EXP3 distribution. The winner's weight rises and the loser's falls. It
assumes that preferences come from utilities, which an adversary may change, and is blind to costs.
Without a budget its regret is O(√(K T log K)).
"""

import math

from numpy.random import Generator

from duelbudget.model.contract import Context, Setting, kernel
from duelbudget.model.pending import Ticket
from duelbudget.policies.kernels import exp3
from duelbudget.policies.kernels.exp3 import NO_CONTEXT, Exp3, Gamma
from duelbudget.support.arrays import Floats
from duelbudget.support.schema import Section


class Parameters(Section):
    gamma: Gamma = None


def nanoseconds(arms: int, resources: int) -> float:
    return 30 + 1.5 * arms


def start(setting: Setting, parameters: Parameters) -> Exp3:
    arms = setting.arms
    tau = math.e * setting.horizon / 2  # the paper's conservative choice, G_max = T/2
    gamma = parameters.gamma or min(0.5, math.sqrt(arms * math.log(arms) / tau))
    return exp3.new_exp3(arms, gamma / arms, gamma)


@kernel
def select(q: Exp3, rng: Generator) -> tuple[int, int]:
    return exp3.draw(q, rng), exp3.draw(q, rng)


@kernel
def update(q: Exp3, x: int, y: int, won: bool, u: Floats, v: Floats) -> None:
    ticket = Ticket(x, y, NO_CONTEXT, exp3.probability(q, x), exp3.probability(q, y))
    update_late(q, ticket, won, u, v)


@kernel
def draw_chances(q: Exp3, context: Context, x: int, y: int) -> tuple[float, float]:
    return exp3.probability(q, x), exp3.probability(q, y)


@kernel
def update_late(q: Exp3, ticket: Ticket, won: float, u: Floats, v: Floats) -> None:
    if ticket.x != ticket.y:
        feedback = 2 * won - 1  # ψ
        exp3.add_gain(q, ticket.x, feedback / (2 * ticket.chance_x))
        exp3.add_gain(q, ticket.y, -feedback / (2 * ticket.chance_y))
        exp3.normalise(q)
