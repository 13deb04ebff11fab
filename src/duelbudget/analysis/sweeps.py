"""A sweep as lines: one measure against one swept key, averaged over any other."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from duelbudget.analysis.estimates import Estimate, mean_regret, weighted_sum
from duelbudget.analysis.identification import mean_outcome
from duelbudget.analysis.student import t_quantile
from duelbudget.analysis.summary import Summary, grouped
from duelbudget.study.design import value_order, value_text


def mean_measure(summaries: Sequence[Summary], objective: str, name: str) -> Estimate:
    """One of `study.measures`, over a policy's points on one instance."""
    if name in summaries[0].outcomes:
        return mean_outcome(summaries, name)
    if name == "share_of_opt":
        units = [-summary.scores[objective].most_regret for summary in summaries]
        shortfall = mean_regret(summaries, objective, units)
        return replace(shortfall, mean=1 + shortfall.mean)
    rounds = [summary.checkpoints[-1] if name == "regret_per_round" else 1 for summary in summaries]
    return mean_regret(summaries, objective, rounds)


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


def selected(summaries: Iterable[Summary], figure: Mapping[str, Any]) -> list[Summary]:
    """The summaries that a figure of the study covers, in its order of instances."""
    instances, policies, objective = figure["instances"], figure["policies"], figure["objective"]
    scored = (s for s in summaries if s.policy in policies and objective in s.scores)
    by_instance = grouped(scored, lambda summary: summary.instance)
    return [summary for instance in instances for summary in by_instance.get(instance, ())]


def distinct(values: Sequence[Any]) -> list[Any]:
    return sorted({value_text(value): value for value in values}.values(), key=value_order)
