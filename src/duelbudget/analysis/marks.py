"""Telling policies from the best of them, when the same runs also say which that is."""

import math
from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple, TypeVar

from duelbudget.analysis.estimates import LEVEL, Estimate
from duelbudget.analysis.means import mean_regret
from duelbudget.analysis.summary import Summary, grouped

Name = TypeVar("Name", bound=Hashable)
ROUNDING = 1e-9  # rewards that are added up in another order may differ by this share


class Mark(NamedTuple):
    mark: str  # best, tied, or empty
    p_value: float | None  # after the correction for all the pairs that could have been tested


UNMARKED = Mark("", None)


def p_value(one: Estimate, other: Estimate) -> float:
    """Two-sided. It is Welch's t-test for independent runs, and a paired one for shared seeds."""
    gap = one - other
    if math.isnan(gap.variance):
        return math.nan
    if math.isclose(one.mean, other.mean, rel_tol=ROUNDING, abs_tol=ROUNDING):
        return 1.0
    if gap.variance == 0:
        return 0.0
    from scipy.special import stdtr  # most jobs need not wait for it

    return 2 * float(stdtr(gap.freedom, -abs(gap.mean) / math.sqrt(gap.variance)))


def marks(regrets: Mapping[Name, Estimate]) -> dict[Name, Mark]:
    """The least regret, and those that cannot be told from it. What cannot be tested is left out.

    Any of m equal policies may come first and any last, so a p-value is multiplied by all their
    m(m - 1)/2 pairs. The clearest loser is tested first, and each one that goes lowers m.
    """
    if not regrets:
        return {}
    best = min(regrets, key=lambda name: regrets[name].mean)
    tests = {name: p_value(own, regrets[best]) for name, own in regrets.items() if name != best}
    rivals = sorted((name for name in tests if not math.isnan(tests[name])), key=tests.__getitem__)
    found, corrected = {best: Mark("best", None)}, 0.0
    for gone, name in enumerate(rivals):
        pairs = math.comb(len(rivals) + 1 - gone, 2)
        corrected = min(1.0, max(corrected, pairs * tests[name]))
        found[name] = Mark("tied" if corrected >= LEVEL else "", corrected)
    return found


def best_and_tied(regrets: Mapping[Name, Estimate]) -> list[Name]:
    """From the least regret up."""
    marked = (name for name, found in marks(regrets).items() if found.mark)
    return sorted(marked, key=lambda name: regrets[name].mean)


def marks_by_problem(summaries: Sequence[Summary], objective: str) -> dict[int, Mark]:
    """The marks of the learners on each problem, by list position."""
    found: dict[int, Mark] = {}
    learners = (i for i, s in enumerate(summaries) if objective in s.scores and s.is_ranked)
    for rivals in grouped(learners, lambda index: summaries[index].problem).values():
        found |= marks({index: mean_regret([summaries[index]], objective) for index in rivals})
    return found


def against_best_rival(own: Estimate, rivals: Sequence[Estimate]) -> tuple[int, float]:
    """The place of the rival with the least regret, and a p-value that allows for choosing it."""
    best = min(range(len(rivals)), key=lambda place: rivals[place].mean)
    corrected = len(rivals) * p_value(own, rivals[best])
    return best, 1.0 if corrected > 1 else corrected
