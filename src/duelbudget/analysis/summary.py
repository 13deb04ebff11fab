"""One experiment's runs boiled down: all that tables and figures need. Plain data, kept as JSON."""

import math
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np

from duelbudget.analysis.student import t_quantile
from duelbudget.model.contract import Optima
from duelbudget.model.runs import Runs
from duelbudget.study.design import Design, Experiment, Point, joint_point, named
from duelbudget.study.outcomes import outcomes, tolerance_of
from duelbudget.support.arrays import Floats

Key = TypeVar("Key", bound=Hashable)
Item = TypeVar("Item")


@dataclass(frozen=True)
class Score:
    """Cumulative reward for one objective at each checkpoint, and what it is measured against."""

    benchmark: float
    benchmark_kind: str
    even_split: float | None
    mean: list[float]
    sd: list[float]  # NaN for a single run
    benchmark_curve: list[float] = field(default_factory=list)  # its reward at each checkpoint
    regret_scale: float = 1.0  # 1/2 if the study shows regret halved

    @property
    def regret(self) -> float:
        return self.regret_scale * (self.benchmark - self.mean[-1])

    @property
    def regret_curve(self) -> list[float]:
        pairs = zip(self.benchmark_curve, self.mean, strict=True)
        return [self.regret_scale * (best - mean) for best, mean in pairs]

    @property
    def most_regret(self) -> float:
        """That of a run that earns nothing: the unit of a share of OPT. NaN if OPT is 0."""
        return self.regret_scale * self.benchmark or math.nan


@dataclass(frozen=True)
class Summary:
    problem: int
    instance: str
    instance_point: Point
    policy: str
    policy_point: Point
    oracle: bool
    repetitions: int
    interval: float  # the half-width of a 95% interval for a mean, in standard deviations
    rounds_mean: float
    checkpoints: list[int]
    scores: dict[str, Score]  # by objective, without any that need a Condorcet winner and have none
    spend_mean: list[list[float]]  # by resource and checkpoint
    spend_sd: list[list[float]]
    phase_ends: list[float] = field(default_factory=list)  # in rounds; the last is the horizon
    # Of each run, by objective. Only tables need them, so the JSON leaves them out.
    final_rewards: dict[str, Floats] = field(default_factory=dict, compare=False, repr=False)
    outcomes: dict[str, list[float]] = field(default_factory=dict)  # by run, if it names answers
    tolerance: float | None = None  # by which those are judged
    # By arm, if it was played: its share of plays, and of runs that played it most. Not in JSON.
    plays: dict[int, tuple[float, float]] = field(default_factory=dict, compare=False, repr=False)

    @property
    def is_ranked(self) -> bool:
        """Whether it competes on regret. An oracle does not, nor a policy that seeks an answer."""
        return not self.oracle and not self.outcomes

    @property
    def point(self) -> Point:
        return joint_point(self.instance_point, self.policy_point)

    @property
    def instance_name(self) -> str:
        return named(self.instance, self.instance_point)

    @property
    def policy_name(self) -> str:
        return named(self.policy, self.policy_point)

    def as_json(self) -> dict[str, Any]:
        return {k: v for k, v in vars(self).items() if k not in ("final_rewards", "plays")}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Summary":
        scores = {objective: Score(**score) for objective, score in data["scores"].items()}
        return replace(cls(**data), scores=scores)


def summarise_experiment(
    design: Design, experiment: Experiment, runs: Runs, optima: Optima
) -> Summary:
    count = len(runs.rounds)
    reward_mean, reward_sd = _mean_and_sd(runs.reward)
    problem, scores = design.problems[experiment.problem], {}
    for column, objective in enumerate(design.objectives):
        optimum = optima[objective]
        if optimum.benchmark:
            scores[objective] = Score(
                optimum.benchmark.value,
                optimum.benchmark_kind,
                optimum.even_split,
                reward_mean[column],
                reward_sd[column],
                optimum.curve(runs.checkpoints.tolist(), problem.horizon),
                design.regret_scale,
            )
    tolerance = tolerance_of(experiment) if design.policies[experiment.policy].answers else None
    measured = {} if tolerance is None else outcomes(runs, tolerance)
    return Summary(
        experiment.problem,
        problem.instance,
        problem.point,
        experiment.policy,
        experiment.point,
        design.policies[experiment.policy].oracle,
        count,
        t_quantile(count - 1) / math.sqrt(count),
        float(runs.rounds.mean()),
        runs.checkpoints.tolist(),
        scores,
        *_mean_and_sd(runs.spend),
        phase_ends=optima["borda"].phase_ends,
        outcomes={name: values.tolist() for name, values in measured.items()},
        tolerance=tolerance,
        final_rewards=dict(zip(design.objectives, runs.reward[:, -1].T.copy(), strict=True)),
        plays=_plays(runs),
    )


def _plays(runs: Runs) -> dict[int, tuple[float, float]]:
    plays = runs.plays.sum(axis=0)
    favourites = np.bincount(runs.plays.argmax(axis=1)[runs.rounds > 0], minlength=len(plays))
    total, count = plays.sum(), len(runs.rounds)
    played = np.flatnonzero(plays).tolist()
    return {arm: (plays[arm] / total, favourites[arm] / count) for arm in played}


def _mean_and_sd(values: Floats) -> tuple[list[list[float]], list[list[float]]]:
    # Measured from the first run, so that identical runs have a deviation of exactly 0.
    shifted = values - values[0]
    sd = shifted.std(axis=0, ddof=1) if len(values) > 1 else np.full(values.shape[1:], np.nan)
    return (values[0] + shifted.mean(axis=0)).T.tolist(), sd.T.tolist()


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    """Groups in the order of their first members."""
    groups: dict[Key, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups
