"""Drawing what one play costs."""

from typing import NamedTuple

from numpy.random import Generator

from duelbudget.model.contract import kernel
from duelbudget.model.costs import DISTRIBUTIONS, CostTables
from duelbudget.support.arrays import Floats, Ints, compact_floats, compact_ints

CONSTANT, GAUSSIAN, BERNOULLI, RESAMPLED = range(len(DISTRIBUTIONS))


class CostDraws(NamedTuple):
    """`CostTables`, in the form that compiled code takes."""

    table: Ints
    distribution: Ints
    spans: Ints
    centre: Floats
    noise_sd: Floats
    ceiling: Floats
    observations: Floats


def cost_draws(costs: CostTables) -> CostDraws:
    return CostDraws(
        compact_ints(costs.table),
        compact_ints(costs.distribution),
        compact_ints(costs.spans),
        compact_floats(costs.centre),
        compact_floats(costs.noise_sd),
        compact_floats(costs.ceiling),
        compact_floats(costs.observations),
    )


@kernel
def draw_cost(
    costs: CostDraws, table: int, slot: int, arm: int, rng: Generator, into: Floats
) -> None:
    distribution, centre, ceiling = costs.distribution[table], costs.centre, costs.ceiling
    if distribution == GAUSSIAN:
        for r in range(len(into)):
            noise = costs.noise_sd[table, r] * rng.standard_normal()
            into[r] = min(max(centre[table, slot, arm, r] + noise, 0.0), ceiling[table, r])
    elif distribution == CONSTANT:
        for r in range(len(into)):
            into[r] = centre[table, slot, arm, r]
    elif distribution == BERNOULLI:
        for r in range(len(into)):
            most = ceiling[table, r]
            into[r] = most * (rng.random() * most < centre[table, slot, arm, r])
    else:
        first, end = costs.spans[table, slot, arm, 0], costs.spans[table, slot, arm, 1]
        row = first + int(rng.random() * (end - first))
        for r in range(len(into)):
            into[r] = costs.observations[row, r]
