"""What more budget buys: the recommended mix along one resource's budget, the others held."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from duelbudget.votes.recommendation.best_mix import BestMix
from duelbudget.votes.recommendation.program import WITHIN

_EVEN_POINTS = 12
_MOST_TURNS = 40
_WIDE = 8  # a range of budgets this wide is spaced by ratio


def budget_curve(best: BestMix, resource: int) -> list[BestMix]:
    """From the least budget that keeps the limits to the most that still helps, and today's.

    The points include the turns where an arm joins or leaves, so straight lines join them.
    """
    demands, current = best.spending.mean[..., resource], float(best.per_call[resource])
    # A thin arm that only today's budget needs has no place in the rest of the curve.
    unlimited = best.with_budget(resource, np.inf)
    allowed = unlimited.allowed

    def at(budget: float) -> BestMix:
        return best if budget == current else best.with_budget(resource, budget)

    def tangent(budget: float) -> tuple[float, float]:
        limits = at(budget).limits
        mix = best.solve(limits[None], allowed)
        return best.mean_score(mix.shares[0]), float(mix.prices[0, resource] / limits[resource])

    cheapness = -demands[None] / (demands.max() or 1)
    ends = (best.solve(unlimited.limits[None], allowed, goal) for goal in (cheapness, None))
    low, high = (float(best.mean_demands(mix.shares[0])[resource]) for mix in ends)
    budgets = [current, low] if np.isfinite(current) else [low]
    if high > low * WITHIN:
        spaced = np.geomspace if high > _WIDE * low > 0 else np.linspace
        inner = (float(f"{budget:.2g}") for budget in spaced(low, high, _EVEN_POINTS)[1:-1])
        budgets += [high, *(budget for budget in inner if low < budget < high)]
        budgets += _turns(tangent, low, high)
    distinct: list[float] = []
    for budget in budgets:
        if not np.isclose(budget, distinct, rtol=1e-6, atol=0).any():
            distinct.append(budget)
    return [there for there in map(at, sorted(distinct)) if there.keeps_limits]


def _turns(tangent: Callable[[float], tuple[float, float]], low: float, high: float) -> list[float]:
    """The corners of a concave, piecewise linear function, by intersecting its tangents."""
    inset = min(1e-6 * high, (high - low) / 4)  # at the very ends, the slope is ambiguous
    lines = {budget: tangent(budget) for budget in (low + inset, high - inset)}
    waiting, turns = list(pairwise(lines)), []
    for left, right in waiting:  # breadth first, so that a cut-off leaves them spread out
        (left_score, left_slope), (right_score, right_slope) = lines[left], lines[right]
        if (left_slope - right_slope) * (right - left) < 1e-7 or len(lines) > 2 * _MOST_TURNS:
            continue
        rise = right_score - left_score - right_slope * (right - left)
        meeting = min(right, max(left, left + rise / (left_slope - right_slope)))
        found = lines.setdefault(meeting, tangent(meeting))
        if found[0] > left_score + left_slope * (meeting - left) - 1e-8:
            turns.append(meeting)
        else:
            waiting += [(left, meeting), (meeting, right)]
    return turns
