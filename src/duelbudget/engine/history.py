"""The duels of a run that are kept: those whose outcomes are delayed, or all of them in a trace."""

from typing import NamedTuple

import numpy as np

from duelbudget.model.contract import kernel
from duelbudget.model.problem import Problem
from duelbudget.support.arrays import Floats, Ints


class History(NamedTuple):
    """The duel of round t, counted from 0, is in row t modulo the number of rows."""

    delay: int
    batch: int
    duels: Ints  # by row: x, y, the situation, and whether x won
    shares: Floats  # by row: the chances of x and y, and x's share of the win
    costs: Floats  # by row, slot and resource, scaled to [0, 1]


def new_history(problem: Problem, rows: int) -> History:
    duels, shares = np.zeros((rows, 4), dtype=np.int64), np.zeros((rows, 3))
    costs = np.zeros((rows, 2, len(problem.budget)))
    return History(problem.delay, problem.batch, duels, shares, costs)


@kernel
def remember(
    history: History,
    rounds: int,
    duel: tuple[int, int, int, int],
    shares: tuple[float, float, float],
    u: Floats,
    v: Floats,
) -> None:
    row = rounds % len(history.duels)
    for column in range(4):
        history.duels[row, column] = duel[column]
    history.shares[row, 0], history.shares[row, 1], history.shares[row, 2] = shares
    for r in range(len(u)):
        history.costs[row, 0, r], history.costs[row, 1, r] = u[r], v[r]


@kernel
def delivered_by(history: History, rounds: int) -> int:
    """How many outcomes the policy has had after t duels: ⌊t / batch⌋ · batch − delay, or 0."""
    return max(0, rounds - rounds % history.batch - history.delay)
