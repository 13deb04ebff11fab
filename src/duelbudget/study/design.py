"""A study with its grids expanded: plain data, which jobs load from JSON."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from duelbudget.model.costs import Costs
from duelbudget.model.objectives import OBJECTIVES, title_of
from duelbudget.model.preferences import Preferences
from duelbudget.model.problem import Problem
from duelbudget.support.files import safe_name

Point = dict[str, Any]  # the swept keys and their values here
BUDGET_FORMS = "budget", "budget_per_round", "budget_power"
EXTENT: tuple[str, ...] = "horizon", *BUDGET_FORMS, "budget_factor", "delay", "batch"
EXTENT += "fee", "serving_budget", "ties", "first_side_bias"
DRAW = "posterior_draw"  # the swept key that numbers an instance's `posterior_draws`
# The keys of a policy's entry that are not the algorithm's parameters.
POLICY_KEYS = {"algorithm", "repetitions", "tune", "tune_repetitions", "tune_objective"}
COST_PREFIX = "costs."  # marks a swept key as the cost generator's


@dataclass(frozen=True)
class InstanceSpec:
    """What a study shows of some preferences and costs. Problems that differ in size share one."""

    instance: str
    arms: int
    resources: int
    arms_are_guessed: bool = False  # where only reading a file would tell
    bundled: bool = False  # whether the preferences are one of the package's data sets
    situation_kind: str | None = None  # `context` or `phase`
    situations: int = 1  # as far as the study shows
    may_have_votes: bool = False  # only reading a file tells votes from a matrix
    posterior_draw: int | None = None  # the number of the draw that stands for the truth


@dataclass(frozen=True)
class ProblemSpec:
    """One instance at one grid point."""

    key: str
    instance: str
    point: Point
    instance_key: str
    horizon: int
    budget: list[float]  # empty if there is no limit
    benchmark: str | None = None
    delay: int = 0
    batch: int = 1
    free: bool = False  # it has no costs, and a budget that nothing uses
    has_horizon: bool = True  # without one it is for a recommendation, and `horizon` is 1
    fee: list[float] = field(default_factory=list)
    serving_budget: list[float | None] = field(default_factory=list)
    ties: float = 0.0
    first_side_bias: float = 0.0

    @property
    def has_budget(self) -> bool:
        return bool(self.budget) and not self.free

    @property
    def budget_per_call(self) -> list[float]:
        """For the recommended mix: the serving budget, or else half of a round's budget."""
        if self.serving_budget:
            return [limit or math.inf for limit in self.serving_budget]
        if not self.has_budget:
            return [math.inf]
        return [budget / self.horizon / 2 for budget in self.budget]


@dataclass(frozen=True)
class Policy:
    algorithm: str
    fingerprint: str
    oracle: bool
    built_in: bool
    needs_optima: bool
    tune_objective: str
    aim: str | None = None  # the objective that its algorithm is made for, if it says
    answers: bool = False  # whether it names an answer, and so may stop
    has_plain_loop: bool = True  # as in `Algorithm`


@dataclass(frozen=True)
class Experiment:
    """One policy at one grid point on one problem. `key` hashes all that decides its runs.

    A tuned policy has a `trial` experiment for each candidate, and a `score` experiment that lists
    them. Under `tune_on` the trials are on other problems, and every `score` lists the same ones.
    """

    key: str
    problem: int
    policy: str
    point: Point
    parameters: dict[str, Any]
    purpose: str
    repetitions: int
    checkpoints: int
    seconds: float  # estimated, for one repetition
    trials: list[int] = field(default_factory=list)
    rounds: list[int] = field(default_factory=list)  # of its checkpoints, if the study lists them

    def numbers(self, arms: int, resources: int, objectives: int) -> int:
        """How many numbers one repetition stores."""
        return self.checkpoints * (objectives + resources) + arms + 1


