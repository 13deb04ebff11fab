"""Policies compared problem by problem: the chance that one's run beats another's, and mean ranks.

Both are about a run with a new seed on a new problem like these. So their intervals cover the
runs, whose seeds all the points of a grid share, and the choice of problems.
"""

import math
from collections.abc import Hashable, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from duelbudget.analysis.estimates import Estimate, t_quantile, weighted_sum
from duelbudget.analysis.means import runs_source, seed_draws
from duelbudget.analysis.summary import Summary, by_policy, grouped
from duelbudget.study.design import EXTENT, Point, point_text
from duelbudget.support.arrays import Floats

DIGITS = 10  # of a problem's largest reward that count, so that rounding breaks no tie


class Standing(NamedTuple):
    """How one policy fares against one rival on one instance. A tie counts as half a win."""

    points: list[Point]  # of the instance's problems
    chances: Floats  # on each problem, of all pairs of runs
    means_won: Floats  # on each problem, 1, 1/2 or 0, by mean regret
    by_run: dict[Hashable, Floats]  # the chance, given one run of either policy


class Share(NamedTuple):
    mean: float
    low: float
    high: float


def standings(summaries: Sequence[Summary], objective: str) -> dict[tuple[str, str], Standing]:
    """For each ordered pair of the policies on one instance, by their names."""
    by_name = by_policy(summaries)
    rewards = {n: np.array([s.final_rewards[objective] for s in own]) for n, own in by_name.items()}
    largest = np.hstack([*rewards.values()]).max(axis=1, keepdims=True)  # by problem
    unit = 10 ** np.ceil(np.log10(np.where(largest > 0, largest, 1)))
    rewards = {name: own / unit for name, own in rewards.items()}
    means = {name: own.mean(axis=1).round(DIGITS) for name, own in rewards.items()}
    points = [summary.instance_point for summary in next(iter(by_name.values()))]
    found = {}
    for one, other in combinations(by_name, 2):
        won = _shares_beaten(rewards[one], rewards[other])
        lost = _shares_beaten(rewards[other], rewards[one])
        ours = Estimate(0, {runs_source(by_name[one][0]): won.mean(axis=0)})
        theirs = Estimate(0, {runs_source(by_name[other][0]): lost.mean(axis=0)})
        means_won = (np.sign(means[one] - means[other]) + 1) / 2
        found[one, other] = Standing(points, won.mean(axis=1), means_won, (ours - theirs).draws)
        found[other, one] = Standing(
            points, lost.mean(axis=1), 1 - means_won, (theirs - ours).draws
        )
    return found


def _shares_beaten(ours: Floats, theirs: Floats) -> Floats:
    """By problem and run of ours: the share of their runs on that problem that it beats."""
    # NumPy orders complex numbers by their real part first, so one search serves every problem.
    problem = np.arange(len(ours))[:, None]
    own, rivals = (problem + 1j * each.round(DIGITS) for each in (ours, theirs))
    ranked = np.sort(rivals, axis=None)
    below = ranked.searchsorted(own, "left") + ranked.searchsorted(own, "right")
    return np.asarray(below / (2 * theirs.shape[1]) - problem)


def against_all(rivals: Sequence[Standing]) -> Standing:
    """Against a rival who is chosen at random, on one instance."""
    weights = [1 / len(rivals)] * len(rivals)
    runs = weighted_sum((Estimate(0, each.by_run) for each in rivals), weights)
    chances = np.mean([each.chances for each in rivals], axis=0)
    means_won = np.mean([each.means_won for each in rivals], axis=0)
    return Standing(rivals[0].points, chances, means_won, runs.draws)


def chance(instances: Sequence[Standing]) -> Share:
    """The mean over all the problems of these instances, with its 95% interval."""
    cases = sum(len(instance.points) for instance in instances)
    parts, problems = [], []
    for instance in instances:
        seeds = seed_draws(instance.points, instance.chances)
        runs = {source: own for source, own in instance.by_run.items() if len(own) > 1}
        parts.append(Estimate(float(instance.chances.mean()), seeds | runs))
        if not seeds:
            problems += _problems(instance)
    found = weighted_sum(parts, (len(instance.points) / cases for instance in instances))
    draws = dict(found.draws)
    if len(problems) > 1:
        centre = np.concatenate(problems).mean()
        gaps = np.array([(own - centre).sum() for own in problems])
        draws["problems"] = gaps * len(problems) / cases
    of_runs = {source for instance in instances for source in instance.by_run}
    counts = [len(own) for source, own in draws.items() if source not in of_runs]
    fewest = min(counts or map(len, draws.values()), default=0)
    return _bounded(Estimate(found.mean, draws), fewest)


def _problems(instance: Standing) -> list[Floats]:
    """The chances on each problem. Problems that differ only in horizon or budget are one."""
    names = [point_text({k: v for k, v in p.items() if k not in EXTENT}) for p in instance.points]
    return [instance.chances[own] for own in grouped(range(len(names)), names.__getitem__).values()]


def _bounded(share: Estimate, count: int) -> Share:
    """Student's interval from `count` draws, after adding one win and one loss to them.

    Without them, winning on all of a few problems would look like certainty.
    """
    mean = min(1.0, max(0.0, share.mean))
    if count < 2:
        return Share(mean, math.nan, math.nan)
    centre = (count * mean + 1) / (count + 2)
    added = count * (mean - centre) ** 2 + centre**2 + (1 - centre) ** 2
    of_added = t_quantile(count - 1) * math.sqrt(added) / (count + 2)
    margin = math.hypot(share.margin * count / (count + 2), of_added)
    return Share(mean, max(0.0, min(mean, centre - margin)), min(1.0, max(mean, centre + margin)))
