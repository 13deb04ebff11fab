"""One experiment's runs boiled down: all that tables and figures need. Plain data, kept as JSON."""

import math
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np

from duelbudget.analysis.estimates import t_quantile
from duelbudget.model.runs import Runs
from duelbudget.study import outcomes
from duelbudget.study.design import COST_PREFIX, Experiment, Point, joint_point, named, point_text
from duelbudget.study.study_runs import StudyRuns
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
    plays: dict[str, tuple[float, float]] = field(default_factory=dict, compare=False, repr=False)
    resources: Sequence[str] = ()  # none if nothing costs anything
    key: str = ""  # of the experiment

    @property
    def is_ranked(self) -> bool:
        """Whether it competes on regret. An oracle does not, nor a policy that seeks an answer."""
        return not self.oracle and not self.outcomes

    @property
    def point(self) -> Point:
        return joint_point(self.instance_point, self.policy_point)

    @property
    def setting(self) -> Point:
        """Its instance's swept keys but the random ones, which means are taken over."""
        return {key: value for key, value in self.instance_point.items() if not is_random(key)}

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


def summarise_runs(study: StudyRuns) -> list[Summary]:
    """Of each experiment that is scored, in the design's order."""
    design, found = study.design, {}
    names = {}  # taken first, since an instance may be slow to read or to make again
    for key in design.instances:
        preferences, costs = study.instances[key]
        names[key] = preferences.arms, () if costs.free else costs.resources
    for experiment, runs in study.read(design.scored()):
        key = design.problem_of(experiment).instance_key
        found[id(experiment)] = _summary(study, experiment, runs, *names[key])
    return [found[id(experiment)] for experiment in design.scored()]


def _summary(
    study: StudyRuns,
    experiment: Experiment,
    runs: Runs,
    arms: Sequence[str],
    resources: Sequence[str],
) -> Summary:
    design, count = study.design, len(runs.rounds)
    problem, policy = design.problem_of(experiment), design.policies[experiment.policy]
    optima, scores = study.optima[experiment.problem], {}
    for objective, mean, sd in zip(design.objectives, *_mean_and_sd(runs.reward), strict=True):
        if (optimum := optima[objective]).benchmark:
            benchmark = optimum.benchmark.value, optimum.benchmark_kind, optimum.even_split
            curve = optimum.curve(runs.checkpoints.tolist(), problem.horizon)
            scores[objective] = Score(*benchmark, mean, sd, curve, design.regret_scale)
    tolerance = outcomes.tolerance_of(experiment) if policy.answers else None
    measured = {} if tolerance is None else outcomes.outcomes(runs, tolerance)
    return Summary(
        experiment.problem,
        problem.instance,
        problem.point,
        experiment.policy,
        experiment.point,
        policy.oracle,
        count,
        t_quantile(count - 1) / math.sqrt(count),
        float(runs.rounds.mean()),
        runs.checkpoints.tolist(),
        scores,
        *_mean_and_sd(runs.spend),
        phase_ends=optima["borda"].phase_ends,
        outcomes={name: values.tolist() for name, values in measured.items()},
        tolerance=tolerance,
        final_rewards=final_rewards(runs, design.objectives),
        plays=_plays(runs, arms),
        resources=resources,
        key=experiment.key,
    )


def final_rewards(runs: Runs, objectives: Sequence[str]) -> dict[str, Floats]:
    return dict(zip(objectives, runs.reward[:, -1].T.copy(), strict=True))


def _plays(runs: Runs, arms: Sequence[str]) -> dict[str, tuple[float, float]]:
    plays = runs.plays.sum(axis=0)
    favourites = np.bincount(runs.plays.argmax(axis=1)[runs.rounds > 0], minlength=len(arms))
    total, count = plays.sum(), len(runs.rounds)
    return {arms[arm]: (plays[arm] / total, favourites[arm] / count) for arm in plays.nonzero()[0]}


def _mean_and_sd(values: Floats) -> tuple[list[list[float]], list[list[float]]]:
    # Measured from the first run, so that identical runs have a deviation of exactly 0.
    shifted = values - values[0]
    sd = shifted.std(axis=0, ddof=1) if len(values) > 1 else np.full(values.shape[1:], np.nan)
    return (values[0] + shifted.mean(axis=0)).T.tolist(), sd.T.tolist()


def is_random(key: str) -> bool:
    """Whether a swept key's values are draws from a population, and not settings of interest."""
    name = key.removeprefix(COST_PREFIX)
    return name in ("seed", "posterior_draw") or name.endswith("_seed")


def selected(summaries: Iterable[Summary], figure: Mapping[str, Any]) -> list[Summary]:
    """The summaries that a figure of the study covers, in its order of instances."""
    shown = (summary for summary in summaries if summary.policy in figure["policies"])
    if figure.get("kind") not in ("spend", "own") and figure.get("y") not in outcomes.MEASURES:
        shown = (summary for summary in shown if figure["objective"] in summary.scores)
    instances = by_instance(shown)
    return [summary for label in figure["instances"] for summary in instances.get(label, ())]


def swept_keys(summaries: Iterable[Summary]) -> list[str]:
    return list(dict.fromkeys(key for summary in summaries for key in summary.point))


def by_instance(summaries: Iterable[Summary]) -> dict[str, list[Summary]]:
    return grouped(summaries, lambda summary: summary.instance)


def by_setting(summaries: Iterable[Summary]) -> list[list[Summary]]:
    return list(grouped(summaries, lambda s: (s.instance, point_text(s.setting))).values())


def by_policy(summaries: Iterable[Summary]) -> dict[str, list[Summary]]:
    """Each point of a policy's sweep counts as a policy, and is named with it."""
    return grouped(summaries, lambda summary: summary.policy_name)


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    """Groups in the order of their first members."""
    groups: dict[Key, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups
