"""Simulating blocks of repetitions, for a job of the workflow or for a whole study in memory."""

import math
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from duelbudget.engine.algorithms import load_algorithm
from duelbudget.model.contract import Optima
from duelbudget.model.runs import Runs, join
from duelbudget.pipeline.batches import Task, runs_in, seconds_of
from duelbudget.pipeline.runs import Block, Dependencies
from duelbudget.pipeline.store import Parts
from duelbudget.study.design import Design, Experiment, joint_point, make_problem
from duelbudget.study.runner import Choices, run_experiment
from duelbudget.support.code_hashes import code_digest
from duelbudget.support.errors import InputError
from duelbudget.support.progress import duration, progress_bar
from duelbudget.support.words import counted

SECONDS_BETWEEN_UPDATES = 1
SECONDS_WORTH_AN_ESTIMATE = 10


class RunsInMemory(dict[str, Runs]):
    """Each experiment's runs by its key. Like `StoredRuns`, it is called with an experiment."""

    def __call__(self, experiment: Experiment) -> Runs:
        return self[experiment.key]


def simulate_tasks(
    design: Design,
    instances: Mapping[str, Parts],
    optima: Sequence[Optima],
    tasks: Sequence[Task],
    trials: Callable[[Experiment], Runs],
    interpret: bool = False,
    progress: bool | None = None,
) -> Iterator[Block]:
    """A block for each task. `trials` gives the runs that a tuned policy is tuned on."""
    if code_digest("duelbudget.study.runner") != design.code["engine"]:
        raise InputError("the simulator has changed since the study was loaded. Start again.")
    choices: Choices = {}
    # The bar counts estimated microseconds, since runs differ widely in length.
    work = [math.ceil(1e6 * experiment.seconds) for experiment in design.experiments]
    total = sum(work[index] * (stop - start) for index, start, stop in tasks)
    done, wanted = 0, runs_in(tasks)
    with progress_bar(design.name, total, shown=progress) as bar:
        for index, start, stop in tasks:
            experiment, pieces = design.experiments[index], []
            problem = design.problems[experiment.problem]
            parts = instances[problem.instance_key]
            inputs = make_problem(design, problem, parts), optima[experiment.problem]
            step = math.ceil(SECONDS_BETWEEN_UPDATES / experiment.seconds)
            for first in range(start, stop, step):
                some = range(first, min(first + step, stop))
                pieces.append(
                    run_experiment(design, experiment, *inputs, some, trials, interpret, choices)
                )
                done += len(some)
                bar.set_postfix_str(f"{done:,}/{wanted:,} runs", refresh=False)
                bar.update(work[index] * len(some))
            names = experiment.key, problem.instance, experiment.policy
            point = joint_point(problem.point, experiment.point)
            yield Block(*names, point, experiment.purpose, start, stop, join(pieces))


def simulate_in_memory(
    design: Design,
    instances: Mapping[str, Parts],
    optima: Sequence[Optima],
    progress: bool | None,
    interpret: bool,
) -> RunsInMemory:
    # In the design's order, a tuned experiment comes after its trials.
    tasks = [Task(index, 0, each.repetitions) for index, each in enumerate(design.experiments)]
    if progress is not False and (seconds := seconds_of(design, tasks)) > SECONDS_WORTH_AN_ESTIMATE:
        what = counted(runs_in(tasks), "run")
        print(f"Estimate: {what} to simulate, in about {duration(seconds)}.", file=sys.stderr)
    runs = RunsInMemory()
    for block in simulate_tasks(design, instances, optima, tasks, runs, interpret, progress):
        runs[block.key] = block.runs
    return runs


def policy_dependencies(design: Design, tasks: Iterable[Task]) -> Dependencies:
    """What the users' policies among these tasks have read and imported in this process."""
    found = {}
    for policy in {design.policies[design.experiments[task.experiment].policy] for task in tasks}:
        if code := load_algorithm(policy.algorithm, Path(design.path).parent).user_code:
            found[policy.algorithm.rpartition(".py")[0] + ".py"] = code.dependencies()
    return dict(sorted(found.items()))
