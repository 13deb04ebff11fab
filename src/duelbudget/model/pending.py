"""What a policy is given when outcomes come late, or from before it began. See docs/delay.md."""

from typing import NamedTuple

import numpy as np

from duelbudget.model.contract import Context
from duelbudget.support.arrays import Floats, Ints


class Ticket(NamedTuple):
    """A duel that was given out. It comes back to the policy with the outcome.

    The chances are what the policy's `draw_chances` said when the duel was drawn.
    """

    x: int
    y: int
    context: Context
    chance_x: float
    chance_y: float


class WarmStart(NamedTuple):
    """Votes and costs from before a campaign, which take no round and no budget."""

    pairs: Ints  # by row: two different arms and a context, which no other row has
    wins: Floats  # by row: each of the two arms' wins, with a tie as half a win for both
    plays: Ints  # by observed cost: the arm, and the context or -1 if it is not known
    costs: Floats  # by observed cost and resource, scaled to [0, 1]
    features: Floats  # by context

    def win_matrix(self, arms: int) -> Floats:
        """The wins of arm i over arm j, in all contexts together."""
        matrix, first, second = np.zeros((arms, arms)), self.pairs[:, 0], self.pairs[:, 1]
        np.add.at(matrix, (first, second), self.wins[:, 0])
        np.add.at(matrix, (second, first), self.wins[:, 1])
        return matrix
