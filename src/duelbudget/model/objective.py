"""What an objective is: a rule that turns a run's duels into its reward."""

from collections.abc import Callable
from typing import NamedTuple

from duelbudget.support.arrays import Floats


class Objective(NamedTuple):
    """A duel of x and y earns s(x) + s(y) + spread · |s(x) − s(y)|.

    `scores` gives s for a matrix or a stack of them, and NaN for one that has no such scores. With
    `best_reply`, the duels of each context or phase also earn min_k Σ (P[x, k] + P[y, k] − 1).
    """

    title: str
    scores: Callable[[Floats], Floats]
    spread: int = 0
    best_reply: bool = False
