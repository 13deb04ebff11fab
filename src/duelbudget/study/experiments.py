"""Crossing a study's problems with its policies."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from duelbudget.engine.late_steps import takes_delay
from duelbudget.model.runs import checkpoint_rounds
from duelbudget.study import grids
from duelbudget.study.design import Design, Experiment, InstanceSpec, ProblemSpec, label_order
from duelbudget.study.policies import Variant
from duelbudget.study.problem_settings import ONE_BUDGET
from duelbudget.study.schema import RunSettings, StudySection
from duelbudget.support import limits
from duelbudget.support.code_hashes import code_digest
from duelbudget.support.errors import InputError, KeyedError
from duelbudget.support.fingerprint import digest

SECONDS_TO_START_A_RUN = 2e-4
FEWEST_ARMS = 2
MOST_SHARED_TRIALS = 10_000_000  # counted once for each experiment that they tune


class ExperimentTable:
    """Add the problems of `tune_on` first, since the experiments on others use their trials."""

    def __init__(self, study: StudySection) -> None:
        self.study = study
        self._run_settings = study.model_dump(mode="json", include={*RunSettings.model_fields})
        self.problems: list[ProblemSpec] = []
        self.experiments: list[Experiment] = []
        self._shared: dict[tuple[str, str], list[int]] = {}  # on `tune_on`, by policy and point
        self._uses_of_shared = 0
        self.code = {
            "engine": code_digest("duelbudget.study.runner"),
            "optimum": code_digest("duelbudget.optimum.benchmarks"),
        }

    def add_problem(self, problem: ProblemSpec, spec: InstanceSpec) -> None:
        instance = self.study.instances[problem.instance]
        self.problems.append(problem)
        for label in sorted(set(instance.policies or self.study.policies), key=label_order):
            policy = self.study.policies[label]
            if problem.instance in self.study.tuning_only and not policy.section.tune:
                continue
            if not problem.has_horizon:
                raise KeyedError(
                    "horizon", "this key is missing. A policy plays at most so many rounds."
                )
            if not problem.budget and not policy.algorithm.answers:
                raise KeyedError("budget", ONE_BUDGET)
            if spec.resources > policy.algorithm.max_resources:
                raise InputError(
                    f"policy {label!r} cannot handle {spec.resources} resources. Leave it out "
                    "with this instance's `policies`."
                )
            if (problem.delay > 0 or problem.batch > 1) and not takes_delay(policy.algorithm):
                raise InputError(
                    f"policy {label!r} cannot take a delay or batches: {policy.algorithm.name} "
                    "needs each outcome before it chooses again. Leave it out with this "
                    "instance's `policies`."
                )
            named_grids = {f"policies.{label}.{k}": v for k, v in policy.grids.items()}
            grids.refuse_past_limit(named_grids, len(self.experiments))
            wanted = policy.section.repetitions or instance.repetitions or self.study.repetitions
            seconds = policy.algorithm.seconds(spec.arms, spec.resources, problem.horizon)
            for variant in policy.variants:
                self._add_variant(label, variant, seconds, wanted)

    def _add_variant(self, label: str, variant: Variant, seconds: float, repetitions: int) -> None:
        """Add its trials on the latest problem, if it is tuned there, and its scored experiment."""
        problem, policy = self.problems[-1], self.study.policies[label]
        algorithm, section = policy.algorithm, policy.section
        common = [
            [self._run_settings, problem.instance, problem.key, label],
            [algorithm.fingerprint, self.code["engine"]],
            algorithm.needs_optima and [self.code["optimum"], problem.benchmark],
        ]

        def experiment(of: Variant, purpose: str, count: int, *more: Any) -> Experiment:
            key = digest(common, purpose, of.parameters, more)
            time = seconds + SECONDS_TO_START_A_RUN
            index = len(self.problems) - 1
            return Experiment(key, index, label, of.point, of.parameters, purpose, count, 1, time)

        is_training = problem.instance in self.study.tuning_only
        trials: list[int] = []
        if self.study.tune_on:
            trials = self._shared.setdefault((label, repr(variant.point)), trials)
        if is_training or not self.study.tune_on:
            for candidate in variant.candidates:
                trials.append(len(self.experiments))
                self.experiments.append(experiment(candidate, "trial", section.tune_repetitions))
        elif section.tune:
            self._check_shared(label, trials)
        if is_training:
            return
        tried = [self.experiments[index].key for index in trials]
        tuning = section.tune and [tried, section.tune_repetitions, section.tune_objective]
        is_swept = problem.point or variant.point
        kept = self.study.sweep_checkpoints if is_swept else self.study.checkpoints
        rounds = [] if isinstance(kept, int) else checkpoint_rounds(problem.horizon, kept).tolist()
        count = min(kept, problem.horizon) if isinstance(kept, int) else len(rounds)
        scored = experiment(variant, "score", repetitions, tuning, rounds)
        self.experiments.append(replace(scored, checkpoints=count, trials=trials, rounds=rounds))

    def _check_shared(self, label: str, trials: list[int]) -> None:
        if not trials:
            raise InputError(
                f"policy {label!r} runs on no instance of `tune_on`, so it cannot be tuned. Add it "
                "to the `policies` of one."
            )
        self._uses_of_shared += len(trials)
        if self._uses_of_shared > MOST_SHARED_TRIALS:
            raise InputError(
                f"policy {label!r} has {len(trials):,} trials on `tune_on`. Trials times "
                f"the grid points that they tune may be at most {MOST_SHARED_TRIALS:,}. Use "
                "smaller grids, or split the study."
            )


def check_stored_numbers(design: Design, arms: Mapping[str, int]) -> None:
    """`arms` has each instance read so far. An unread file is taken to hold the fewest."""
    total = 0
    for experiment in design.experiments:
        problem = design.problem_of(experiment)
        instance = design.instances[problem.instance_key]
        least = FEWEST_ARMS if instance.arms_are_guessed else instance.arms
        count = arms.get(problem.instance_key, least)
        numbers = experiment.numbers(count, instance.resources, len(design.objectives))
        total += experiment.repetitions * numbers
        if total > limits.STORED_NUMBERS:
            message = (
                f"with policy {experiment.policy!r} the study would store more than "
                f"{limits.STORED_NUMBERS:,} numbers. Lower `repetitions` or `checkpoints`, or "
                "split the study."
            )
            raise KeyedError("instances", message, problem.instance)