@dataclass(frozen=True)
class Design:
    name: str
    path: str
    study: dict[str, Any]  # as written, with the defaults filled in
    inputs: dict[str, str | None]  # the SHA-256 of each file read; None if it is yet to be fetched
    survey: str | None  # the folder that the car survey comes from, if it is used
    code: dict[str, str]
    instances: dict[str, InstanceSpec]
    problems: list[ProblemSpec]
    policies: dict[str, Policy]
    experiments: list[Experiment]
    figures: dict[str, dict[str, Any]]
    raw_cars: str  # where the raw car survey is, or would be downloaded to
    style: dict[str, Any] = field(default_factory=dict)
    tables: dict[str, dict[str, Any]] = field(default_factory=dict)  # the user's own

    @property
    def may_have_votes(self) -> bool:
        return any(instance.may_have_votes for instance in self.instances.values())

    @property
    def objectives(self) -> tuple[str, ...]:
        """The objectives that its runs are scored by."""
        return tuple(self.study["objectives"])

    @property
    def solved_objectives(self) -> list[str]:
        """The scored objectives, any that an oracle plays for, and Borda's, which judges mixes."""
        advised = (each for each in self.experiments if self.policies[each.policy].needs_optima)
        asked = [each.parameters.get("objective") for each in advised]
        more = (name for name in OBJECTIVES if name == "borda" or name in asked)
        return list(dict.fromkeys([*self.objectives, *more]))

    @property
    def regret_scale(self) -> float:
        return 0.5 if self.study["halve_regret"] else 1.0

    def regret_name(self, objective: str) -> str:
        return f"{'halved ' if self.study['halve_regret'] else ''}{title_of(objective)} regret"

    def seeks_answer(self, problem: ProblemSpec) -> bool:
        """Whether only the final choice counts there, and not OPT or regret."""
        answering = [policy.answers for policy in self.policies.values()]
        return not problem.has_horizon or (any(answering) and all(answering))

    def scored(self) -> Iterator[Experiment]:
        return (experiment for experiment in self.experiments if experiment.purpose == "score")

    def problem_of(self, experiment: Experiment) -> ProblemSpec:
        return self.problems[experiment.problem]

    def point_of(self, experiment: Experiment) -> Point:
        """The swept keys of its problem and of its policy."""
        return joint_point(self.problem_of(experiment).point, experiment.point)

    def sources(self) -> list[tuple[str, Point, str]]:
        """Each instance's distinct variants, with the swept keys that tell them apart."""
        found: dict[tuple[str, str], Point] = {}
        for problem in self.problems:
            point = {key: value for key, value in problem.point.items() if key not in EXTENT}
            found.setdefault((problem.instance, problem.instance_key), point)
        return [(instance, point, key) for (instance, key), point in found.items()]

    def seed(self, experiment: Experiment) -> tuple[int, str, str, str]:
        """Points of one grid share their seeds, so differences between them are less noisy."""
        instance = self.problem_of(experiment).instance
        return self.study["seed"], instance, experiment.policy, experiment.purpose

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Design":
        parts: dict[str, Any] = {
            "instances": {key: InstanceSpec(**own) for key, own in data["instances"].items()},
            "problems": [ProblemSpec(**problem) for problem in data["problems"]],
            "policies": {label: Policy(**policy) for label, policy in data["policies"].items()},
            "experiments": [Experiment(**own) for own in data["experiments"]],
        }
        return cls(**data | parts)


def make_problem(design: Design, problem: ProblemSpec, parts: tuple[Preferences, Costs]) -> Problem:
    fee, serving = np.array(problem.fee or [0.0]), problem.serving_budget or [None]
    preferences, costs = parts
    return Problem(
        preferences,
        costs,
        horizon=problem.horizon,
        # With no limit, the budget is the most that the rounds could cost.
        budget=np.array(problem.budget or problem.horizon * (2 * costs.ceiling + fee)),
        stopping=design.study["stopping"],
        benchmark=problem.benchmark,
        delay=problem.delay,
        batch=problem.batch,
        objectives=design.objectives,
        fee=fee,
        serving_budget=np.array([limit or math.inf for limit in serving]),
        ties=problem.ties,
        first_side_bias=problem.first_side_bias,
    )


def value_text(value: Any) -> str:
    if isinstance(value, list):
        return f"[{'; '.join(map(value_text, value))}]"
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:.12g}" if isinstance(value, float) else str(value)


def point_text(point: Point) -> str:
    return ", ".join(f"{name}={value_text(value)}" for name, value in point.items())


def without_draw(point: Point) -> Point:
    return {key: value for key, value in point.items() if key != DRAW}


def joint_point(of_instance: Point, of_policy: Point) -> Point:
    """Both sets of swept keys. A policy's is prefixed if the instance has one of its name."""
    return of_instance | {f"policy.{k}" if k in of_instance else k: v for k, v in of_policy.items()}


def matrix_name(instance: str, point: Point) -> str:
    """The name of a matrix's file. Grid points that differ only in costs share one."""
    keys = (f"{k}-{value_text(v)}" for k, v in point.items() if not k.startswith(COST_PREFIX))
    return safe_name(".".join([instance, *keys]))


def named(label: str, point: Point) -> str:
    return f"{label} ({point_text(point)})" if point else label


def value_order(value: Any) -> tuple[Any, ...]:
    """A sort key that puts numbers in numerical order and copes with any other value."""
    if isinstance(value, list):
        return 1, [value_order(entry) for entry in value]
    return (0, value) if isinstance(value, int | float) else (2, str(value))


def label_order(label: str) -> tuple[str, str]:
    """A sort key that puts `v2` before `v10`."""
    return re.sub("[0-9]+", lambda number: number[0].zfill(20), label), label


def point_order(point: Point) -> list[tuple[Any, ...]]:
    return [value_order(value) for value in point.values()]
