"""Position bias: whether being shown first helps an arm, whatever its strength."""

from dataclasses import dataclass

import numpy as np

from duelbudget.support.arrays import Floats
from duelbudget.votes.bradley_terry import sigmoid
from duelbudget.votes.posterior.pairs import Pairs
from duelbudget.votes.posterior.votes import Votes

STANDARD_ERRORS = 3
_EDGE_PRIOR_SD = 1.5
# The variance allowed for each pair's own departure from the ranking, in logits². With it, the
# evidence comes mostly from pairs that were shown both ways round.
_PAIR_VARIANCE = 0.25
_MOST_STEPS = 40
_REPEATED = 3


@dataclass(frozen=True)
class Sides:
    """How many votes each side won, without ties, and the first side's `edge` in logits.

    `edge` is 0 unless it is clear and can be told from the arms' strengths, and `error` is its
    standard error. `surprise` is the lead, in standard errors, of a side that never loses. Any
    other lead without an edge is put down to the strengths of the arms on that side.
    """

    first_won: float = 0.0
    second_won: float = 0.0
    surprise: float = 0.0
    edge: float = 0.0
    error: float = 0.0


def fit_sides(votes: Votes, weight: Floats) -> tuple[Sides, Floats]:
    """The sides, and rough strengths. `weight` is the independent votes that an entry is worth."""
    paired = votes.by_pair
    each_order = weight * (paired.side > 0), weight * (paired.side < 0)
    count = np.array([paired.sums(own) for own in each_order])
    won = np.array([paired.sums(own * paired.share) for own in each_order])
    wins = float(votes.weight @ (votes.share > 0.5)), float(votes.weight @ (votes.share < 0.5))
    sides = Sides(*wins) if votes.sides_as_shown else Sides()
    # A side that never loses is how a file lists its winners, and not how voters saw them.
    if votes.sides_as_shown and min(wins) == 0 < max(wins):
        sides = Sides(*wins, surprise=float(weight @ (2 * votes.share - 1) / weight.sum() ** 0.5))
    elif sides.first_won and _order_varies(paired.pairs, count):
        strengths, edge, error = _fit(paired.pairs, count, won, with_edge=True)
        if abs(edge) > STANDARD_ERRORS * error:
            return Sides(*wins, edge=edge, error=error), strengths
    return sides, _fit(paired.pairs, count, won, with_edge=False)[0]


def _order_varies(pairs: Pairs, count: Floats) -> bool:
    """False if each pair has an order of its own, or all follow one list of the arms."""
    shown = count > 1e-9 * count.sum(axis=0)
    if shown.all(axis=0).any():
        return True
    if count.sum() >= _REPEATED * len(pairs):
        return False
    from scipy.sparse.csgraph import connected_components

    before = np.zeros((pairs.arms, pairs.arms), dtype=bool)
    before[pairs.low, pairs.high], before[pairs.high, pairs.low] = shown
    return bool(connected_components(before, connection="strong")[0] < pairs.arms)  # a cycle


def _fit(pairs: Pairs, count: Floats, won: Floats, with_edge: bool) -> tuple[Floats, float, float]:
    """Fit logit P = sᵢ − sⱼ ± edge by generalised estimating equations, with s ~ N(0, 1).

    `count` and `won` are by order and pair. The result is s, the edge and its standard error.
    """
    strengths, edge = np.zeros(pairs.arms), 0.0
    for _ in range(_MOST_STEPS):
        chance = sigmoid(pairs.gaps(strengths) + np.array([[edge], [-edge]]))
        ahead, behind = count * chance * (1 - chance)
        residual = won - count * chance
        kept = 1 / (1 + _PAIR_VARIANCE * (ahead + behind))
        tilt, surplus = ahead - behind, residual.sum(axis=0)
        gradient = pairs.margins(kept * surplus) - strengths
        slope = (residual[0] - residual[1] - _PAIR_VARIANCE * kept * tilt * surplus).sum()
        own = (ahead + behind - _PAIR_VARIANCE * kept * tilt**2).sum() + _EDGE_PRIOR_SD**-2
        cross = pairs.margins(kept * tilt)
        precision = pairs.precision(kept * (ahead + behind), 1.0)
        step, response = np.linalg.solve(precision, np.column_stack([gradient, cross])).T
        information = max(own - cross @ response, _EDGE_PRIOR_SD**-2)  # in spite of rounding
        edge_step = with_edge * (slope - edge / _EDGE_PRIOR_SD**2 - cross @ step) / information
        step = step - response * edge_step
        largest = max(np.abs(step).max(), abs(edge_step))
        strengths += step / max(1, largest)
        edge += float(edge_step / max(1, largest))
        if largest < 1e-3:
            break
    return strengths, edge, float(information**-0.5)
