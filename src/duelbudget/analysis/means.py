"""A policy's mean regret, or another measure, over some grid points; and lines of such means."""

import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from duelbudget.analysis.estimates import LEVEL, Estimate, t_quantile, weighted_sum
from duelbudget.analysis.summary import Summary, by_instance, by_policy, grouped, is_random
from duelbudget.study import outcomes
from duelbudget.study.design import Point, value_order, value_text
from duelbudget.support.arrays import Floats


def runs_source(summary: Summary) -> Hashable:
    """Experiments with the same source share their seeds, run by run."""
    return "runs", summary.instance, summary.policy


def seed_draws(points: Sequence[Point], values: Floats) -> dict[Hashable, Floats]:
    """For each random key that varies among the points, the mean of `values` at each of its values.

    Instances that sweep a key over the same values may be built alike, so they share the source.
    """
    draws: dict[Hashable, Floats] = {}
    for key in filter(is_random, points[0]):
        texts = [value_text(point[key]) for point in points]
        places = grouped(range(len(points)), texts.__getitem__)
        if len(seeds := sorted(places)) > 1:
            draws[key, *seeds] = np.array([values[places[seed]].mean(axis=0) for seed in seeds])
    return draws


def mean_draws(summaries: Sequence[Summary], means: Floats, runs: Floats) -> dict[Hashable, Floats]:
    """The draws of a mean over grid points, of a number or a curve.

    `means` is by point, and `runs` by point and run. A point's runs may all be off by one constant.
    """
    draws = seed_draws([summary.point for summary in summaries], means)
    if runs.shape[1] > 1 or not draws:  # a single run's noise is in the seeds' spread
        draws[runs_source(summaries[0])] = runs.mean(axis=0)
    return draws


def mean_regret(
    summaries: Sequence[Summary], objective: str, units: Sequence[float] = (1,)
) -> Estimate:
    """Over some grid points of one policy on one instance. Each may have a unit of its own."""
    scale = np.array(units)
    means = np.array([summary.scores[objective].regret for summary in summaries]) / scale
    rewards = np.array([summary.final_rewards[objective] for summary in summaries])
    regrets = -rewards * summaries[0].scores[objective].regret_scale / scale[:, None]
    return Estimate(float(means.mean()), mean_draws(summaries, means, regrets))


def mean_outcome(summaries: Sequence[Summary], measure: str) -> Estimate:
    """Likewise, for a measure of how well the policy names the best."""
    runs = np.array([summary.outcomes[measure] for summary in summaries])
    return Estimate(float(runs.mean()), mean_draws(summaries, runs.mean(axis=1), runs))


def mean_measure(summaries: Sequence[Summary], objective: str, measure: str) -> Estimate:
    """Likewise, for any measure that a figure's `y` can name."""
    if measure in outcomes.MEASURES:
        return mean_outcome(summaries, measure)
    if measure == "share_of_opt":
        units = [-summary.scores[objective].most_regret for summary in summaries]
        shortfall = mean_regret(summaries, objective, units)
        return replace(shortfall, mean=1 + shortfall.mean)
    if measure == "regret_per_round":
        return mean_regret(summaries, objective, [s.checkpoints[-1] for s in summaries])
    return mean_regret(summaries, objective)


def policy_means(
    summaries: Iterable[Summary], objective: str, measure: str = "regret"
) -> dict[str, Estimate]:
    """By the name of each policy that played some grid points of one instance."""
    policies = by_policy(summaries).items()
    return {name: mean_measure(own, objective, measure) for name, own in policies}


def summed(terms: Sequence[Mapping[str, Estimate]]) -> dict[str, Estimate]:
    """The sum of each policy that is in all these terms."""
    names = (name for name in terms[0] if all(name in term for term in terms))
    return {name: weighted_sum([t[name] for t in terms], [1] * len(terms)) for name in names}


def summed_regret(summaries: Sequence[Summary], objective: str) -> Estimate:
    """Over any problems of one policy."""
    parts = by_instance(summaries).values()
    return weighted_sum((mean_regret(part, objective) for part in parts), map(len, parts))


def interval(estimate: Estimate, measure: str) -> tuple[float, float]:
    """Student's, or for a rate Clopper and Pearson's at the effective number of runs."""
    mean = estimate.mean
    if measure not in ("error_rate", "share_stopped"):
        least = 0.0 if measure in outcomes.MEASURES else -math.inf
        return max(mean - estimate.margin, least), mean + estimate.margin
    from scipy.special import betaincinv  # most figures need not wait for SciPy

    runs: float = math.prod(map(len, estimate.draws.values()))
    if len(estimate.draws) > 1 and 0 < mean < 1 and estimate.variance > 0:
        runs = min(runs, mean * (1 - mean) / estimate.variance)
    hits, misses = runs * mean, runs * (1 - mean)
    low = float(betaincinv(hits, misses + 1, LEVEL / 2)) if hits else 0.0
    return low, float(betaincinv(hits + 1, misses, 1 - LEVEL / 2)) if misses else 1.0


def line(own: Iterable[Summary], x: str, objective: str, name: str) -> list[tuple[Any, Estimate]]:
    """Each value of the swept key `x` in order, with the measure's mean there."""
    ordered = sorted(own, key=lambda summary: value_order(summary.point[x]))
    groups = grouped(ordered, lambda summary: value_text(summary.point[x])).values()
    return [(group[0].point[x], mean_measure(group, objective, name)) for group in groups]


def log_log_slope(x: Sequence[float], y: Sequence[Estimate]) -> tuple[float, float, float, float]:
    """The least-squares slope of ln y on ln x, the ends of its 95% interval, and the intercept.

    The margin is the wider of two. That of the residuals grows when the curve bends. That of the
    runs and swept seeds, by the delta method, grows when other seeds would tilt the whole line,
    which leaves no trace in the residuals.
    """
    means = np.array([estimate.mean for estimate in y])
    (slope, intercept), covariance = np.polyfit(np.log(x), np.log(means), 1, cov=True)
    of_residuals = t_quantile(len(x) - 2) * math.sqrt(covariance[0, 0])
    centred = np.log(x) - np.log(x).mean()
    of_seeds = weighted_sum(y, centred / (centred**2).sum() / means).margin  # NaN for single runs
    margin = np.fmax(of_residuals, of_seeds)
    return slope, slope - margin, slope + margin, intercept
