"""D-EXP3: Saha, Koren and Mansour, "Adversarial Dueling Bandits", ICML 2021.

Both arms come from one EXP3 distribution over Borda scores. It is blind to costs. Without a budget
its Borda regret is O((K log K)^(1/3) T^(2/3)).
"""

import math

from numpy.random import Generator

from duelbudget.model.contract import Context, Setting, kernel
from duelbudget.model.pending import Ticket
from duelbudget.policies.kernels import exp3
from duelbudget.policies.kernels.exp3 import NO_CONTEXT, Eta, Exp3, Gamma
from duelbudget.support.arrays import Floats
from duelbudget.support.schema import Section


class Parameters(Section):
    eta: Eta = None
    gamma: Gamma = None


def nanoseconds(arms: int, resources: int) -> float:
    return 25 + 1.5 * arms


def start(setting: Setting, parameters: Parameters) -> Exp3:
    eta = parameters.eta or exp3.base_rate(setting)
    gamma = parameters.gamma or min(1.0, math.sqrt(eta * setting.arms))
    return exp3.new_exp3(setting.arms, eta, gamma)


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
    borda = exp3.borda_estimate(won, len(q.weights), ticket.chance_x, ticket.chance_y)
    exp3.add_gain(q, ticket.x, borda)
    exp3.normalise(q)
