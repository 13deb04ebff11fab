"""Tracing one repetition of an experiment, and checking that it is the run that was stored."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from duelbudget.engine.compiler import jit_is_disabled
from duelbudget.engine.simulator import Simulator
from duelbudget.engine.tracing import Trace, replay
from duelbudget.model.problem import Problem
from duelbudget.model.runs import Runs
from duelbudget.study.design import Experiment, Point, ProblemSpec, named
from duelbudget.study.runner import algorithm_of, parameters_of
from duelbudget.study.study_runs import StudyRuns
from duelbudget.support.errors import InputError


@dataclass(frozen=True)
class Replay:
    spec: ProblemSpec
    policy: str
    answers: bool  # and so may stop long before the horizon
    point: Point
    problem: Problem
    repetition: int
    until_round: int
    interpreted: bool  # although the policy is a compiled one
    trace: Trace
    style: dict[str, Any]

    def title(self, shown: Callable[[str], str] = str) -> str:
        """`shown` gives the text for a label."""
        point = {shown(key): value for key, value in self.point.items()}
        run = " on ".join(filter(None, (shown(self.policy), shown(self.spec.instance))))
        return f"{named(run, point)}, repetition {self.repetition}"

    def check_against(self, stored: Runs) -> None:
        if self._adds_up_to(stored):
            return
        start = f"{self.title()} does not add up to the stored run."
        if self.interpreted:
            cause = "Interpreted code can round differently, and so take another path."
            warnings.warn(f"{start} {cause}", stacklevel=4)
            return
        raise InputError(
            f"{start} Either the policy's code has changed since, or it draws random numbers "
            "from something other than its `rng`, or this machine rounds differently. Simulate "
            "it here, and trace that."
        )

    def _adds_up_to(self, stored: Runs) -> bool:
        trace, row = self.trace, self.repetition
        rounds = len(trace.x)
        if rounds != min(stored.rounds[row], self.until_round):
            return False
        whole = rounds == stored.rounds[row]
        plays = np.bincount(np.append(trace.x, trace.y), minlength=len(self.problem.arms))
        if whole and not np.array_equal(plays, stored.plays[row]):
            return False
        reached = whole | (stored.checkpoints <= rounds)
        totals = np.concatenate([np.zeros((1, trace.reward.shape[1])), trace.reward])
        ours = totals[np.minimum(stored.checkpoints[reached], rounds)]
        theirs = stored.reward[row, reached]
        return bool(np.isclose(ours, theirs, rtol=1e-9, atol=0)[~np.isnan(theirs)].all())


def replay_experiment(
    study: StudyRuns,
    experiment: Experiment,
    repetition: int,
    until_round: int | None,
    interpret: bool,
) -> Replay:
    design, problem = study.design, study.problem(experiment.problem)
    spec, point = design.problem_of(experiment), design.point_of(experiment)
    name = named(f"{experiment.policy} on {spec.instance}", point)
    if not isinstance(repetition, int | np.integer) or not 0 <= repetition < experiment.repetitions:
        raise InputError(
            f"{name} has repetitions 0 to {experiment.repetitions - 1}, not {repetition!r}."
        )
    last = problem.horizon if until_round is None else until_round
    if not isinstance(last, int | np.integer) or last < 1:
        raise InputError(f"the last round must be a whole number from 1, not {until_round!r}.")
    repetition, last = int(repetition), int(last)
    # Stored runs may come from other code that plays alike. The totals tell whether it does.
    with algorithm_of(design, experiment, same_code=False) as algorithm:
        parameters = parameters_of(design, experiment, study.runs_of)
        optima, seed = study.optima[experiment.problem], design.seed(experiment)
        simulator = Simulator(problem, algorithm, parameters, optima, seed, interpret)
        trace = replay(simulator, repetition, last)
    interpreted = algorithm.compiled and (interpret or jit_is_disabled())
    labels = spec, experiment.policy, algorithm.answers, point
    return Replay(*labels, problem, repetition, last, interpreted, trace, design.style)
