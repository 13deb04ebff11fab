"""A tally of wins, and how sure it is that one arm beats another, for RUCB and its descendants."""

import math
from typing import NamedTuple

import numpy as np
from pydantic import Field

from duelbudget.model.contract import kernel
from duelbudget.model.pending import WarmStart
from duelbudget.policies.kernels.state import floats, ints
from duelbudget.support.arrays import Floats, Ints
from duelbudget.support.schema import Real, Section


class Confidence(Section):
    alpha: Real = Field(0.51, gt=0)  # a bound is √(α ln t / N) from the win rate


class Tally(NamedTuple):
    alpha: float
    rounds: Ints = ints(1)
    wins: Floats = floats("arms", "arms")
    # Where i trails j, the α ln t at which the upper bound on P[i, j] rises to 1/2; elsewhere 0.
    defeat: Floats = floats("arms", "arms")


@kernel
def level(tally: Tally) -> float:
    """This round's α ln t. Arm i is sure to lose to j while defeat[i, j] is above it."""
    return tally.alpha * math.log(tally.rounds[0] + 1)


@kernel
def record(tally: Tally, x: int, y: int, won: bool) -> None:
    tally.rounds[0] += 1
    if x != y:
        wins = tally.wins
        wins[x if won else y, y if won else x] += 1
        margin = wins[x, y] - wins[y, x]
        defeat = margin * margin / (4 * (wins[x, y] + wins[y, x]))
        tally.defeat[x, y], tally.defeat[y, x] = (defeat, 0.0) if margin < 0 else (0.0, defeat)


def record_earlier(tally: Tally, earlier: WarmStart) -> None:
    wins = tally.wins[:] = earlier.win_matrix(len(tally.wins))
    tally.rounds[0] = round(wins.sum())  # the bounds must hold over these duels too
    np.divide((wins - wins.T) ** 2, 4 * (wins + wins.T), out=tally.defeat, where=wins < wins.T)


@kernel
def kl_from_half(p: float) -> float:
    """KL(p, 1/2) of two Bernoulli distributions, in a form that stays positive near 1/2."""
    edge = abs(2 * p - 1)
    return math.log(2) if edge == 1 else edge * math.atanh(edge) + math.log1p(-edge * edge) / 2
