"""Running one experiment. The pipeline's jobs and the notebook API both come through here."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from duelbudget.engine.algorithms import Algorithm, load_algorithm
from duelbudget.engine.repetitions import run_repetitions
from duelbudget.engine.simulator import Simulator
from duelbudget.model.contract import Optima
from duelbudget.model.problem import Problem
from duelbudget.model.runs import Runs
from duelbudget.study.design import Design, Experiment, named
from duelbudget.study.tuning import NO_WINNER, best_candidate, candidates
from duelbudget.support.errors import InputError

Choices = dict[int, dict[str, Any]]  # tuned parameters, by the place of their first trial


def run_experiment(
    design: Design,
    experiment: Experiment,
    problem: Problem,
    optima: Optima,
    repetitions: range,
    runs_of: Callable[[Experiment], Runs],
    interpret: bool = False,
    choices: Choices | None = None,
) -> Runs:
    """`runs_of` supplies the trial runs of a tuned policy.

    Pass the same `choices` for many experiments, and those that share their trials read them once.
    """
    with algorithm_of(design, experiment) as algorithm:
        parameters = parameters_of(design, experiment, runs_of, choices)
        seed, checkpoints = design.seed(experiment), experiment.rounds or experiment.checkpoints
        return run_repetitions(
            problem, algorithm, parameters, optima, seed, repetitions, checkpoints, interpret
        )


def parameters_of(
    design: Design,
    experiment: Experiment,
    runs_of: Callable[[Experiment], Runs],
    choices: Choices | None = None,
) -> dict[str, Any]:
    """The experiment's parameters, or for a tuned policy those of its best candidate."""
    if not experiment.trials:
        return experiment.parameters
    choices = {} if choices is None else choices
    if (first := experiment.trials[0]) not in choices:
        best = best_candidate(candidates(design, experiment, runs_of))
        choices[first] = best.trials[0].parameters
    return choices[first]


def rehearse_experiment(
    design: Design, experiment: Experiment, problem: Problem, optima: Optima
) -> None:
    """Raise what would stop this experiment before its first round."""
    with algorithm_of(design, experiment) as algorithm:
        objective = design.policies[experiment.policy].tune_objective
        is_trial = experiment.purpose == "trial"
        tunes_here = is_trial if design.study.get("tune_on") else experiment.trials
        if tunes_here and objective in optima and not optima[objective].benchmark:
            raise InputError(NO_WINNER)
        # Any candidate may be chosen, and the first stands for them all.
        first = design.experiments[experiment.trials[0]] if experiment.trials else experiment
        Simulator(problem, algorithm, first.parameters, optima, design.seed(experiment)).dry_run()


@contextmanager
def algorithm_of(
    design: Design, experiment: Experiment, same_code: bool = True
) -> Iterator[Algorithm]:
    """The experiment's algorithm. An error inside the block is given the experiment's names."""
    policy, problem = design.policies[experiment.policy], design.problem_of(experiment)
    try:
        algorithm = load_algorithm(policy.algorithm, Path(design.path).parent)
        if same_code and algorithm.fingerprint != policy.fingerprint:
            raise InputError("its code has changed since the study was loaded. Start again.")
        with algorithm.active():
            yield algorithm
        if load_algorithm(policy.algorithm, Path(design.path).parent) is not algorithm:
            raise InputError("a file that it reads changed while it ran. Start again.")
    except InputError as error:
        who = named(experiment.policy, experiment.point)
        where = named(problem.instance, problem.point)
        raise InputError(f"{design.path}, policy {who} on {where}: {error}") from error.__cause__
